"""Exact counts per kernel and source line. They are counts of work, never a GPU's time."""

import os
from dataclasses import dataclass, field

from lanestep.findings.finding import Place
from lanestep.findings.render import Reader, lines_on_disk, source_line
from lanestep.text import printable

_HEADINGS = ("instructions", "share", "active", "waiting", "atomics", "segments", "conflicts")
_SOURCE_WIDTH = 60
_MOST_LINES = 12


@dataclass
class Counts:
    instructions: int = 0  # wave instructions
    lanes: int = 0  # active lanes, summed over those
    lane_slots: int = 0  # the same, had every lane been active
    waiting: int = 0  # the instructions that were spent in wait loops
    polls: int = 0  # reads that steer a wait loop
    atomics: int = 0  # lanes
    global_accesses: int = 0  # wave accesses
    segments: int = 0  # aligned blocks of global memory that those touched
    shared_accesses: int = 0
    bank_conflicts: int = 0  # passes over the banks beyond the fewest possible

    def add(self, other: Counts) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def active_share(self) -> float:
        return self.lanes / self.lane_slots if self.lane_slots else 0.0

    @property
    def waiting_share(self) -> float:
        return self.waiting / self.instructions if self.instructions else 0.0

    @property
    def segments_per_access(self) -> float:
        return self.segments / self.global_accesses if self.global_accesses else 0.0


@dataclass
class KernelProfile:
    name: str
    launches: int = 0
    total: Counts = field(default_factory=Counts)
    lines: dict[tuple[str, int], Counts] = field(default_factory=dict)  # by (file, line)


@dataclass
class Profile:
    kernels: list[KernelProfile] = field(default_factory=list)  # busiest first

    def lines_of(self, file: str) -> dict[int, Counts]:
        """Every kernel's counts in one file, by line: the Source pane's heat."""
        lines: dict[int, Counts] = {}
        for kernel in self.kernels:
            for (name, line), counts in kernel.lines.items():
                if name == file:
                    lines.setdefault(line, Counts()).add(counts)
        return lines


def render_profile(profile: Profile, read: Reader = lines_on_disk) -> str:
    """A table for each kernel: its totals, then its busiest lines."""
    if not profile.kernels:
        return "No kernel has run with the profile on."
    everything = sum(kernel.total.instructions for kernel in profile.kernels)
    lines = ["Profile: counts of simulated work, not a GPU's time."]
    for kernel in profile.kernels:
        busiest = sorted(kernel.lines.items(), key=lambda item: -item[1].instructions)
        # A line that waits or conflicts matters even where it is not among the busiest.
        chosen = [
            item for n, item in enumerate(busiest) if n < _MOST_LINES or _stands_out(item[1], kernel.total)
        ]
        rows = [[*_HEADINGS, "line"], [*_cells(kernel.total, kernel.total), "all lines"]]
        for (file, line), counts in chosen:
            source = source_line(Place(file, line), read).strip().expandtabs(1)[:_SOURCE_WIDTH]
            rows.append([*_cells(counts, kernel.total), f"{os.path.basename(file)}:{line}  {source}"])
        widths = [max(len(row[column]) for row in rows) for column in range(len(_HEADINGS))]
        launches = f"{kernel.launches:,} launch{'es' * (kernel.launches != 1)}"
        lines += [
            "",
            f"{kernel.name}: {launches}, {kernel.total.instructions / everything:.1%} of all instructions",
        ]
        lines += ["  ".join(["", *map(str.rjust, row[:-1], widths, strict=True), row[-1]]) for row in rows]
    return printable("\n".join(lines))


def _stands_out(line: Counts, total: Counts) -> bool:
    shares = (
        (line.waiting, total.waiting),
        (line.bank_conflicts, total.bank_conflicts),
        (line.atomics, total.atomics),
    )
    return bool(line.polls) or any(part * 10 > whole for part, whole in shares)


def _cells(counts: Counts, total: Counts) -> list[str]:
    return [
        f"{counts.instructions:,}",
        f"{counts.instructions / total.instructions:.1%}",
        f"{counts.active_share:.0%}",
        f"{counts.waiting_share:.0%}" if counts.waiting or counts.polls else "-",
        f"{counts.atomics:,}" if counts.atomics else "-",
        f"{counts.segments_per_access:.1f}" if counts.global_accesses else "-",
        f"{counts.bank_conflicts:,}" if counts.shared_accesses else "-",
    ]
