"""Builds the C core as a cffi extension, generating its instruction handlers from the one table."""

import os
import platform
import re
import runpy
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cffi import FFI

CORE = Path("csrc/core")
GENERATED = Path("build/generated")
ISA: dict[str, Any] = runpy.run_path("corelib/lanestep/lowering/isa.py")

# The lane loops are compiled once for each of these, best first; the core picks at load time.
VECTOR_UNITS = {
    "x86_64": {
        "avx512": ("avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd", "fma", "bmi2", "popcnt"),
        "avx2": ("avx2", "fma", "bmi2", "popcnt"),
    }
}.get(platform.machine(), {}) | {"base": ()}
# Instrumented loops are not vectorised, so one copy of them is enough.
if "-fsanitize" in os.environ.get("CFLAGS", ""):
    VECTOR_UNITS = {"base": ()}

# Device arithmetic must not be contracted or reordered, and registers are read as any type.
FLAGS = [
    "-std=gnu11", "-O2", "-g0", "-Wall", "-Wextra", "-fvisibility=hidden", "-ffp-contract=off",
    "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing", "-fwrapv", "-fno-stack-protector",
    "-ftree-vectorize", "-fvect-cost-model=dynamic", "-fpeel-loops", "-fno-tree-loop-distribute-patterns",
    "-fno-tree-slp-vectorize", "-pthread",
]  # fmt: skip
# GCC would take scalar minima in vector registers, and clear small structures with `rep stos`. Both stall.
if platform.machine() == "x86_64":
    FLAGS += ["-mno-stv", "-mstringop-strategy=libcall"]


def _macro(name: str, rows: Iterator[str]) -> str:
    return " \\\n  ".join([f"#define {name}(X)", *(f"X({row})" for row in rows)])


def _enum(names: Iterable[str]) -> str:
    return f"enum {{ {', '.join(names)} }};"


def _rows(shape: str) -> Iterator[str]:
    for name, form in ISA["OPCODES"]:
        operation = ISA["OPERATIONS"][name]
        scalar = "v" not in form
        if not operation.expression:
            actual = "BY_HAND"
        elif operation.kind == "branch":
            actual = "SCALAR_BRANCH" if scalar else "VECTOR_BRANCH"
        else:
            actual = "SCALAR" if scalar else "MASKED" if operation.masked else "VECTOR"
        if actual == shape == "BY_HAND":
            yield f"{name}_{form}, op_{name}"
        elif actual == shape:
            places = zip(form.upper(), operation.operands, "abce", strict=False)
            operands = " ".join(f"{place}({kind}, {letter})" for place, kind, letter in places)
            reads = " ".join(
                f"LANE({letter})" for letter, place in zip("abce", form, strict=False) if place == "v"
            )
            yield f"{name}_{form}, {operation.result or 'u32'}, {operands}, {reads}, {operation.expression}"


def _descriptions() -> Iterator[str]:
    def place(kind: str, scalar: bool) -> str:
        if kind in ("", "plan"):
            return f"PLACE_{kind.upper() or 'NONE'}"
        return f"PLACE_{'SCALAR' if scalar else 'VECTOR'}{kind[1:]}"

    for name, form in ISA["OPCODES"]:
        operation = ISA["OPERATIONS"][name]
        operands = [place(kind, where == "s") for kind, where in zip(operation.operands, form, strict=True)]
        result = place(operation.result, ISA["has_scalar_result"](name, form))
        size = re.search(r"\d+$", name) if operation.kind in ("load", "store", "atomic") else None
        facts = f"KIND_{operation.kind.upper()}, {operation.masked:d}, {int(size[0]) // 8 if size else 0}"
        yield f'"{name}", {facts}, {result}, {{{", ".join(operands) or 0}}}'


def _isa_header() -> str:
    enums = ISA["ENUMS"] | {"KIND": ISA["KINDS"], "SPECIAL": ISA["SPECIALS"]}
    shapes = ("SCALAR", "VECTOR", "MASKED", "SCALAR_BRANCH", "VECTOR_BRANCH", "BY_HAND")
    tests = {
        unit: " && ".join(f'__builtin_cpu_supports("{feature}")' for feature in features) or "1"
        for unit, features in VECTOR_UNITS.items()
    }
    return "\n".join([
        "#pragma once",
        *(f"#define ISA_{name} {value}" for name, value in ISA["CONSTANTS"].items()),
        *(_enum(f"{group}_{name.upper()}" for name in names) for group, names in enums.items()),
        _enum([*(f"OP_{name}_{form}" for name, form in ISA["OPCODES"]), "OPCODE_COUNT"]),
        *(_macro(f"EACH_{shape}", _rows(shape)) for shape in shapes),
        _macro("EACH_DESCRIPTION", _descriptions()),
        _macro("EACH_MATH1", iter(ISA["MATH1"])),
        _macro("EACH_MATH2", iter(ISA["MATH2"])),
        _macro("EACH_VECTOR_UNIT", (f"{unit}, {test}" for unit, test in tests.items())),
        "",
    ])  # fmt: skip


def _generate(name: str, text: str) -> Path:
    path = GENERATED / name
    if not path.exists() or path.read_text() != text:
        GENERATED.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path


def _variants() -> Iterator[Path]:
    for unit, features in VECTOR_UNITS.items():
        target = f'#pragma GCC target("{",".join(features)}")\n' if features else ""
        for lanes in (32, 64):
            text = (
                f'{target}#define LANES {lanes}\n#define VARIANT variant_{unit}_{lanes}\n#include "lanes.h"\n'
            )
            yield _generate(f"lanes_{unit}_{lanes}.c", text)


_generate("isa.h", _isa_header())
_PUBLIC = [CORE / "state.h", CORE / "api.h", *sorted(CORE.glob("*/api.h"))]

ffi = FFI()
for _header in _PUBLIC:
    ffi.cdef(re.sub(r"(?m)^#(?!define \w+ \d+$).*$", "", _header.read_text()))
ffi.set_source(
    "lanestep.machine._core",
    "".join(f'#include "{header.relative_to(CORE)}"\n' for header in _PUBLIC),
    sources=[str(path) for path in (*_variants(), *sorted(CORE.rglob("*.c")))],
    depends=[str(path) for path in (*CORE.rglob("*.h"), GENERATED / "isa.h")],
    include_dirs=[str(CORE), str(GENERATED)],
    libraries=["m", "pthread"],
    extra_compile_args=FLAGS,
)
