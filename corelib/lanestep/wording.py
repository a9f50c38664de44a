"""Counts in words."""


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """`1 wave`, `2,048 waves`."""
    return f"{count:,} {plural(count, noun)}"


def counted_plainly(count: int, noun: str) -> str:
    """`2048 waves`, for the console's lines, which scripts read."""
    return f"{count} {plural(count, noun)}"
