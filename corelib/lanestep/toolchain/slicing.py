"""Cuts one kernel, and all that it refers to, out of a large module of IR."""

import re

from lanestep.toolchain.flatten import NAME

_REFERENCE = re.compile(rf"{NAME}|!\d+")


class Slicer:
    """Functions and numbered metadata are kept only if reached; variables and declarations always are."""

    def __init__(self, text: str) -> None:
        code, _, metadata = text.partition("\n!0 = ")
        start, *definitions = code.split("\ndefine ")
        self._common = [start]
        self._parts = {line.partition(" ")[0]: line for line in f"!0 = {metadata}".split("\n")}
        for definition in definitions:
            body, _, rest = definition.partition("\n}\n")
            self._parts[_REFERENCE.findall(body.partition("\n")[0])[0]] = f"define {body}\n}}"
            self._common.append(rest)

    def around(self, kernel: str) -> str:
        """A valid module with no other kernel in it, unless a variable points to one."""
        common = "\n".join(self._common)
        kept: dict[str, str] = {}
        waiting = [f"@{kernel}", *_REFERENCE.findall(common)]
        while waiting:
            name = waiting.pop()
            if name in self._parts and name not in kept:
                kept[name] = self._parts[name]
                waiting += _REFERENCE.findall(kept[name])
        return "\n".join([common, *kept.values()])
