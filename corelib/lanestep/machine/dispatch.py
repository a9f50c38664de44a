"""A launch, and its progress through the device."""

from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any

from lanestep.machine._core import ffi, lib
from lanestep.machine.coordinates import Triple
from lanestep.machine.occupancy import Occupancy, occupancy

if TYPE_CHECKING:
    from lanestep.machine.image import Kernel
    from lanestep.machine.profiles import Profile


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    # `grid` and `cluster` count workgroups.
    grid: Triple
    block: Triple
    arguments: bytes
    dynamic_shared: int = 0
    cluster: Triple | None = None
    # The grid's size in work-items, if the workgroups on its far edges are partial.
    work_items: Triple | None = None
    cooperative: bool = False
    queue: int = 1
    origin: Any = None

    @property
    def extent(self) -> Triple:
        """The grid in work-items."""
        x, y, z = (groups * size for groups, size in zip(self.grid, self.block, strict=True))
        return self.work_items or (x, y, z)

    def fit(self, profile: Profile) -> Occupancy:
        cluster_size = prod(self.cluster or ())
        return occupancy(profile, self.kernel.usage, prod(self.block), self.dynamic_shared, cluster_size)


def position_in(size: Triple, flat: int) -> Triple:
    """The coordinates of a box's `flat`-th cell, x fastest: the core's own arithmetic for threadIdx."""
    position = ffi.new("uint32_t[3]")
    lib.ls_position(size, flat, position)
    return position[0], position[1], position[2]


class Dispatch:
    """The counts are of workgroups, and may be read while the machine runs."""

    def __init__(self, launch: Launch, waves_per_group: int, core: Any) -> None:
        self.launch = launch
        self.id: int = core.id
        self.total = prod(launch.grid)
        self.waves_per_group = waves_per_group
        # The core's Dispatch, which is there only while this one is among the machine's.
        self.core = core

    def _count(self, name: str) -> int:
        count: int = getattr(self.core, name)
        # The core clears the id of a finished dispatch, and may then reuse its memory.
        return count if self.core.id == self.id else self.total

    @property
    def launched_at(self) -> int:
        """The machine's clock then. Ask only while it is unfinished."""
        return int(self.core.launched_at)

    @property
    def finished(self) -> int:
        return self._count("finished")

    @property
    def queued(self) -> int:
        return self.total - self._count("placed")

    @property
    def resident(self) -> int:
        finished = self.finished
        return self._count("placed") - finished

    def block_of(self, group: int) -> Triple:
        return position_in(self.launch.grid, group)

    def size_of(self, block: Triple) -> Triple:
        """A workgroup's real size."""
        size = ffi.new("uint32_t[3]")
        lib.ls_group_size(self.launch.extent, self.launch.block, block, size)
        return size[0], size[1], size[2]
