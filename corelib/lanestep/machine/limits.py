"""Judges a launch as the vendor's runtime would, and explains a refusal."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import prod

from lanestep.machine.coordinates import Triple, parenthesised
from lanestep.machine.occupancy import (
    Resource,
    Usage,
    available_dynamic_lds,
    largest_workgroup,
    occupancy,
)
from lanestep.machine.occupancy_report import limit_names
from lanestep.machine.profiles import Profile

MOST_AMD_WORK_ITEMS = 2**32 - 1
MOST_WORKGROUPS = 2**63 - 1


class ErrorCode(Enum):
    """Named as after hipError or cudaError."""

    InvalidValue = auto()
    InvalidConfiguration = auto()
    LaunchOutOfResources = auto()
    LaunchFailure = auto()
    CooperativeLaunchTooLarge = auto()
    NotSupported = auto()
    InvalidClusterSize = auto()


@dataclass(frozen=True)
class Request:
    """A launch, with the attributes of its kernel. Grids and clusters count workgroups."""

    grid: Triple
    block: Triple
    dynamic_lds: int = 0
    cluster: Triple | None = None  # the launch attribute
    cooperative: bool = False
    module_api: bool = False  # hipModuleLaunchKernel and its kin, whose error codes differ
    launch_bound: int | None = None  # the kernel's __launch_bounds__
    kernel_cluster: Triple | None = None  # the kernel's __cluster_dims__
    max_dynamic_lds: int | None = None  # the MaxDynamicSharedMemorySize attribute, once set
    large_clusters: bool = False  # the NonPortableClusterSizeAllowed attribute

    @property
    def threads(self) -> int:
        return prod(self.block)

    @property
    def cluster_shape(self) -> Triple | None:
        return self.cluster or self.kernel_cluster


@dataclass(frozen=True)
class Refusal:
    """Why a launch cannot run. No such error is sticky: the device stays usable."""

    error: ErrorCode
    reason: str  # the request and the limit
    advice: str  # the largest that would fit

    def __str__(self) -> str:
        return f"{self.reason}. {self.advice}."


def judge(profile: Profile, usage: Usage, request: Request) -> Refusal | None:
    """The first limit that the launch breaks, or None if it can run."""
    for check in (_block, _grid, _lds, _room, _cluster, _cooperative):
        for refusal in check(profile, usage, request):
            return refusal
    return None


def caution(profile: Profile, request: Request) -> str | None:
    """A note for a launch that runs here although the real runtime would refuse it."""
    groups, size = request.grid[0], request.block[0]
    if profile.vendor != "amd" or groups * size <= MOST_AMD_WORK_ITEMS:
        return None
    return (
        f"The grid has {groups * size} work-items along x. It runs here, but AMD's runtime "
        f"takes at most {MOST_AMD_WORK_ITEMS}: {MOST_AMD_WORK_ITEMS // size} workgroups of {size}."
    )


def largest_cluster(profile: Profile, usage: Usage, request: Request) -> int:
    """The most workgroups that a cluster of this launch could have; 0 without clusters."""
    fits = occupancy(profile, usage, request.threads, request.dynamic_lds).resident_workgroups
    return min(fits, profile.max_cluster if request.large_clusters else profile.portable_cluster)


def _bad_shape(profile: Profile, request: Request) -> ErrorCode:
    is_hip_launch = profile.vendor == "amd" and not request.module_api
    return ErrorCode.InvalidConfiguration if is_hip_launch else ErrorCode.InvalidValue


def _largest_that_fits(profile: Profile, usage: Usage, request: Request) -> str:
    largest = min(largest_workgroup(profile, usage), request.launch_bound or profile.max_threads)
    if largest == 0:
        return "No workgroup of this kernel fits"
    return f"The largest workgroup that fits this kernel has {largest} threads"


def _block(profile: Profile, usage: Usage, request: Request) -> Iterator[Refusal]:
    error, threads = _bad_shape(profile, request), request.threads
    if min(request.block) < 1:
        yield Refusal(
            error, f"The workgroup {parenthesised(request.block)} is empty", "Each axis must be at least 1"
        )
    if threads > profile.max_threads:
        reason = (
            f"A workgroup of {threads} threads is over the limit of {profile.max_threads} on {profile.name}"
        )
        if threads <= profile.threads_per_unit:
            reason += (
                f": one {profile.unit_name} holds {profile.threads_per_unit} threads, "
                "but only as several workgroups"
            )
        yield Refusal(error, reason, _largest_that_fits(profile, usage, request))
    for axis, size, most in zip("xyz", request.block, profile.max_block, strict=True):
        if size > most:
            yield Refusal(
                error,
                f"The workgroup {parenthesised(request.block)} has {size} threads along {axis}, "
                f"over the limit of {most} on {profile.name}",
                f"The largest sizes along x, y and z are {parenthesised(profile.max_block)}",
            )
    if request.launch_bound and threads > request.launch_bound:
        yield Refusal(
            ErrorCode.LaunchFailure if profile.vendor == "amd" else ErrorCode.InvalidValue,
            f"A workgroup of {threads} threads is over the limit of {request.launch_bound} "
            "in the kernel's __launch_bounds__",
            _largest_that_fits(profile, usage, request),
        )


def _grid(profile: Profile, usage: Usage, request: Request) -> Iterator[Refusal]:
    error = _bad_shape(profile, request)
    if min(request.grid) < 1:
        yield Refusal(
            error, f"The grid {parenthesised(request.grid)} is empty", "Each axis must be at least 1"
        )
    largest = profile.max_grid
    if profile.vendor == "amd":
        # The runtime ignores the y and z that its properties report, and counts work-items instead.
        _, height, depth = request.block
        largest = (largest[0], MOST_AMD_WORK_ITEMS // height, MOST_AMD_WORK_ITEMS // depth)
    for axis, size, most in zip("xyz", request.grid, largest, strict=True):
        if size > most:
            yield Refusal(
                error,
                f"The grid has {size} workgroups along {axis}, over the limit of {most} on {profile.name}",
                f"The largest sizes along x, y and z are {parenthesised(largest)}",
            )
    if prod(request.grid) > MOST_WORKGROUPS:
        yield Refusal(
            error,
            f"The grid {parenthesised(request.grid)} has {prod(request.grid)} workgroups",
            f"At most {MOST_WORKGROUPS} can be counted",
        )


def _lds(profile: Profile, usage: Usage, request: Request) -> Iterator[Refusal]:
    static, dynamic = usage.lds_bytes, request.dynamic_lds
    most = min(static + available_dynamic_lds(profile, usage, 1), profile.max_lds_bytes)
    can_opt_in = profile.default_lds_bytes < most
    limit, whose = min(most, profile.default_lds_bytes), f"on {profile.name}"
    if can_opt_in and request.max_dynamic_lds is not None:
        limit = min(most, static + request.max_dynamic_lds)
        if limit < most:
            whose = "that the kernel opted in to"
    if static + dynamic <= limit:
        return
    advice = (
        f"At most {limit - static} dynamic bytes fit" if static <= limit else "Shrink the __shared__ arrays"
    )
    if can_opt_in and static < limit < most:
        advice += f", or {most - static} after raising the attribute MaxDynamicSharedMemorySize"
    yield Refusal(
        ErrorCode.InvalidValue,
        f"A workgroup asks for {static + dynamic} bytes of {Resource.LDS.label(profile)} ({static} static, "
        f"{dynamic} dynamic), over the limit of {limit} {whose}",
        advice,
    )


def _room(profile: Profile, usage: Usage, request: Request) -> Iterator[Refusal]:
    """A workgroup that is legal by itself, yet too large for an empty unit."""

    def fits(vgprs: int) -> bool:
        fit = occupancy(profile, replace(usage, vgprs=vgprs), request.threads, request.dynamic_lds)
        return fit.resident_workgroups > 0

    if fits(usage.vgprs):
        return
    fit = occupancy(profile, usage, request.threads, request.dynamic_lds)
    limit, registers = fit.limited_by[0], Resource.VGPRS.label(profile)
    cause = {
        Resource.VGPRS: f"At {usage.vgprs} {registers}",
        Resource.SGPRS: f"At {usage.sgprs} SGPRs",
    }.get(limit, f"Limited by its {limit.label(profile)},")
    advice = _largest_that_fits(profile, usage, request)
    if fewer := next(filter(fits, range(min(usage.vgprs, profile.max_vgprs), 0, -1)), 0):
        advice += f"; {request.threads} threads fit at {fewer} {registers} (__launch_bounds__ asks for that)"
    yield Refusal(
        ErrorCode.LaunchOutOfResources,
        f"{cause} one {profile.unit_name} of {profile.name} holds {largest_workgroup(profile, usage)} "
        f"threads, and the workgroup has {request.threads}",
        advice,
    )


def _cluster(profile: Profile, usage: Usage, request: Request) -> Iterator[Refusal]:
    cluster, error = request.cluster_shape, ErrorCode.InvalidClusterSize
    if cluster is None:
        return
    asked = f"The cluster {parenthesised(cluster)}"
    if min(cluster) < 1:
        yield Refusal(error, f"{asked} is empty", "Each axis must be at least 1")
    if request.kernel_cluster and cluster != request.kernel_cluster:
        yield Refusal(
            error,
            f"{asked} contradicts the kernel's __cluster_dims__{parenthesised(request.kernel_cluster)}",
            "Drop the launch attribute, or give it the same size",
        )
    if prod(cluster) == 1:
        return
    if not profile.max_cluster:
        yield Refusal(
            ErrorCode.NotSupported,
            f"{asked} cannot launch: {profile.name} has no clusters",
            "Use --device gfx1250 or --device h100",
        )
    if prod(cluster) > (largest := largest_cluster(profile, usage, request)):
        advice = f"The largest cluster that fits has {largest} workgroups"
        if (opted_in := largest_cluster(profile, usage, replace(request, large_clusters=True))) > largest:
            advice += f", or {opted_in} after setting the attribute NonPortableClusterSizeAllowed"
        yield Refusal(
            error,
            f"{asked} has {prod(cluster)} workgroups, over the limit of {largest} on {profile.name}",
            advice,
        )
    if any(groups % size for groups, size in zip(request.grid, cluster, strict=True)):
        x, y, z = (
            max(size, groups - groups % size) for groups, size in zip(request.grid, cluster, strict=True)
        )
        yield Refusal(
            error,
            f"{asked} does not divide the grid {parenthesised(request.grid)}",
            f"The grid must be whole clusters on each axis, such as {parenthesised((x, y, z))}",
        )


def _cooperative(profile: Profile, usage: Usage, request: Request) -> Iterator[Refusal]:
    if not request.cooperative:
        return
    cluster_size = prod(request.cluster_shape or (1,))
    fit = occupancy(profile, usage, request.threads, request.dynamic_lds, cluster_size)
    if prod(request.grid) > fit.resident_workgroups:
        limits = limit_names(profile, fit)
        if usage.estimated and Resource.VGPRS in fit.limited_by:
            limits += f"; {usage.vgprs} per thread is an estimate, which --vgprs overrides"
        yield Refusal(
            ErrorCode.CooperativeLaunchTooLarge,
            f"A cooperative launch needs all its {prod(request.grid)} workgroups resident at once, "
            f"and {profile.name} holds {fit.resident_workgroups} (limited by {limits})",
            f"The largest grid that fits has {fit.resident_workgroups} workgroups",
        )
