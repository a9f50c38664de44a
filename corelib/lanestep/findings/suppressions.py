"""Findings that the user has chosen not to see: a file of `KIND FILE[:LINE[-LINE]]` lines."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from lanestep.errors import UsageError
from lanestep.findings.finding import Finding, Kind, Place
from lanestep.text import read_text

LARGEST_FILE = 1 << 20
_RULE = re.compile(r"(?P<kind>\S+)\s+(?P<file>.+?)(?::(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?)?")
_COMMENT = re.compile(r"(^|\s)#.*")


@dataclass(frozen=True)
class Suppression:
    kind: Kind | None  # None stands for every kind
    file: str  # the end of a path, with shell wildcards
    lines: range | None

    def covers(self, finding: Finding) -> bool:
        return self.kind in (None, finding.kind) and any(map(self._covers_place, finding.places))

    def _covers_place(self, place: Place) -> bool:
        path, tail = f"/{place.file}", f"/{self.file.removeprefix('./').lstrip('/')}"
        in_file = path.endswith(tail) or fnmatchcase(path, f"*{tail}")
        return in_file and (self.lines is None or place.line in self.lines)


def load_suppressions(path: str | Path) -> list[Suppression]:
    try:
        text = read_text(path, LARGEST_FILE)
    except OSError as error:
        raise UsageError(f"cannot read the suppressions in {path}: {error.strerror}") from None
    lines = (_COMMENT.sub("", line).strip() for line in text.split("\n"))
    return [_parse(line, f"{path}:{number}") for number, line in enumerate(lines, 1) if line]


def _parse(line: str, where: str) -> Suppression:
    rule = _RULE.fullmatch(line)
    if not rule:
        raise UsageError(f"{where}: expected a kind and a place, such as `race kernel.cu:12`")
    if rule["kind"] not in ("*", *Kind):
        raise UsageError(f"{where}: unknown kind '{rule['kind']}'; use * or one of {', '.join(Kind)}")
    lines = range(int(rule["first"]), int(rule["last"] or rule["first"]) + 1) if rule["first"] else None
    return Suppression(None if rule["kind"] == "*" else Kind(rule["kind"]), rule["file"], lines)
