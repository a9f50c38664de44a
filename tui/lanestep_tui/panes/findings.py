"""The Findings pane."""

from typing import TYPE_CHECKING

from lanestep.debugger.sources import SourceLine
from lanestep.findings.finding import Finding
from lanestep.findings.render import finding_lines
from lanestep.wording import counted
from lanestep_tui.drawing.spans import Line, Span, between, width_of, wrapped
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Listing

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

_INKS = {
    "plain": "",
    "place": "bold",
    "error": "bad bold",
    "note": "shape",
    "gutter": "faint",
    "mark": "active",
}
_HANGING = 8


class FindingsPane(Listing):
    """Faults, races and hangs, each with its explanation. It comes forward when one stops the program."""

    title = "Findings"
    hotkey = "0"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._findings: list[Finding] = []
        self._owners: list[Finding] = []
        self._checking = False

    def load(self) -> None:
        known, self._findings = self._findings, self.session.views.findings()
        self._checking = self.bench.is_on("checks")
        self.resized()
        if self._findings and not (known and known[-1] is self._findings[-1]):
            self.top = next(row for row, owner in enumerate(self._owners) if owner is self._findings[-1])
            self.go_to(self.top)

    def resized(self) -> None:
        self.lines, self._owners = [], []
        for finding in self._findings:
            for parts in finding_lines(finding, read=self.session.sources.lines):
                line = [Span(text, _INKS[role]) for role, text in parts]
                if parts[0][0] != "gutter":
                    self.lines += _folded(line, self.width)
                elif parts[-1][0] == "mark" and width_of(line) > self.width:
                    caret, _, label = line[-1].text.partition("^ ")
                    self.lines.append([line[0], Span(f"{caret}^", _INKS["mark"])])
                    self.lines += _folded([line[0], Span(label, _INKS["mark"])], self.width)
                else:
                    self.lines.append(line)
            self.lines.append([])
            self._owners += [finding] * (len(self.lines) - len(self._owners))
        del self.lines[-1:]

    def summary(self) -> Line:
        found = [Span(f"✗ {counted(len(self._findings), 'finding')}  ", "bad")] if self._findings else []
        return [*found, Span("all checks on" if self._checking else "K: more checks", "dim")]

    def when_empty(self) -> str:
        more = "" if self._checking else " K also checks for races, uninitialised values and missed barriers."
        return "Nothing found so far. Faults and hangs are always reported." + more

    @key("enter", "go to lane")
    def clicked(self) -> None:
        """Go to the lane and line of this finding (`finding`)."""
        if self._findings:
            finding = self._owners[self.cursor]
            self.bench.focus("source")
            if finding.places:
                self.bench.show_source(SourceLine(finding.places[0].file, finding.places[0].line))
            self.bench.run(f"finding {finding.number}")


def _folded(line: Line, width: int) -> list[Line]:
    """A line of prose, wrapped with a hanging indent."""
    text = "".join(span.text for span in line)
    first = next(wrapped(text, width))
    lines, start = [between(line, 0, len(first))], len(first)
    for piece in wrapped(text[start:], width - _HANGING) if text[start:] else ():
        lines.append([Span(" " * _HANGING), *between(line, start, start + len(piece))])
        start += len(piece)
    return lines
