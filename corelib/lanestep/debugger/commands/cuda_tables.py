"""cuda-gdb's `info cuda` tables. A kernel's number is one less than its grid's, which is its dispatch id."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import groupby
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.commands.registry import command
from lanestep.debugger.commands.tables import Row, table
from lanestep.debugger.commands.workitems import cuda_filter, warp_number
from lanestep.debugger.ids import thread_positions
from lanestep.debugger.sources import file_label
from lanestep.machine.coordinates import flatten, parenthesised
from lanestep.machine.masks import has_lane, lanes_of, lowest_lane, mask_of
from lanestep.machine.waves import WaveState, by_workgroup

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave


def _show(session: Session, things: str, headers: Sequence[str], rows: Iterable[Row]) -> None:
    rows = list(rows)
    session.console.say(table(headers, rows) if rows else f"No CUDA {things}.")


class _Chosen(NamedTuple):
    wave: Wave
    #: cuda-gdb's number for it on its unit.
    warp: int
    lanes: int


def _chosen(session: Session, text: str, **defaults: int) -> list[_Chosen]:
    """The waves that a filter lets through, in the grid's order. `defaults` stand in for no filter."""
    at_point = re.search(r"\bbreakpoint(?:\s+(all|[0-9]{1,9})\b)?\s*", text)
    wanted = cuda_filter(session, text.replace(at_point[0], "") if at_point else text)
    if not (at_point or wanted.keys() - {"lane"} or re.search(r"\b(all|any)\b", text)):
        wanted |= {word: (number,) for word, number in defaults.items()}
    thread, lane = wanted.pop("thread", ()), wanted.pop("lane", ())
    item = "".join(f"{number}," for number in thread)
    warps: Counter[int] = Counter()
    found = []
    for wave in session.machine.waves() if session.is_live else []:
        warp, grid, lanes = warps[wave.unit], wave.dispatch.id, wave.live
        warps[wave.unit] += 1
        place = {"device": (0,), "sm": (wave.unit,), "warp": (warp,), "kernel": (grid - 1,), "grid": (grid,)}
        if any(place.get(word, wave.block)[: len(numbers)] != numbers for word, numbers in wanted.items()):
            continue
        if at_point:
            hits = (
                hit
                for point, hit in session.breakpoints.firing(wave)
                if at_point[1] in (None, "all", str(point.number))
            )
            lanes &= reduce(or_, hits, 0)
        if thread:
            lanes &= mask_of(n for n, at in enumerate(thread_positions(wave)) if f"{at},".startswith(item))
        if lane:
            lanes &= 1 << min(lane[0], session.profile.wave_size)
        found += [_Chosen(wave, warp, lanes)] * bool(lanes)
    return sorted(found, key=lambda each: (each.wave.dispatch.id, each.wave.block[::-1], each.wave.index))


def _waves(session: Session, text: str) -> list[Wave]:
    return [each.wave for each in _chosen(session, text)]


def _mask(session: Session, lanes: int) -> str:
    return f"0x{lanes:0{session.profile.wave_size // 4}x}"


def _units_mask(waves: Iterable[Wave]) -> str:
    return hex(sum(1 << unit for unit in {wave.unit for wave in waves}))


@command("info cuda devices", group="Device")
def devices(session: Session, text: str) -> None:
    """Show the simulated GPU, as cuda-gdb does."""
    gpu = session.profile
    headers = (
        "Dev",
        "Description",
        "SM Type",
        "SMs",
        "Warps/SM",
        "Lanes/Warp",
        "Max Regs/Lane",
        "Active SMs Mask",
    )
    sizes = (gpu.units, gpu.waves_per_unit, gpu.wave_size, gpu.max_vgprs)
    row = (0, gpu.title, gpu.target, *sizes, _units_mask(_waves(session, text)))
    _show(session, "devices", headers, [(session.focus.wave is not None, row)])


@command("info cuda sms", group="Device")
def sms(session: Session, text: str) -> None:
    """List the units that hold waves, with a bit for each wave."""
    focused = session.focus.wave
    units = groupby(sorted(wave.unit for wave in _waves(session, text)))
    rows = [
        (bool(focused and focused.unit == unit), (unit, f"0x{(1 << len(list(on))) - 1:016x}"))
        for unit, on in units
    ]
    _show(session, "SMs", ("SM", "Active Mask"), rows)


@command("info cuda kernels", group="Device")
def kernels(session: Session, text: str) -> None:
    """List the running kernels."""
    focused, waves = session.focus.wave, _waves(session, text)
    rows: list[Row] = []
    for each in session.launches.running():
        own = [wave for wave in waves if wave.dispatch.id == each.id]
        if text and not own:
            continue
        arguments = ""
        if own:
            lane = lowest_lane(own[0].exec)
            arguments = session.evaluator.arguments(own[0], lane, own[0].frames(lane)[-1])
        shape = parenthesised(each.launch.grid), parenthesised(each.launch.block)
        cells = (each.id - 1, "-", 0, each.id, "Active" if own else "Pending", _units_mask(own), *shape)
        rows.append(
            (
                bool(focused and focused.dispatch.id == each.id),
                (*cells, f"{kernel_name(each.launch.kernel)}({arguments})"),
            )
        )
    headers = ("Kernel", "Parent", "Dev", "Grid", "Status", "SMs Mask", "GridDim", "BlockDim", "Invocation")
    _show(session, "kernels", headers, rows)


@command("info cuda blocks", group="Device")
def blocks(session: Session, text: str) -> None:
    """List the resident blocks, with neighbours merged into ranges."""
    focused = session.focus.wave
    found = {
        (w.dispatch.id, flatten(w.block, w.dispatch.launch.grid), w.block) for w in _waves(session, text)
    }
    rows: list[Row] = []
    for (grid, _), run in groupby(enumerate(sorted(found)), lambda item: (item[1][0], item[1][1] - item[0])):
        span = [block for _, (_, _, block) in run]
        cells = (grid - 1, parenthesised(span[0]), parenthesised(span[-1]), len(span), "running")
        rows.append((bool(focused and focused.dispatch.id == grid and focused.block in span), cells))
    _show(session, "blocks", ("Kernel", "BlockIdx", "To BlockIdx", "Count", "State"), rows)


@command("info cuda clusters", group="Device")
def clusters(session: Session, text: str) -> None:
    """List the resident clusters."""
    members: dict[tuple[int, str], list[Wave]] = {}
    for waves in by_workgroup(_waves(session, text)):
        if shape := waves[0].dispatch.launch.cluster:
            position = parenthesised(at // size for at, size in zip(waves[0].block, shape, strict=True))
            members.setdefault((waves[0].dispatch.id - 1, position), []).extend(waves)
    rows = [
        (any(wave.id == session.focus.wave_id for wave in waves), (*key, len({wave.block for wave in waves})))
        for key, waves in members.items()
    ]
    _show(session, "clusters", ("Kernel", "ClusterIdx", "Blocks"), rows)


@command("info cuda barriers", group="Device")
def barriers(session: Session, text: str) -> None:
    """List the blocks that have warps waiting at a barrier."""
    rows: list[Row] = []
    for waves in by_workgroup(_waves(session, text)):
        if waiting := [wave for wave in waves if wave.state is WaveState.BARRIER]:
            first = waiting[0]
            place = session.code_of(first).places[first.pc]
            cells = (first.dispatch.id - 1, parenthesised(first.block), f"{len(waiting)}/{len(waves)}", place)
            rows.append((any(wave.id == session.focus.wave_id for wave in waves), cells))
    _show(session, "barriers", ("Kernel", "BlockIdx", "Warps Waiting", "At"), rows)


@command("info cuda warps", group="Device")
def warps(session: Session, text: str) -> None:
    """List the waves on the focused wave's unit, with their active and divergent lanes."""
    focused = session.focus.require_wave()
    chosen = sorted(_chosen(session, text, sm=focused.unit), key=lambda each: (each.wave.unit, each.warp))
    headers = ("Wp", "Active Lanes Mask", "Divergent Lanes Mask", "Active PC", "Kernel", "BlockIdx")
    for unit, on_unit in groupby(chosen, lambda each: each.wave.unit):
        rows: list[Row] = []
        for wave, warp, _ in on_unit:
            masks = _mask(session, wave.exec), _mask(session, wave.live & ~wave.exec)
            positions = map(parenthesised, (wave.block, wave.thread_idx(lowest_lane(wave.exec))))
            rows.append((wave == focused, (warp, *masks, wave.pc, wave.dispatch.id - 1, *positions)))
        session.console.say(f"Device 0 SM {unit}")
        _show(session, "warps", (*headers, "First Active ThreadIdx"), rows)
    if not chosen:
        session.console.say("No CUDA warps.")


@command("info cuda lanes", group="Device")
def lanes(session: Session, text: str) -> None:
    """List the focused wave's lanes, each with its own pc."""
    focused = session.focus.require_wave()
    chosen = _chosen(session, text, sm=focused.unit, warp=warp_number(session, focused))
    for wave, warp, mask in chosen:
        pcs, items, places, active = (
            wave.lane_pcs(),
            thread_positions(wave),
            session.code_of(wave).places,
            wave.exec,
        )
        rows: list[Row] = []
        for lane in lanes_of(mask):
            state = "active" if has_lane(active, lane) else "divergent"
            cells = (lane, state, pcs[lane], f"({items[lane]})", places[pcs[lane]] or "")
            rows.append((wave == focused and lane == session.focus.lane, cells))
        session.console.say(f"Device 0 SM {wave.unit} Warp {warp}")
        _show(session, "lanes", ("Ln", "State", "PC", "ThreadIdx", "At"), rows)
    if not chosen:
        session.console.say("No CUDA lanes.")


@command("info cuda threads", group="Device", usage="[FILTER]")
def threads(session: Session, text: str) -> None:
    """List the resident work-items, with neighbours at one pc merged into ranges.
    Every `info cuda` table takes a filter, such as `block (1,0,0) thread 3`, `sm current` or
    `breakpoint all`."""
    rows: list[Row] = []
    labels = cache(file_label)
    previous: tuple[int, int, tuple[str, str], int] | None = None
    for wave, _, mask in _chosen(session, text):
        session.control.check_interrupt()
        items, block, places = thread_positions(wave), parenthesised(wave.block), session.code_of(wave).places
        kernel, focused = (
            wave.dispatch.id - 1,
            session.focus.lane if wave.id == session.focus.wave_id else None,
        )
        for pc, together in groupby(lanes_of(mask), wave.lane_pcs().__getitem__):
            run = list(together)
            marked, first, count = focused in run, (block, f"({items[run[0]]})"), len(run)
            if previous and previous[:2] == (kernel, pc):
                first, count, marked = previous[2], previous[3] + count, rows.pop()[0] or marked
            previous = kernel, pc, first, count
            where = (labels(place.file), place.line) if (place := places[pc]) else ("n/a", 0)
            rows.append((marked, (kernel, *first, block, f"({items[run[-1]]})", count, pc, *where)))
    headers = (
        "Kernel",
        "BlockIdx",
        "ThreadIdx",
        "To BlockIdx",
        "ThreadIdx",
        "Count",
        "PC",
        "Filename",
        "Line",
    )
    _show(session, "threads", headers, rows)
