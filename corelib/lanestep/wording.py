"""Phrases that many messages share."""

from collections.abc import Callable, Iterable
lazy from difflib import get_close_matches


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """`1 wave`, `2,048 waves`."""
    return f"{count:,} {plural(count, noun)}"


def counted_plainly(count: int, noun: str) -> str:
    """`2048 waves`, for the console's lines, which scripts read."""
    return f"{count} {plural(count, noun)}"


def did_you_mean(word: str, known: Iterable[str], in_full: Callable[[str], str] = str) -> str:
    """A sentence to go after an error's own, if one of the `known` words is close; else nothing."""
    close = get_close_matches(word, known, n=1, cutoff=0.7)
    return f'  Did you mean "{in_full(close[0])}"?' if close else ""
