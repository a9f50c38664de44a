"""What the real AMDGPU back end makes of a kernel: its assembly, and the registers and memory it needs."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from lanestep.toolchain import cache
from lanestep.toolchain.compilation import for_front_end
from lanestep.toolchain.paths import is_user_file
from lanestep.toolchain.source import Target
from lanestep.toolchain.tools import clang, run_tool

STAND_INS = Path(__file__).with_name("stand_ins.c")

_TOO_MUCH_LDS = re.compile(r"local memory \((\d+)\) exceeds limit \(\d+\) in (?:function )?'(.+)'")


class Resources(NamedTuple):
    """What one wave of a kernel needs. `vgprs` counts accumulation registers too; `lds_bytes` is static."""

    vgprs: int
    sgprs: int
    lds_bytes: int
    scratch_bytes: int
    estimated: bool


# For a kernel that the back end refuses.
GUESS = Resources(vgprs=32, sgprs=32, lds_bytes=0, scratch_bytes=0, estimated=True)


class AssemblyLine(NamedTuple):
    """An instruction, label or comment, with the place in the user's source that it came from."""

    text: str
    file: str | None
    line: int | None


def compile_kernels(text: str, target: Target) -> tuple[str, dict[str, Resources]]:
    """The assembly of IR `with_line_tables_only`, and the needs of each kernel that could be compiled."""
    if " amdgpu_kernel " not in text:
        return "", {}
    stand_ins = _stand_ins(target)
    link = for_front_end("-mlink-builtin-bitcode", str(stand_ins.path / "stand_ins.bc"))
    link += ["-mllvm", "-amdgpu-internalize-symbols"]
    if target.is_nvidia:  # AMD's back end moves local arrays into spare shared memory; NVIDIA's never does.
        link += ["-mllvm", "-disable-promote-alloca-to-lds"]
    outcome = run_tool(clang(*_options(target), *link, "-S", "-o", "-", "-x", "ir", "-"), stdin=text.encode())
    # After an error in one kernel the others' assembly is still written.
    assembly = outcome.output.decode(errors="replace")
    needs = _read_metadata(assembly, target)
    for size, kernel in _TOO_MUCH_LDS.findall(outcome.messages):
        needs[kernel] = needs.get(kernel, GUESS)._replace(lds_bytes=int(size))
    return assembly, needs


def with_line_tables_only(text: str) -> str:
    """The front end's IR without the variables and types, which the back end would spend time on."""
    text = re.sub(r"\n +#dbg_declare\(.*", "", text)
    text = re.sub(r", (?:enums|retainedTypes|globals|imports|retainedNodes): !\d+", "", text)
    return text.replace("emissionKind: FullDebug", "emissionKind: LineTablesOnly")


def _options(target: Target) -> list[str]:
    return [
        "--target=amdgcn-amd-amdhsa",
        f"-mcpu={target.processor}",
        *target.options,
        "-nogpulib",
        "-O3",
        "-w",
    ]


def _stand_ins(target: Target) -> cache.Entry:
    command = clang(*_options(target), f"-DWAVE_SIZE={target.wave_size}", "-fno-builtin", "-emit-llvm", "-c")
    return cache.obtain(
        cache.digest(command, STAND_INS.read_bytes()),
        lambda folder: run_tool([*command, STAND_INS, "-o", folder / "stand_ins.bc"]).checked(),
    )


def _read_metadata(assembly: str, target: Target) -> dict[str, Resources]:
    bodies = _function_bodies(assembly)
    needs = {}
    records = assembly.partition("\namdhsa.kernels:")[2].partition("\namdhsa.")[0]
    for record in records.split("\n  - ")[1:]:
        fields = dict(re.findall(r"^(?:    )?\.(\w+): +(.+)$", record, re.MULTILINE))
        name = fields["name"].strip("'")
        unseen_code = re.search(r"; not shown: |s_swap_?pc", bodies.get(name, ""))
        needs[name] = Resources(
            vgprs=max(1, int(fields["vgpr_count"])),
            sgprs=int(fields["sgpr_count"]),
            lds_bytes=int(fields["group_segment_fixed_size"]),
            scratch_bytes=int(fields["private_segment_fixed_size"]),
            estimated=target.is_nvidia or unseen_code is not None,
        )
    return needs


def _function_bodies(assembly: str) -> dict[str, str]:
    functions = (part.partition("\n") for part in assembly.split("; -- Begin function ")[1:])
    return {
        name: body.partition("\n.Lfunc_end")[0].partition(".amdhsa_kernel")[0] for name, _, body in functions
    }


def _unquoted(path: str) -> str:
    """The assembler's strings have C's escapes."""
    return os.fsdecode(path.encode().decode("unicode_escape").encode("latin-1"))


def listing(assembly: str, kernel: str) -> list[AssemblyLine]:
    """One kernel's part of a unit's assembly, without directives; empty if the back end refused it."""
    named = re.findall(r'^\t\.file\t(\d+) (?:"(.*?)" )?"(.*?)"(?: md5.*)?$', assembly, re.M)
    # Paths are relative to the compiler's working directory, which is the folder of file 0.
    base = next((folder for number, folder, _ in named if number == "0"), "")
    files = {
        number: os.path.normpath(_unquoted(os.path.join(base, folder, name)))
        for number, folder, name in named
    }
    lines, file, line = [], None, None
    for text in _function_bodies(assembly).get(kernel, "").split("\n"):
        if place := re.match(r"\t\.loc\t(\d+) (\d+)", text):
            # Code of our headers goes on counting as the user's line that was last seen.
            if int(place[2]) and is_user_file(files[place[1]]):
                file, line = files[place[1]], int(place[2])
        elif re.match(r"\t[a-z]|\t; not shown|\.LBB", text):
            code = text if "; not shown" in text else text.partition(";")[0]
            lines.append(AssemblyLine(code.strip(), file, line))
    return lines
