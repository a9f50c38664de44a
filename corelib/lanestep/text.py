"""Users' text, read and shown safely."""

import errno
import io
import os
import re
from pathlib import Path

# Controls, the marks that reorder or break a line, and the surrogates that stand for undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with whatever a terminal would act on spelled out, as in `\\x1b`. Tabs and newlines stay."""
    return _UNPRINTABLE.sub(_spell_out, text)


def _spell_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode("ascii").replace("\\udc", "\\x")


def read_at_most(path: str | os.PathLike[str], limit: int) -> bytes:
    """The bytes of a file or a pipe. Raises OSError, also if there are more than `limit`."""
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise OSError(errno.EFBIG, f"it is larger than the limit of {size}")
    return data


def read_text(path: str | os.PathLike[str], limit: int | None = None) -> str:
    """A file's text without its BOM, with U+FFFD for bytes that are not UTF-8. Raises OSError.

    Every line ending becomes a newline, so `split("\\n")` numbers the lines as clang does.
    """
    return _decoded(read_at_most(path, limit) if limit else Path(path).read_bytes())


def _decoded(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    with open(path, "rb") as file:
        return lines_of(file.read())


def lines_of(data: bytes) -> list[str]:
    """A file's lines, numbered as clang numbers them (`str.splitlines` would also split at form feeds)."""
    return _decoded(data).removesuffix("\n").split("\n")
