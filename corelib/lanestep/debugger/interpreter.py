"""Runs lines of commands: typed ones, scripts, and those attached to a breakpoint."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError, find_command
from lanestep.debugger.console import Channel
from lanestep.errors import LanestepError
from lanestep.text import read_text

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

LONGEST_LINE = 1 << 16
LARGEST_SCRIPT = 1 << 24
DEEPEST_NESTING = 32


class Interpreter:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The lines that the user has typed, oldest first.
        self.history: list[str] = []
        #: The commands of the breakpoint just hit, to run once the current command has finished.
        self.pending: list[str] = []
        self._repeat = ""
        self._depth = 0
        self._block: tuple[list[str], Callable[[list[str]], None]] | None = None

    @property
    def prompt(self) -> str:
        return ">" if self._block else "(lanestep) "

    def read_block(self, finished: Callable[[list[str]], None]) -> None:
        """Collect the lines that follow, up to `end`, instead of running them."""
        self._block = [], finished

    def enter(self, line: str) -> bool:
        if line.strip() and self.history[-1:] != [line]:
            self.history.append(line)
        if not line.strip() and not self._block:
            line = self._repeat
        self._repeat = ""
        try:
            self.execute(line)
        except LanestepError as error:
            self._session.console.say(str(error), Channel.ERROR)
            return False
        return True

    def execute(self, line: str) -> None:
        if self._depth == 0:
            self._session.control.interrupted = False
        try:
            self._run(line)
            # Run here, not where the stop was reported, so that a `continue` among them loops
            # rather than recurses. A command that resumes ends the list, as in GDB.
            while self.pending:
                commands, self.pending = self.pending, []
                resumes = self._session.control.resumes
                for attached in commands:
                    self._run(attached)
                    if self._session.control.resumes != resumes:
                        break
        finally:
            self.pending = []

    def _run(self, line: str) -> None:
        line = line.strip()
        if len(line) > LONGEST_LINE:
            raise CommandError(f"A command may have at most {LONGEST_LINE} characters.")
        if not line or line.startswith("#"):
            return
        if self._block:
            self._collect(line, *self._block)
            return
        if self._session.control.interrupted:
            raise CommandError("Quit")
        if self._depth >= DEEPEST_NESTING:
            raise CommandError(f"Commands may be nested at most {DEEPEST_NESTING} deep.")
        command, text = find_command(line)
        if self._depth == 0:
            self._repeat = (command.name if command.name == "list" else line) if command.repeats else ""
        self._depth += 1
        try:
            if command.host and self._session.focus.is_on_host:
                self._session.host.execute(command, text)
            else:
                command.handler(self._session, text)
        finally:
            self._depth -= 1

    def _collect(self, line: str, lines: list[str], finished: Callable[[list[str]], None]) -> None:
        if line == "end":
            self._block = None
            finished(lines)
        else:
            lines.append(line)

    def run_script(self, path: Path) -> None:
        """Run a file of commands. The first failure ends it, and is raised with its line."""
        for number, line in _logical_lines(_read_script(path).split("\n")):
            try:
                self.execute(line)
            except LanestepError as error:
                self._block = None
                if "Error in sourced command file" not in str(error):
                    error.args = (f"{path}:{number}: Error in sourced command file:\n{error}",)
                raise
            if self._session.quit_status is not None:
                return
        if self._block:
            self.execute("end")


def _read_script(path: Path) -> str:
    try:
        text = read_text(path, LARGEST_SCRIPT)
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}.") from None
    except ValueError as error:
        raise CommandError(f"{path}: {error}.") from None
    if "\0" in text:
        raise CommandError(f"{path} is not UTF-8 text: it holds NUL bytes, as UTF-16 does.")
    return text


def _logical_lines(lines: Iterable[str]) -> Iterable[tuple[int, str]]:
    """Numbered lines, with each that ends in a backslash joined to the next."""
    start = ""
    for number, line in enumerate([*lines, ""], 1):
        if line.endswith("\\"):
            start += line[:-1]
        else:
            yield number, start + line
            start = ""
