"""The program's source files, as they were when it was built."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
lazy from difflib import SequenceMatcher

from lanestep.debugger.commands.registry import CommandError
from lanestep.findings.render import lines_on_disk, short_path
from lanestep.text import lines_of


def file_label(file: str) -> str:
    """A file's path from the working directory if it lies below that, or else its name alone."""
    return os.path.basename(file) if os.path.isabs(short := short_path(file)) else short


class SourceLine(NamedTuple):
    """`file` is absolute. As text it is `name:line`."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{file_label(self.file)}:{self.line}"

    @property
    def brief(self) -> str:
        """Without any folder."""
        return f"{os.path.basename(self.file)}:{self.line}"

    @property
    def spec(self) -> str:
        """This line as an argument of `break`, `until`, `clear` or `list`, whatever is in the path."""
        escaped = self.file.replace("\\", "\\\\").replace('"', '\\"')
        return f'"{escaped}":{self.line}'


class Sources:
    """Keeps the text that the line numbers refer to, so that an edit cannot shift what is shown."""

    def __init__(self, files: Iterable[str | os.PathLike[str]], built: Mapping[str, bytes]) -> None:
        self._lines = {os.path.abspath(file): lines_of(data) for file, data in built.items()}
        #: The user's files, the main one first.
        self.files = list(dict.fromkeys(os.path.abspath(file) for file in files))
        for file in self.files:
            self.lines(file)

    def lines(self, file: str) -> list[str]:
        """A file's lines (line 1 is index 0); none if it cannot be read."""
        if file not in self._lines:
            self._lines[file] = lines_on_disk(file)
        return self._lines[file]

    def text(self, place: SourceLine) -> str:
        lines = self.lines(place.file)
        return lines[place.line - 1] if 0 < place.line <= len(lines) else ""

    def is_closing_brace(self, place: SourceLine, column: int) -> bool:
        """Code that the compiler puts there only leaves a block: it is no statement of the user's."""
        return self.text(place)[:column].lstrip() == "}"

    def loop_test_after(self, brace: SourceLine) -> SourceLine | None:
        """The `while` that follows a closing brace. Clang puts a `do` loop's branch at that brace."""
        text = "\n".join(self.lines(brace.file)[brace.line - 1 : brace.line + 1])
        found = re.match(r"\s*\}\s*while\b", text)
        return SourceLine(brace.file, brace.line + found[0].count("\n")) if found else None

    def numbered(self, place: SourceLine) -> str:
        """As GDB shows a line: number, tab, text."""
        if not self.lines(place.file):
            return f"{place.line}\t{place.file}: No such file or directory."
        return f"{place.line}\t{self.text(place)}"

    def find(self, name: str) -> list[str]:
        """The files that `name` means: a path to one, or the last parts of their paths."""
        if exact := [file for file in self.files if os.path.realpath(file) == os.path.realpath(name)]:
            return exact
        if found := [file for file in self.files if file.endswith(os.sep + os.path.normpath(name))]:
            return found
        raise CommandError(f'No source file named {name}. "info sources" lists them.')

    def line_since(self, old: Sources, place: SourceLine) -> int:
        """The number that a line of an earlier build has now, after any edits."""
        before, after = old.lines(place.file), self.lines(place.file)
        if before != after:
            for _, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
                if start < place.line <= end:
                    return new_start + min(place.line - start, max(new_end - new_start, 1))
        return place.line
