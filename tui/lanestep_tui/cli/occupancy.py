"""`lanestep occupancy`: what fits on a unit, from numbers or from a source file's kernels."""

import argparse
import json
from bisect import bisect_left
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import pairwise
from math import prod

from lanestep.errors import UsageError
from lanestep.machine.limits import Request, judge
from lanestep.machine.occupancy import (
    Resource,
    Usage,
    block_sizes,
    ceil_div,
    compiler_occupancy,
    largest_workgroup,
    occupancy,
)
from lanestep.machine.occupancy_report import describe, gains
from lanestep.machine.profiles import DEFAULT_DEVICES, Profile, load_profile
from lanestep.text import printable
from lanestep.toolchain.build import Purpose
from lanestep_tui.cli.options import Parser, add_build_options, prepare, whole_number
lazy from lanestep.machine.machine import Machine
lazy from lanestep_tui.drawing.charts import area_chart

DEFAULT_BLOCK = 256
PLOT_COLUMNS, PLOT_ROWS = 64, 4


@dataclass(frozen=True)
class Subject:
    """A kernel, or the bare numbers given, at one workgroup size."""

    name: str | None
    usage: Usage
    threads: int
    dynamic_lds: int
    launch_bound: int | None = None
    cluster_size: int = 1


def main(argv: list[str]) -> int:
    options = _parser().parse(argv)
    profile, subjects = _from_files(options) if options.files else _from_numbers(options)
    if options.json:
        reports = [_as_json(profile, subject) for subject in subjects]
        print(json.dumps(reports[0] | ({"kernels": reports} if options.files else {}), indent=2))
        return 0
    print(f"{profile.name}: {profile.title}, {profile.target}, {profile.wave_size} lanes per wave")
    for subject in subjects:
        print("", *_as_text(profile, subject), sep="\n")
        if not options.no_plots:
            print(*_plots(profile, subject), sep="\n")
    return 0


def _parser() -> Parser:
    parser = Parser(
        "occupancy", "Says what fits on a compute unit, what limits it and what would gain a step."
    )
    add_build_options(parser, files_required=False)
    parser.add_argument(
        "--block",
        type=whole_number(1),
        metavar="N",
        help=f"threads per workgroup (default for a file: the kernel's launch bound, or {DEFAULT_BLOCK})",
    )
    parser.add_argument("--sgprs", type=whole_number(0), metavar="N", help="scalar registers per wave")
    parser.add_argument(
        "--lds",
        type=whole_number(0),
        default=0,
        metavar="BYTES",
        help="LDS per workgroup, beyond a kernel's own",
    )
    parser.add_argument("--kernel", default="", metavar="TEXT", help="only kernels with TEXT in their name")
    parser.add_argument("--no-plots", action="store_true", help="leave out the plots")
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _from_numbers(options: argparse.Namespace) -> tuple[Profile, list[Subject]]:
    profile = load_profile(options.device or DEFAULT_DEVICES["hip"])
    if options.block is None:
        raise UsageError("give a source file, or numbers such as --block 256 --vgprs 32")
    usage = Usage(vgprs=options.vgprs or 0, sgprs=options.sgprs or 0)
    return profile, [Subject(None, usage, options.block, options.lds)]


def _from_files(options: argparse.Namespace) -> tuple[Profile, list[Subject]]:
    profile, build = prepare(options, Purpose.RUN, host=False)
    kernels = Machine(profile, build, optimised=True, vgprs=options.vgprs).image.kernels()
    if not kernels:
        raise UsageError("the program has no kernels (a template has none until it is used)")
    subjects = []
    for kernel in kernels:
        if options.kernel in kernel.name:
            bound = kernel.max_threads if kernel.max_threads < profile.max_threads else None
            usage = kernel.usage if options.sgprs is None else replace(kernel.usage, sgprs=options.sgprs)
            threads = options.block or bound or min(DEFAULT_BLOCK, profile.max_threads)
            subjects.append(
                Subject(kernel.name, usage, threads, options.lds, bound, prod(kernel.cluster_dims or ()))
            )
    if not subjects:
        names = ", ".join(kernel.name for kernel in kernels)
        raise UsageError(f"no kernel has {options.kernel!r} in its name; there are {names}")
    return profile, subjects


def _refusal(profile: Profile, subject: Subject) -> str | None:
    """Why no launch of this workgroup could run, even one that opts in to more shared memory."""
    request = Request(
        grid=(1, 1, 1),
        block=(subject.threads, 1, 1),
        dynamic_lds=subject.dynamic_lds,
        launch_bound=subject.launch_bound,
        max_dynamic_lds=profile.max_lds_bytes,
    )
    refusal = judge(profile, subject.usage, request)
    return str(refusal) if refusal else None


def _as_json(profile: Profile, subject: Subject) -> dict[str, object]:
    usage, threads, lds = subject.usage, subject.threads, subject.dynamic_lds
    fit = occupancy(profile, usage, threads, lds, subject.cluster_size)
    whole = replace(usage, lds_bytes=usage.lds_bytes + lds)
    return {
        "device": profile.name,
        "kernel": subject.name,
        "block": threads,
        **asdict(whole),
        "workgroups_per_unit": fit.workgroups_per_unit,
        "waves_per_unit": fit.waves_per_unit,
        "waves_per_simd": fit.waves_per_simd,
        "resident_workgroups": fit.resident_workgroups,
        "resident_waves": fit.resident_waves,
        "occupancy": fit.fraction,
        "limited_by": fit.limited_by,
        "largest_workgroup": min(
            largest_workgroup(profile, usage, lds), subject.launch_bound or profile.max_threads
        ),
        "compiler_occupancy": compiler_occupancy(profile, whole, threads)
        if profile.vendor == "amd"
        else None,
        "gains": gains(profile, usage, threads, lds, subject.launch_bound),
        "refused": _refusal(profile, subject),
    }


def _as_text(profile: Profile, subject: Subject) -> list[str]:
    lines = [] if subject.name is None else [f"Kernel:     {printable(subject.name)}"]
    lines += describe(
        profile,
        subject.usage,
        subject.threads,
        subject.dynamic_lds,
        subject.cluster_size,
        subject.launch_bound,
    )
    if refusal := _refusal(profile, subject):
        lines += ["", f"A launch would be refused. {refusal}"]
    return lines


def _plots(profile: Profile, subject: Subject) -> list[str]:
    """Waves per unit as one quantity varies and the others stay."""
    usage = replace(subject.usage, lds_bytes=subject.usage.lds_bytes + subject.dynamic_lds)
    threads, plot = subject.threads, partial(_plot, profile)
    sizes = block_sizes(profile, profile.max_threads)
    vgprs, lds = _samples(profile.max_vgprs), _samples(profile.max_lds_bytes)
    return [
        *plot("threads per workgroup", threads, {size: (usage, size) for size in sizes}),
        *plot(
            Resource.VGPRS.label(profile),
            usage.vgprs,
            {count: (replace(usage, vgprs=count, estimated=False), threads) for count in vgprs},
        ),
        *plot(
            f"bytes of {Resource.LDS.label(profile)}",
            usage.lds_bytes,
            {size: (replace(usage, lds_bytes=size), threads) for size in lds},
        ),
    ]


def _samples(most: int) -> list[int]:
    return [ceil_div(most * column, PLOT_COLUMNS) for column in range(1, PLOT_COLUMNS + 1)]


def _plot(profile: Profile, quantity: str, current: int, cases: dict[int, tuple[Usage, int]]) -> list[str]:
    wide = PLOT_COLUMNS // len(cases)
    amounts = [amount for amount in cases for _ in range(wide)]
    waves = [occupancy(profile, *cases[amount]).waves_per_unit for amount in amounts]
    chart = area_chart([count for count in waves for _ in range(2)], profile.waves_per_unit, PLOT_ROWS, "")
    lines = ["", f"Waves per {profile.unit_name} against {quantity} (▲ {current})"]
    for row, (bars,) in enumerate(chart):
        lines.append(f"{profile.waves_per_unit * (PLOT_ROWS - row) / PLOT_ROWS:5g} ┤{bars.text}".rstrip())
    here = bisect_left(amounts, current)
    marked = here + wide // 2 if here < len(amounts) else len(amounts)
    axis = "".join("▲" if column == marked else "─" for column in range(len(amounts) + 1))
    quarters = [len(amounts) * quarter // 4 for quarter in range(5)]
    ticks = "".join(str(amounts[end - 1]).rjust(end - start) for start, end in pairwise(quarters))
    return [*lines, f"    0 └{axis}", " " * 7 + ticks]
