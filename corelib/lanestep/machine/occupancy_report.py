"""Occupancy in words: how full each resource is, what limits, and what would gain a step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lanestep.machine.occupancy import (
    NO_LIMIT,
    Occupancy,
    Resource,
    Usage,
    available_dynamic_lds,
    block_sizes,
    occupancy,
)
from lanestep.machine.profiles import Profile
from lanestep.wording import counted_plainly

GAUGE_WIDTH = 20


@dataclass(frozen=True)
class Gauge:
    """One resource of a full unit, or of the full device for the device-wide caps."""

    resource: Resource
    label: str
    used: int
    total: int
    limiting: bool


def limit_names(profile: Profile, fit: Occupancy) -> str:
    """Such as "VGPRs and LDS"."""
    *others, last = (resource.label(profile) for resource in fit.limited_by)
    return f"{', '.join(others)} and {last}" if others else last


def gauges(profile: Profile, fit: Occupancy) -> list[Gauge]:
    """A gauge for each resource that can limit on this device."""
    has, needs = fit.capacity, fit.demand
    groups, waves = fit.workgroups_per_unit, fit.waves_per_unit
    amounts = {
        Resource.SLOTS: (waves, has.simds * has.slots),
        Resource.VGPRS: (waves * needs.vgprs, has.simds * has.vgprs),
        Resource.SGPRS: (waves * needs.sgprs, has.simds * has.sgprs),
        Resource.LDS: (groups * needs.lds, has.lds),
        Resource.BARRIERS: (groups * needs.barriers, has.barriers),
        Resource.GROUPS: (groups, has.groups),
        Resource.DEVICE_WAVES: (fit.resident_waves, has.device_waves),
    }
    if Resource.SCRATCH_WAVES in fit.limited_by:
        amounts[Resource.SCRATCH_WAVES] = (fit.resident_waves, has.scratch_waves)
    return [
        Gauge(resource, resource.label(profile), used, total, resource in fit.limited_by)
        for resource, (used, total) in amounts.items()
        if total < NO_LIMIT
    ]


def gains(
    profile: Profile, usage: Usage, threads: int, dynamic_lds: int = 0, launch_bound: int | None = None
) -> list[str]:
    """The smallest changes that would put more waves on a unit: "at 32 VGPRs: 8 waves per SIMD"."""
    usage = replace(usage, lds_bytes=usage.lds_bytes + dynamic_lds)
    fit = occupancy(profile, usage, threads)
    found = []

    def offer(changes: list[str], better: Occupancy) -> None:
        if not changes or better.waves_per_unit <= fit.waves_per_unit:
            return
        text = f"at {' and '.join(changes)}: {counted_plainly(better.waves_per_simd, 'wave')} per SIMD"
        text += f" ({better.waves_per_unit} per {profile.unit_name})"
        if better.resident_waves <= fit.resident_waves:
            text += f", but the {limit_names(profile, better)} keeps the device at {better.resident_waves}"
        found.append(text)

    changes, lighter = _room_for(profile, usage, threads, fit.workgroups_per_unit + 1)
    offer(changes, occupancy(profile, lighter, threads))
    size = max(
        block_sizes(profile, launch_bound or profile.max_threads),
        key=lambda size: (occupancy(profile, usage, size).waves_per_unit, -abs(size - threads)),
    )
    offer([f"{size} threads per workgroup"], occupancy(profile, usage, size))
    return found


def _room_for(profile: Profile, usage: Usage, threads: int, workgroups: int) -> tuple[list[str], Usage]:
    """Lowers each resource that stands in the way of that many workgroups, since all in a tie must give."""

    def most(amounts: Sequence[int], alone: Callable[[int], Usage]) -> int:
        fitting = (
            n for n in amounts if occupancy(profile, alone(n), threads).workgroups_per_unit >= workgroups
        )
        return next(fitting, 0)

    lighter = replace(
        usage,
        vgprs=most(range(min(usage.vgprs, profile.max_vgprs), 0, -1), lambda n: Usage(vgprs=n)),
        sgprs=most(range(min(usage.sgprs, profile.sgprs or 1), 0, -1), lambda n: Usage(sgprs=n)),
        lds_bytes=min(usage.lds_bytes, available_dynamic_lds(profile, Usage(), workgroups)),
    )
    changes = []
    if lighter.vgprs < usage.vgprs:
        changes.append(f"{lighter.vgprs} {Resource.VGPRS.label(profile)}")
    if profile.sgprs and lighter.sgprs < usage.sgprs:
        changes.append(f"{lighter.sgprs} SGPRs")
    if lighter.lds_bytes < usage.lds_bytes:
        changes.append(f"{lighter.lds_bytes} bytes of {Resource.LDS.label(profile)}")
    return changes, lighter


def describe_usage(profile: Profile, usage: Usage, dynamic_lds: int = 0) -> list[str]:
    """The resources that a kernel takes, as phrases; those it does not take are left out."""
    lds = usage.lds_bytes + dynamic_lds
    phrases = [
        (usage.vgprs, f"{usage.vgprs} {Resource.VGPRS.label(profile)}" + " (estimated)" * usage.estimated),
        (usage.sgprs and profile.vendor == "amd", f"{usage.sgprs} SGPRs"),
        (lds, f"{lds} bytes of {Resource.LDS.label(profile)}"),
        (usage.scratch_bytes, f"{usage.scratch_bytes} bytes of scratch per thread"),
    ]
    return [phrase for amount, phrase in phrases if amount]


def describe(
    profile: Profile,
    usage: Usage,
    threads: int,
    dynamic_lds: int = 0,
    cluster_size: int = 1,
    launch_bound: int | None = None,
) -> list[str]:
    """The lines of `lanestep occupancy` and `info occupancy` for one kernel."""
    fit = occupancy(profile, usage, threads, dynamic_lds, cluster_size)
    size = f"{counted_plainly(threads, 'thread')} ({counted_plainly(fit.demand.waves, 'wave')})"
    lines = ["Workgroup:  " + ", ".join([size, *describe_usage(profile, usage, dynamic_lds)])]
    if fit.workgroups_per_unit:
        unit = (
            f"{counted_plainly(fit.workgroups_per_unit, 'workgroup')}, {fit.waves_per_unit} of "
            f"{profile.waves_per_unit} waves ({fit.fraction:.0%}), {fit.waves_per_simd} per SIMD"
        )
        groups = counted_plainly(fit.resident_workgroups, "workgroup")
        device = f"{groups}, {counted_plainly(fit.resident_waves, 'wave')}"
        lines += [
            f"Per {profile.unit_name}: ".ljust(12) + unit,
            f"Device:     {device} resident on {counted_plainly(profile.units, profile.unit_name)}",
            f"Limited by: {limit_names(profile, fit)}",
            "",
            *_gauge_lines(gauges(profile, fit)),
        ]
    else:
        lines.append(f"Limited by: {limit_names(profile, fit)}, so that not one workgroup fits")
    if steps := gains(profile, usage, threads, dynamic_lds, launch_bound):
        lines += ["", "To gain a step:", *(f"  {step}" for step in steps)]
    return lines


def _gauge_lines(all_gauges: list[Gauge]) -> list[str]:
    width = max(len(gauge.label) for gauge in all_gauges)
    lines = []
    for gauge in all_gauges:
        bar = ("█" * (GAUGE_WIDTH * gauge.used // gauge.total)).ljust(GAUGE_WIDTH, "░")
        mark = "  ◀ limit" * gauge.limiting
        lines.append(f"  {gauge.label:{width}} {bar} {gauge.used}/{gauge.total}{mark}")
    return lines
