"""Drives a Session by commands, and names source lines by their `// @mark` comments."""

import re
from pathlib import Path

import pytest

from lanestep.debugger.console import Channel
from lanestep.errors import LanestepError
from lanestep_tui.cli.debug import open_session

PROGRAMS = Path(__file__).parent / "programs"
TOUR, GRIDS = PROGRAMS / "tour.hip", PROGRAMS / "grids.hip"


def marks_of(*files):
    return {
        found[1]: (file.name, number)
        for file in files
        for number, line in enumerate(file.read_text().split("\n"), 1)
        if (found := re.search(r"// @([\w-]+)$", line))
    }


MARKS = marks_of(*PROGRAMS.iterdir())


def at(mark, marks=MARKS):
    return "{}:{}".format(*marks[mark])


def line_of(mark):
    return MARKS[mark][1]


class Debugger:
    """`debugger("break @if", "run")` runs commands, and gives what the last one printed."""

    marks = MARKS

    def __init__(self, *argv):
        self.session = open_session([str(word) for word in argv])
        self.heard = dict.fromkeys(Channel, "")
        self.session.console.listeners.append(self._hear)

    def _hear(self, channel, text):
        self.heard[channel] += text

    def __call__(self, *lines):
        for line in lines:
            command = re.sub(r"@([a-z][\w-]+)", lambda found: at(found[1], self.marks), line)
            output = self.session.output_of(command)
        return output

    def error(self, line):
        with pytest.raises(LanestepError) as raised:
            self(line)
        return str(raised.value)

    def value(self, expression):
        return self.session.evaluator.integer(expression)

    @property
    def mark(self):
        """The mark on the focused line, or else its number."""
        place = self.session.views.status().place
        where = Path(place.file).name, place.line
        return next((mark for mark, marked in self.marks.items() if marked == where), place.line)

    def walk(self, command, times):
        """The lines that a repeated command stops on."""
        marks = []
        for _ in range(times):
            self(command)
            marks.append(self.mark)
        return marks

    @property
    def focus(self):
        return self.session.focus.thread, self.session.focus.lane
