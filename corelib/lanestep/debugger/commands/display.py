"""`display` and its kin."""

from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import parse_ids
from lanestep.debugger.commands.data import complete_expression, take_letter
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.commands.tables import table
from lanestep.debugger.displays import Display, Displays

if TYPE_CHECKING:
    from lanestep.debugger.session import Session


@command("display", group="Data", usage="[/FMT] [EXPR]", aliases=("disp",), complete=complete_expression)
def display(session: Session, text: str) -> None:
    """Show an expression at every stop where it is in scope. With none, show them all now."""
    letter, expression = take_letter(text)
    if expression:
        session.extension(Displays).add(Display(letter, expression))
    else:
        session.extension(Displays).show_all()


@command("undisplay", group="Data", usage="[N...]", aliases=("delete display",))
def undisplay(session: Session, text: str) -> None:
    """Stop showing these displays, or all of them."""

    def missing(number: int) -> None:
        raise CommandError(f"No display number {number}.")

    entries = session.extension(Displays).entries
    for number in parse_ids(text).pick(entries, missing):
        entries.pop(number, None)


@command("info display", group="Data")
def info_display(session: Session, text: str) -> None:
    """List the expressions that are shown at every stop."""
    rows = [(False, (f"{number}:", entry)) for number, entry in session.extension(Displays).entries.items()]
    listing = table(("Num", "Expression"), rows, marks=False)
    session.console.say(listing if rows else "There are no auto-display expressions now.")
