"""C++ names from linker symbols, by the C++ library's own demangler."""

import ctypes
import functools


@functools.cache
def demangle(symbol: str) -> str:
    """`_Z5saxpyfPf` as `saxpy(float, float*)`. A symbol that is not mangled comes back as it is."""
    if not symbol.startswith("_Z"):
        return symbol
    # Relocatable code adds a suffix after a dot. Older libraries know _Float16 only as `half`.
    mangled = symbol.partition(".")[0]
    return _demangled(mangled) or _demangled(mangled.replace("DF16_", "Dh")) or symbol


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libstdc++.so.6")


def _demangled(symbol: str) -> str | None:
    function = _library()["__cxa_demangle"]
    function.restype = ctypes.c_void_p
    address = function(symbol.encode(), None, None, None)
    if not address:
        return None
    name = ctypes.string_at(address).decode(errors="replace")
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return name


def without_signature(name: str) -> str:
    """`scale<float>` for `void scale<float>(float*)`. Of return types it knows only a kernel's."""
    head, depth = name.removesuffix(" const"), 0
    for end in range(len(head) - 1, 0, -1) if head.endswith(")") else ():
        depth += (head[end] == ")") - (head[end] == "(")
        if not depth:
            return head[:end].removeprefix("void ")
    return name
