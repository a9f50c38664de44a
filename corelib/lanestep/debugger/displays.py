"""Expressions that are shown at every stop."""

from typing import TYPE_CHECKING, NamedTuple

from lanestep.debugger.commands.print_settings import print_style
from lanestep.debugger.extensions import Extension
from lanestep.debugger.values.errors import ExpressionError, UnknownNameError
from lanestep.debugger.values.formats import format_value
from lanestep.errors import LanestepError

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.stops import Stop
    from lanestep.debugger.values.tree import Node


class Display(NamedTuple):
    letter: str
    expression: str

    def __str__(self) -> str:
        return f"/{self.letter} {self.expression}" if self.letter else self.expression


class Displays(Extension):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.entries: dict[int, Display] = {}
        self._last_number = 0

    def add(self, display: Display) -> None:
        self.session.output_of(f"whatis {display.expression}")
        self._last_number += 1
        self.entries[self._last_number] = display
        self._show(self._last_number)

    def _show(self, number: int) -> None:
        """Nothing is said of an expression whose variables are not in scope."""
        display = self.entries[number]
        try:
            text = self._text(display)
        except UnknownNameError:
            return
        except ExpressionError as error:
            text = f"<error: {error}>"
        self.session.console.say(f"{number}: {display} = {text}")

    def _text(self, display: Display) -> str:
        if not self.session.focus.is_on_host:
            value = self.session.evaluator.evaluate(display.expression)
            return format_value(value, display.letter, style=print_style(self.session))
        try:
            return self.session.output_of(f"output {display}").rstrip("\n")
        except LanestepError:
            raise UnknownNameError(display.expression) from None

    def show_all(self) -> None:
        for number in self.entries:
            self._show(number)

    def stopped(self, stop: Stop) -> None:
        self.show_all()

    def nodes(self) -> list[Node]:
        """A row for each of `entries`, in order."""
        side = self.session.host if self.session.focus.is_on_host else self.session.evaluator
        return [side.node(display.expression) for display in self.entries.values()]
