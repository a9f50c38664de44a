"""Text tables, laid out as GDB's are."""

from collections.abc import Iterable, Sequence

Row = tuple[bool, Sequence[object]]


def table(headers: Sequence[str], rows: Iterable[Row], marks: bool = True) -> str:
    """Left-aligned columns, each at least as wide as its header with any padding that has.

    With `marks`, the rows that come with True start with `*`.
    """
    lines = [(False, list(headers)), *((marked, list(map(str, cells))) for marked, cells in rows)]
    widths = [max(map(len, column)) for column in zip(*(cells for _, cells in lines), strict=True)]
    return "\n".join(
        (("* " if marked else "  ") * marks + " ".join(map(str.ljust, cells, widths, strict=True))).rstrip()
        for marked, cells in lines
    )
