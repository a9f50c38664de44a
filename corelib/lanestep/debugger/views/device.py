"""How full the device is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lanestep.debugger.launches import LaunchRecord
from lanestep.machine.occupancy import Resource
from lanestep.machine.occupancy_report import Gauge, describe_usage, gains, gauges, limit_names

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

_GIVEN_OUT = {
    "slots": Resource.SLOTS,
    "vgprs": Resource.VGPRS,
    "sgprs": Resource.SGPRS,
    "lds": Resource.LDS,
    "barriers": Resource.BARRIERS,
    "groups": Resource.GROUPS,
}


@dataclass(frozen=True)
class OccupancyView:
    """`gauges` are for a unit that is full of `kernel`'s workgroups; the rest is as things stand.

    `history` is (clock, resident waves), oldest first. For a unit's SIMDs and waves, pick the rows of
    the threads view by its `unit` column.
    """

    kernel: str
    usage: str
    gauges: list[Gauge]
    limit: str
    gains: list[str]
    waves_per_unit: list[int]
    #: How much of each resource each unit has given out, to whichever kernels.
    in_use: dict[Resource, list[int]]
    history: list[tuple[int, int]]

    @property
    def resident_waves(self) -> int:
        return sum(self.waves_per_unit)


def waves_per_unit(session: Session) -> list[int]:
    units = session.machine.wave_table()["unit"] if session.is_live else np.zeros(0)
    counts: list[int] = np.bincount(units.astype(np.int64), minlength=session.profile.units).tolist()
    return counts


def resources_in_use(session: Session) -> dict[Resource, list[int]]:
    if not session.is_live:
        return {}
    units = session.machine.unit_table()
    return {
        resource: units[name].reshape(len(units), -1).sum(1).tolist() for name, resource in _GIVEN_OUT.items()
    }


def occupancy_view(session: Session) -> OccupancyView:
    profile, launched = session.profile, dispatch_of_interest(session)
    units, in_use = waves_per_unit(session), resources_in_use(session)
    history = [sample for sample in session.launches.samples if sample[0] < session.clock]
    history.append((session.clock, sum(units)))
    if launched is None:
        return OccupancyView("", "", [], "", [], units, in_use, history)
    launch = launched.launch
    return OccupancyView(
        launched.name,
        ", ".join(describe_usage(profile, launch.kernel.usage, launch.dynamic_shared)),
        gauges(profile, launched.fit),
        limit_names(profile, launched.fit),
        gains(
            profile, launch.kernel.usage, launched.threads, launch.dynamic_shared, launch.kernel.max_threads
        ),
        units,
        in_use,
        history,
    )


def dispatch_of_interest(session: Session) -> LaunchRecord | None:
    """The focused wave's dispatch, or else the newest."""
    launches = session.launches.launches
    if wave := session.focus.wave:
        return session.launches[wave.dispatch]
    return launches[max(launches)] if launches else None
