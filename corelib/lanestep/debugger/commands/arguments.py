"""The pieces that commands' arguments are made of."""

import re
import warnings
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?(?:\s+|$)")
_FLAG = re.compile(r"-([a-z]+|-)(?:\s+|$)")


class IdList:
    """Ids and ranges, such as `2 4-6`. An empty list holds every id."""

    def __init__(self, ranges: list[range]) -> None:
        self.ranges = ranges

    def __contains__(self, number: int) -> bool:
        return not self.ranges or any(number in span for span in self.ranges)

    def pick(self, known: Collection[int], missing: Callable[[int], None]) -> list[int]:
        """The `known` ids that it names, in its own order. A single id that is unknown goes to `missing`."""
        picked = [] if self.ranges else list(known)
        for span in self.ranges:
            if len(span) == 1 and span.start not in known:
                missing(span.start)
            picked += sorted(number for number in known if number in span)
        return picked


def take_ids(text: str) -> tuple[IdList, str]:
    """The id list that `text` starts with, and what follows it."""
    ranges = []
    while found := _RANGE.match(text):
        first, last = int(found[1]), int(found[2] or found[1])
        if last < first:
            raise CommandError(f"Inverted range: {found[0].strip()}.")
        ranges.append(range(first, last + 1))
        text = text[found.end() :]
    return IdList(ranges), text


def parse_ids(text: str) -> IdList:
    ids, rest = take_ids(text)
    if rest:
        raise CommandError(f'Expected numbers or ranges such as "2 4-6", not "{rest}".')
    return ids


def take_flags(text: str, *known: str) -> tuple[set[str], str]:
    """The `-flags` that `text` starts with, which may be shortened, and what follows them."""
    flags = set()
    while found := _FLAG.match(text):
        text = text[found.end() :]
        if found[1] == "-":
            break
        matches = [flag for flag in known if flag == found[1]] or [f for f in known if f.startswith(found[1])]
        if len(matches) != 1:
            raise CommandError(f'Unknown option "-{found[1]}". Choose from: -{", -".join(known)}.')
        flags.add(matches[0])
    return flags, text


def integer(session: Session, text: str) -> int:
    """A number, or any integer expression."""
    return int(text) if re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", text) else session.evaluator.integer(text)


def count(session: Session, text: str) -> int:
    """How many times: 1 if not given."""
    times = integer(session, text) if text else 1
    if times < 0:
        raise CommandError("The count must not be negative.")
    return times


def no_arguments(text: str) -> None:
    if text:
        raise CommandError(f'Junk at end of command: "{text}".')


def search_pattern(text: str) -> re.Pattern[str]:
    """A regular expression in which, as in GDB's, parentheses and braces stand for themselves.

    It also matches its own text, so `(1,0,0)[3,0,0]` needs no backslashes.
    """
    if not text:
        raise CommandError("Command requires an argument.")
    literal = re.escape(text)
    pattern = re.sub(
        r"\\.|[(){}]|\[(?=\[)", lambda found: found[0] if len(found[0]) > 1 else f"\\{found[0]}", text
    )
    try:
        with warnings.catch_warnings(action="ignore"):  # of what `[a--b]` may mean in a later Python
            return re.compile(f"{literal}|{pattern}")
    except re.error:
        return re.compile(literal)
