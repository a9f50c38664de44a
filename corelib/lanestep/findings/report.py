"""All that one run has found, with repeats folded and suppressions applied."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from lanestep.findings.finding import Finding, Note, Place
from lanestep.findings.suppressions import Suppression
from lanestep.wording import plural


class Report:
    def __init__(self, suppressions: Sequence[Suppression] = ()) -> None:
        self.suppressions = list(suppressions)
        self.findings: list[Finding] = []
        self.suppressed: list[Finding] = []
        self._known: dict[Hashable, Finding] = {}
        self._notes: dict[tuple[str, Place | None], Note] = {}

    @property
    def notes(self) -> list[Note]:
        return list(self._notes.values())

    @property
    def summary(self) -> str:
        """`3 findings: 2 race, 1 barrier`."""
        count, kinds = len(self.findings), Counter(finding.kind for finding in self.findings)
        text = f"{count or 'no'} {plural(count, 'finding')}"
        text += ": " * bool(kinds) + ", ".join(f"{number} {kind}" for kind, number in kinds.items())
        return text + f" ({len(self.suppressed)} suppressed)" * bool(self.suppressed)

    def add(self, finding: Finding) -> bool:
        """Record a finding. True if it is news: neither a repeat nor suppressed."""
        known = self._known.setdefault(finding.identity, finding)
        if known is not finding:
            known.count += finding.count
            return False
        if any(suppression.covers(finding) for suppression in self.suppressions):
            self.suppressed.append(finding)
            return False
        self.findings.append(finding)
        finding.number = len(self.findings)
        return True

    def original(self, finding: Finding) -> Finding:
        """The finding that an added one was folded into; itself if it came first."""
        return self._known[finding.identity]

    def note(self, message: str, place: Place | None = None) -> Note | None:
        """Record a note, and return it unless it is a repeat."""
        note = self._notes.setdefault((message, place), Note(message, place, count=0))
        note.count += 1
        return note if note.count == 1 else None

    def to_json(self) -> dict[str, Any]:
        return {
            "findings": [finding.to_json() for finding in self.findings],
            "notes": [note.to_json() for note in self.notes],
            "suppressed": len(self.suppressed),
        }
