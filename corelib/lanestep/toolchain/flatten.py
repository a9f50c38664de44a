"""Turns the AMDGPU front end's IR into IR with one flat address space, and optimises that.

The AMDGPU middle end narrows shared and private pointers to 32 bits, which cannot hold an object's address
window. NVPTX's narrows none and still knows that lanes diverge, so the text is relabelled as NVPTX.
"""

import os
import re
from collections.abc import Callable, Collection

from lanestep.toolchain.compilation import for_front_end
from lanestep.toolchain.loop_ends import pin_loop_ends
from lanestep.toolchain.paths import is_user_file
from lanestep.toolchain.tools import clang, run_tool

_TRIPLE = "nvptx64-nvidia-cuda"
_LAYOUT = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"

_OPTIMISE = (
    *("-O3", "-fno-vectorize", "-fno-slp-vectorize", "-fno-builtin"),
    *("-mllvm", "-inline-threshold=5000", "-mllvm", "-disable-vector-combine"),
    *for_front_end("-fexperimental-assignment-tracking=disabled"),
)

NAME = r'@(?:"[^"]*"|[\w$.-]+)'
# A line is matched from the newline before it: a literal start is many times quicker to search for than ^.
_DEFINITION = re.compile(
    rf"\ndefine (?P<linkage>(?:internal|private|linkonce_odr|weak_odr|weak|available_externally) )?"
    rf"(?:dso_local )?(?:hidden |protected )?(?P<signature>.*?(?P<name>{NAME})\(.*\).*?)"
    r"(?: #(?P<group>\d+))?(?P<rest>(?: align \d+)?(?: !\S+ !\d+)*) \{(?=\n)"
)
_ATTRIBUTE_GROUP = re.compile(r"\nattributes #(\d+) = \{ (.*) \}")
_SHARED_VARIABLE = re.compile(
    rf"(\n{NAME} = )(?:internal |private )?([a-z_ ]*?)(?:\w*unnamed_addr )?addrspace\(3\) "
    r"(?:externally_initialized )?(?:global|constant) (.*?)(, align \d+.*)"
)
_ALIAS = re.compile(r"\n(@[\w$.]+) = [a-z_ ]*alias .*, ptr (@[\w$.]+)(?=\n)")
_INLINING = re.compile(r"\b(?:alwaysinline|noinline|optnone|optsize|minsize) ?")


def optimised(front_end_ir: str, relocatable: bool) -> str:
    """IR for running at full speed: kernels, with all that is reasonable inlined into them."""

    def linkage(definition: re.Match[str]) -> str:
        visible = relocatable or _is_kernel(definition)
        return _kept_linkage(definition) if visible else "internal "

    text = _redefine(pin_loop_ends(_flatten(front_end_ir)), linkage, lambda definition: "")
    return _without_bookkeeping(_through_clang(text, *_OPTIMISE))


def unoptimised(front_end_ir: str) -> str:
    """IR for debugging: the user's functions as written, with library code tidied and inlined into them.

    It takes two runs, since nothing is simplified once it is inside a function that must stay as it is.
    """
    text = _flatten(front_end_ir)
    subprograms = _user_subprograms(text)
    own = {
        definition["name"]
        for definition in _DEFINITION.finditer(text)
        if definition["rest"].partition("!dbg !")[2].partition(" ")[0] in subprograms
    }
    text = _redefine(text, _kept_linkage, lambda match: "optnone noinline" if match["name"] in own else "")
    text = _through_clang(_keep(text, own), *_OPTIMISE, "-fno-unroll-loops")

    def inlining(definition: re.Match[str]) -> str:
        return "optnone noinline" if definition["name"] in own or _is_kernel(definition) else "alwaysinline"

    return _without_bookkeeping(_through_clang(_redefine(text, _kept_linkage, inlining), "-O0"))


def _flatten(text: str) -> str:
    text = f'target datalayout = "{_LAYOUT}"\ntarget triple = "{_TRIPLE}"\n' + text.partition('-amdhsa"\n')[2]
    # Another wave may write a shared variable at any barrier, so the optimiser must assume nothing of it.
    text = _SHARED_VARIABLE.sub(r'\1\2externally_initialized global \3, section "shared"\4', text)
    text = _ATTRIBUTE_GROUP.sub(_portable_attributes, text)
    text = re.sub(r"\n\$.* = comdat \w+", "", text)
    # To the optimiser a barrier is an unknown call, which cannot touch what a __restrict__ pointer points to.
    if re.search(r"\ndeclare .*@__lanestep_(?:barrier|wave_sync)", text):
        text = _DEFINITION.sub(lambda definition: definition[0].replace(" noalias", ""), text)
    # Quotes inside IR strings are escaped, so every other piece lies outside all strings.
    pieces = text.split('"')
    code = "\0".join(pieces[::2])
    code = re.sub(r" addrspace\(\d+\)", "", code.replace(", addrspace(5)", ""))
    code = re.sub(r" comdat\b(?:\(\$[^)]*\))?", "", code.replace(", comdat", " comdat"))
    code = re.sub(r"DW_OP_constu, \d+, DW_OP_swap, DW_OP_xderef(?:, )?", "", code)
    code = code.replace("addrspacecast ", "bitcast ").replace("amdgpu_kernel ", "ptx_kernel ")
    # The library's `using` declarations are most of the metadata, and a precompiled preamble leaves them out.
    code = re.sub(r", imports: !\d+", "", code)
    code = code.replace("@llvm.amdgcn.", "@__amdgcn.")
    code = re.sub(r"\ndeclare .*@__amdgcn\..*", lambda line: line[0].replace(" immarg", ""), code)
    pieces[::2] = _without_aliases(code).split("\0")
    return '"'.join(pieces)


def _without_aliases(code: str) -> str:
    targets = dict(_ALIAS.findall(code))
    return re.sub(NAME, lambda name: targets.get(name[0], name[0]), _ALIAS.sub("", code)) if targets else code


def _portable_attributes(group: re.Match[str]) -> str:
    attributes = re.sub(r' "target-(?:cpu|features)"="[^"]*"', "", f" {group[2]}")
    # clang marks every device function convergent, which would pin even a sine or a thread's index in place.
    if " memory(none)" in attributes and " nocallback" not in attributes:
        attributes = attributes.replace(" convergent", "")
    return f"\nattributes #{group[1]} = {{{attributes} }}"


def _is_kernel(definition: re.Match[str]) -> bool:
    return definition["signature"].startswith("ptx_kernel ")


def _kept_linkage(definition: re.Match[str]) -> str:
    # No library will ever supply the body that an available_externally function only previews.
    return (definition["linkage"] or "").replace("available_externally", "linkonce_odr")


def _redefine(
    text: str, linkage: Callable[[re.Match[str]], str], inlining: Callable[[re.Match[str]], str]
) -> str:
    """Gives each function a linkage, and attributes in place of those that steered its inlining."""
    groups = {number: _INLINING.sub("", attributes) for number, attributes in _ATTRIBUTE_GROUP.findall(text)}

    def rewrite(match: re.Match[str]) -> str:
        attributes = f"{inlining(match)} {groups.get(match['group'], '')}"
        return f"\ndefine {linkage(match)}{match['signature']} {attributes}{match['rest']} {{"

    return _DEFINITION.sub(rewrite, text)


def _user_subprograms(text: str) -> set[str]:
    files = re.findall(r'\n!(\d+) = !DIFile\(filename: "([^"]*)", directory: "([^"]*)"', text)
    own = {number for number, name, folder in files if is_user_file(unescape(os.path.join(folder, name)))}
    subprograms = re.findall(r"\n!(\d+) = distinct !DISubprogram\(.*? file: !(\d+)", text)
    return {number for number, file in subprograms if file in own}


def unescape(path: str) -> str:
    """The path that an IR string spells."""
    return os.fsdecode(unescaped_bytes(path))


def unescaped_bytes(text: str) -> bytes:
    return re.sub(rb"\\(\\|[0-9A-Fa-f]{2})", _escaped_byte, text.encode())


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)])


def _keep(text: str, functions: Collection[str]) -> str:
    """Stops the optimiser from changing the functions' signatures, or folding variables away."""
    variables = re.findall(rf"\n({NAME}) = (?:internal|linkonce_odr) .*!dbg !\d+(?=\n)", text)
    kept = [f"ptr {name}" for name in (*sorted(functions), *variables)]
    if not kept or "\n@llvm.used = " in text:
        return text
    array = f"[{len(kept)} x ptr] [{', '.join(kept)}]"
    return f'{text}@llvm.used = appending global {array}, section "llvm.metadata"\n'


def _through_clang(text: str, *options: str) -> str:
    command = clang("-x", "ir", f"--target={_TRIPLE}", "-nogpulib", "-w", "-S", "-emit-llvm", *options)
    return run_tool([*command, "-o", "-", "-"], stdin=text.encode()).checked().output.decode()


def _without_bookkeeping(text: str) -> str:
    return re.sub(
        r"\n(?: +#dbg_(?:value\(|declare\(ptr (?:undef|poison))"
        r"|@llvm\.(?:compiler\.)?used = |@__hip_cuid_).*",
        "",
        text,
    )
