"""Exact counts per kernel and source line. They are counts of work, never a GPU's time."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Counts:
    instructions: int = 0  # wave instructions
    lanes: int = 0  # active lanes, summed over those
    lane_slots: int = 0  # the same, had every lane been active
    waiting: int = 0  # the instructions that were spent in wait loops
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
    lines: dict[tuple[str, int], Counts] = field(
        default_factory=dict
    )  # by (file, line)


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
