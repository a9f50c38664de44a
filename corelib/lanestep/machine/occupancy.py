"""The admission rule: what a workgroup needs, what a unit has, and so how many are resident."""

from dataclasses import dataclass, replace
from enum import StrEnum

from lanestep.ir.types import align_up
from lanestep.machine.profiles import Profile

NO_LIMIT = 2**30
WAVES_PER_ENGINE = 512


class Resource(StrEnum):
    """Something that can keep a workgroup waiting. The last two are device-wide."""

    SLOTS = "wave slots"
    VGPRS = "VGPRs"
    SGPRS = "SGPRs"
    LDS = "LDS"
    BARRIERS = "barriers"
    GROUPS = "workgroup slots"
    DEVICE_WAVES = "shader engine cap"
    SCRATCH_WAVES = "scratch cap"

    def label(self, profile: Profile) -> str:
        """The name in the vendor's own words."""
        return _NVIDIA_WORDS.get(self, self.value) if profile.vendor == "nvidia" else self.value


_NVIDIA_WORDS = {Resource.VGPRS: "registers", Resource.LDS: "shared memory"}


@dataclass(frozen=True)
class Usage:
    """What a kernel needs: registers per wave, static LDS per workgroup, scratch per work-item."""

    vgprs: int = 0
    sgprs: int = 0
    lds_bytes: int = 0
    scratch_bytes: int = 0
    estimated: bool = False


@dataclass(frozen=True)
class Capacity:
    """slots, vgprs and sgprs are per SIMD; lds, barriers and groups per unit; the rest device-wide."""

    units: int
    simds: int
    slots: int
    vgprs: int
    sgprs: int
    lds: int
    barriers: int
    groups: int
    device_waves: int
    scratch_waves: int


@dataclass(frozen=True)
class Demand:
    """What one workgroup takes, after rounding. vgprs and sgprs are per wave."""

    waves: int
    vgprs: int
    sgprs: int
    lds: int
    barriers: int
    scratch: bool


@dataclass(frozen=True)
class Occupancy:
    """How a device fills with the workgroups of one launch that has enough of them."""

    capacity: Capacity
    demand: Demand
    workgroups_per_unit: int  # 0: a workgroup can never start
    resident_workgroups: int  # on the whole device, after the device-wide caps, in whole clusters
    limited_by: tuple[Resource, ...]  # ties are common, so there may be several

    @property
    def waves_per_unit(self) -> int:
        return self.workgroups_per_unit * self.demand.waves

    @property
    def waves_per_simd(self) -> int:
        """On the fullest SIMD."""
        return ceil_div(self.waves_per_unit, self.capacity.simds)

    @property
    def resident_waves(self) -> int:
        return self.resident_workgroups * self.demand.waves

    @property
    def fraction(self) -> float:
        """The share of a unit's wave slots in use."""
        return self.waves_per_unit / (self.capacity.simds * self.capacity.slots)

    @property
    def active_workgroups_per_unit(self) -> int:
        """The runtime's occupancy answer: this many on every unit are resident together."""
        return self.resident_workgroups // self.capacity.units


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def capacity(profile: Profile) -> Capacity:
    scratch_units = align_up(profile.units, profile.engines or 1)
    return Capacity(
        units=profile.units,
        simds=profile.simds,
        slots=profile.slots,
        vgprs=profile.vgprs,
        sgprs=profile.sgprs or NO_LIMIT,
        lds=profile.lds_bytes,
        barriers=profile.barriers or NO_LIMIT,
        groups=profile.groups or NO_LIMIT,
        device_waves=profile.engines * WAVES_PER_ENGINE or NO_LIMIT,
        scratch_waves=profile.scratch_waves * scratch_units or NO_LIMIT,
    )


def demand(profile: Profile, usage: Usage, threads: int, dynamic_lds: int = 0) -> Demand:
    waves = ceil_div(threads, profile.wave_size)
    vgprs = usage.vgprs
    if usage.estimated:
        # A guess must never be the reason why a workgroup cannot start.
        share = profile.vgprs // ceil_div(waves, profile.simds)
        vgprs = min(vgprs, profile.max_vgprs, share - share % profile.vgpr_granule)
    return Demand(
        waves=waves,
        vgprs=align_up(vgprs, profile.vgpr_granule),
        sgprs=align_up(usage.sgprs, profile.sgpr_granule) if profile.sgprs else 0,
        lds=align_up(usage.lds_bytes + dynamic_lds + profile.reserved_lds_bytes, profile.lds_granule),
        barriers=int(waves > 1 and profile.barriers > 0),
        scratch=usage.scratch_bytes > 0,
    )


def occupancy(
    profile: Profile, usage: Usage, threads: int, dynamic_lds: int = 0, cluster_size: int = 1
) -> Occupancy:
    """What fits, for workgroups of `threads` (at least 1) work-items. A count of 0 does not limit."""
    has, needs = capacity(profile), demand(profile, usage, threads, dynamic_lds)
    allowed = {Resource.SLOTS: has.simds * has.slots // needs.waves}
    if needs.vgprs:
        allowed[Resource.VGPRS] = has.simds * (has.vgprs // needs.vgprs) // needs.waves
    if needs.sgprs:
        allowed[Resource.SGPRS] = has.simds * (has.sgprs // needs.sgprs) // needs.waves
    if needs.lds:
        allowed[Resource.LDS] = has.lds // needs.lds
    if needs.barriers:
        allowed[Resource.BARRIERS] = has.barriers
    if profile.groups:
        allowed[Resource.GROUPS] = has.groups
    allowed |= dict.fromkeys(_past_ceilings(profile, usage, threads, dynamic_lds), 0)

    device_wide = {resource: groups * has.units for resource, groups in allowed.items()}
    device_wide[Resource.DEVICE_WAVES] = has.device_waves // needs.waves
    if needs.scratch:
        device_wide[Resource.SCRATCH_WAVES] = has.scratch_waves // needs.waves
    resident = min(device_wide.values())
    return Occupancy(
        capacity=has,
        demand=needs,
        workgroups_per_unit=min(allowed.values()),
        resident_workgroups=resident - resident % cluster_size,
        limited_by=tuple(resource for resource, groups in device_wide.items() if groups == resident),
    )


def _past_ceilings(profile: Profile, usage: Usage, threads: int, dynamic_lds: int) -> list[Resource]:
    """The resources of which one wave or workgroup asks more than it may have, even on an empty unit."""
    past = {
        Resource.SLOTS: threads > profile.max_threads,
        Resource.VGPRS: usage.vgprs > profile.max_vgprs and not usage.estimated,
        Resource.LDS: usage.lds_bytes + dynamic_lds > profile.max_lds_bytes,
    }
    return [resource for resource, is_past in past.items() if is_past]


def compiler_occupancy(profile: Profile, usage: Usage, threads: int) -> int:
    """The "Occupancy" that LLVM prints for an AMD kernel: waves on the fullest SIMD.

    It applies registers after it has counted workgroups and rounds neither LDS nor SGPRs, so it can
    exceed what is really resident.
    """
    unrounded = replace(profile, lds_granule=1)
    waves = [occupancy(unrounded, Usage(lds_bytes=usage.lds_bytes), threads).waves_per_simd]
    if usage.vgprs:
        waves.append(profile.vgprs // align_up(usage.vgprs, profile.vgpr_granule))
    if usage.sgprs and profile.sgprs:
        waves.append(profile.sgprs // usage.sgprs)
    return min(waves)


def largest_workgroup(profile: Profile, usage: Usage, dynamic_lds: int = 0) -> int:
    """The most work-items that one workgroup of this kernel can have; 0 if no size fits."""
    sizes = block_sizes(profile, profile.max_threads)
    fitting = (size for size in sizes if occupancy(profile, usage, size, dynamic_lds).workgroups_per_unit)
    return max(fitting, default=0)


def block_sizes(profile: Profile, most: int) -> list[int]:
    """Workgroup sizes up to `most`, one for each number of waves."""
    most = min(most, profile.max_threads)
    return [*range(profile.wave_size, most, profile.wave_size), most]


def best_block_size(profile: Profile, usage: Usage, dynamic_lds: int, most: int) -> tuple[int, int]:
    """The largest workgroup size that keeps most work-items resident, and the grid that fills the device."""

    def grid(size: int) -> int:
        return occupancy(profile, usage, size, dynamic_lds).active_workgroups_per_unit * profile.units

    size = max(block_sizes(profile, most), key=lambda size: (size * grid(size), size))
    return (size, grid(size)) if grid(size) else (0, 0)


def available_dynamic_lds(profile: Profile, usage: Usage, workgroups: int) -> int:
    """The most dynamic LDS that each workgroup can take with `workgroups` of them on a unit."""
    share = profile.lds_bytes // workgroups
    share -= share % profile.lds_granule + profile.reserved_lds_bytes
    return max(0, min(share, profile.max_lds_bytes) - usage.lds_bytes)
