"""The settings that shape what `print` and its kin show."""

from functools import partial
from typing import TYPE_CHECKING

from lanestep.debugger.settings import setting
from lanestep.debugger.values.formats import MAX_VALUE_SIZE, PLAIN, Style

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

_limit = partial(setting, group="Data", choices=(), may_be_unlimited=True)

ELEMENTS = _limit(
    "print elements",
    str(PLAIN.elements),
    "How many elements of an array `print` shows; 0 or `unlimited` lifts the limit.",
)
REPEATS = _limit(
    "print repeats",
    str(PLAIN.repeats),
    "The longest run of equal elements that is written out; 0 or `unlimited` writes out all.",
)
PRETTY = setting("print pretty", "off", "Whether each member of a struct gets a line.", group="Data")


def print_style(session: Session) -> Style:
    elements, repeats = (limit.number(session) or MAX_VALUE_SIZE for limit in (ELEMENTS, REPEATS))
    return Style(elements, repeats, PRETTY.is_on(session))


def with_print_settings(session: Session, line: str) -> str:
    """A command of GDB's, run under these settings."""
    changed = (each for each in (ELEMENTS, REPEATS, PRETTY) if each.value(session) != each.default)
    return "".join(f"with {each.name} {each.value(session)} -- " for each in changed) + line
