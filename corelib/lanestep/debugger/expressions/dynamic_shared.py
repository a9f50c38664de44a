"""`extern __shared__` arrays. The compiler gives them no debug information, so the source must tell."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_ALIGNMENT = re.compile(r"\b(?:__align__|alignas|__attribute__)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_DECLARATION = re.compile(r"([^;{}]*?)\b(\w+)\s*\[\s*\]([^;]*);")
_MACRO = re.compile(r"\bHIP_DYNAMIC_SHARED\s*\((.*),\s*(\w+)\s*\)")
_STORAGE = re.compile(r"\b(?:extern|__shared__|__device__|typename)\b")


class Declaration(NamedTuple):
    name: str
    #: The type of an element, as written.
    element: str
    file: str
    line: int


def declarations(file: str, lines: Sequence[str]) -> Iterator[Declaration]:
    for number, line in enumerate(lines, 1):
        if "__shared__" not in line and "HIP_DYNAMIC_SHARED" not in line:
            continue
        code = _ALIGNMENT.sub("", line.partition("//")[0])
        if macro := _MACRO.search(code):
            yield Declaration(macro[2], macro[1], file, number)
        for match in _DECLARATION.finditer(code):
            if "extern" in _STORAGE.findall(match[1]):
                yield Declaration(match[2], _STORAGE.sub("", match[1]) + match[3], file, number)
