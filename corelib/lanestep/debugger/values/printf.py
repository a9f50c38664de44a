"""The `printf` command's formatting."""

from __future__ import annotations

from collections.abc import Sequence

from lanestep.debugger.values.value import Value


def format_printf(template: bytes, arguments: Sequence[Value]) -> str:
    raise NotImplementedError
