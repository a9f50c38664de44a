"""ROCgdb's target ids and coordinates."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.waves import Wave

AGENT = 1
Triple = tuple[int, int, int]


def parenthesised(values: Iterable[int]) -> str:
    return f"({','.join(map(str, values))})"


def bracketed(values: Iterable[int]) -> str:
    return f"[{','.join(map(str, values))}]"


def flatten(position: Triple, size: Triple) -> int:
    """The flat index of some coordinates, x fastest."""
    return position[0] + size[0] * (position[1] + size[1] * position[2])


def group_position(block: Triple, cluster: Triple | None) -> str:
    """`(x,y,z)` is blockIdx; with clusters, `(cx,cy,cz)/(x,y,z)` is a cluster and a place inside it."""
    if cluster is None:
        return parenthesised(block)
    outer, inner = zip(*map(divmod, block, cluster), strict=True)
    return f"{parenthesised(outer)}/{parenthesised(inner)}"


def dispatch_position(wave: Wave) -> str:
    """`$_dispatch_pos`: `(2,1,3)/1`."""
    return f"{group_position(wave.block, wave.dispatch.launch.cluster)}/{wave.index}"


def dispatch_path(dispatch: Dispatch) -> str:
    """`A:Q:D`."""
    return f"{AGENT}:{dispatch.launch.queue}:{dispatch.id}"


def wave_target_id(wave: Wave) -> str:
    return f"AMDGPU Wave {dispatch_path(wave.dispatch)}:{wave.id} {dispatch_position(wave)}"


def lane_target_id(wave: Wave, lane: int) -> str:
    group = group_position(wave.block, wave.dispatch.launch.cluster)
    item = bracketed(wave.thread_idx(lane))
    return f"AMDGPU Lane {dispatch_path(wave.dispatch)}:{wave.id}/{lane} {group}{item}"
