"""ROCgdb's target ids and coordinates."""

from functools import lru_cache
from typing import TYPE_CHECKING

from lanestep.machine.coordinates import Triple, parenthesised
from lanestep.machine.dispatch import position_in

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.waves import Wave

AGENT = 1


def group_position(block: Triple, cluster: Triple | None) -> str:
    """`(x,y,z)` is blockIdx; with clusters, `(cx,cy,cz)/(x,y,z)` is a cluster and a place inside it."""
    if cluster is None:
        return parenthesised(block)
    outer, inner = zip(*map(divmod, block, cluster, strict=True), strict=True)
    return f"{parenthesised(outer)}/{parenthesised(inner)}"


def dispatch_position(wave: Wave) -> str:
    """`$_dispatch_pos`: `(2,1,3)/1`."""
    return f"{group_position(wave.block, wave.dispatch.launch.cluster)}/{wave.index}"


def dispatch_path(dispatch: Dispatch) -> str:
    """`A:Q:D`."""
    return f"{AGENT}:{dispatch.launch.queue}:{dispatch.id}"


def wave_target_id(wave: Wave) -> str:
    return f"AMDGPU Wave {dispatch_path(wave.dispatch)}:{wave.id} {dispatch_position(wave)}"


def thread_positions(wave: Wave) -> list[str]:
    """`7,3,1` for each lane. Tables of a full device ask for the same few lists over and over."""
    return _positions(wave.dispatch.size_of(wave.block), wave.index, wave.program.lanes)


@lru_cache
def _positions(size: Triple, index: int, lanes: int) -> list[str]:
    return [",".join(map(str, position_in(size, index * lanes + lane))) for lane in range(lanes)]


def lane_target_ids(wave: Wave) -> list[str]:
    path, group = dispatch_path(wave.dispatch), group_position(wave.block, wave.dispatch.launch.cluster)
    opening = f"AMDGPU Lane {path}:{wave.id}"
    return [f"{opening}/{lane} {group}[{item}]" for lane, item in enumerate(thread_positions(wave))]


def lane_target_id(wave: Wave, lane: int) -> str:
    return lane_target_ids(wave)[lane]
