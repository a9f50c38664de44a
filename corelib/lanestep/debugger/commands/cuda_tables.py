"""cuda-gdb's `info cuda` tables. A kernel's number is one less than its grid's, which is its dispatch id."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.commands.device import workgroups
from lanestep.debugger.commands.registry import command
from lanestep.debugger.commands.workitems import warps_on
from lanestep.debugger.ids import flatten, parenthesised
from lanestep.debugger.masks import has_lane, lanes_of, lowest_lane
from lanestep.debugger.sources import file_label
from lanestep.debugger.tables import Row, table
from lanestep.machine.waves import WaveState

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave


def _show(session: Session, things: str, headers: Sequence[str], rows: Iterable[Row]) -> None:
    rows = list(rows)
    session.console.say(table(headers, rows) if rows else f"No CUDA {things}.")


def _waves(session: Session) -> list[Wave]:
    """The resident waves in the grid's order."""
    waves = session.machine.waves() if session.is_live else []
    return sorted(waves, key=lambda wave: (wave.dispatch.id, wave.block[::-1], wave.index))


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
    row = (0, gpu.title, gpu.target, *sizes, _units_mask(_waves(session)))
    _show(session, "devices", headers, [(session.focus.wave is not None, row)])


@command("info cuda sms", group="Device")
def sms(session: Session, text: str) -> None:
    """List the units that hold waves, with a bit for each wave."""
    focused = session.focus.wave
    units = groupby(sorted(wave.unit for wave in _waves(session)))
    rows = [
        (bool(focused and focused.unit == unit), (unit, f"0x{(1 << len(list(on))) - 1:016x}"))
        for unit, on in units
    ]
    _show(session, "SMs", ("SM", "Active Mask"), rows)


@command("info cuda kernels", group="Device")
def kernels(session: Session, text: str) -> None:
    """List the running kernels."""
    focused, waves = session.focus.wave, _waves(session)
    rows: list[Row] = []
    for each in session.launches.running():
        own = [wave for wave in waves if wave.dispatch.id == each.id]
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
    found = {(w.dispatch.id, flatten(w.block, w.dispatch.launch.grid), w.block) for w in _waves(session)}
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
    for waves in workgroups(session):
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
    for waves in workgroups(session):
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
    rows: list[Row] = []
    for number, wave in enumerate(warps_on(session, focused.unit)):
        masks = _mask(session, wave.exec), _mask(session, wave.live & ~wave.exec)
        first = parenthesised(wave.thread_idx(lowest_lane(wave.exec)))
        rows.append(
            (
                wave.id == focused.id,
                (number, *masks, wave.pc, wave.dispatch.id - 1, parenthesised(wave.block), first),
            )
        )
    session.console.say(f"Device 0 SM {focused.unit}")
    headers = (
        "Wp",
        "Active Lanes Mask",
        "Divergent Lanes Mask",
        "Active PC",
        "Kernel",
        "BlockIdx",
        "First Active ThreadIdx",
    )
    _show(session, "warps", headers, rows)


@command("info cuda lanes", group="Device")
def lanes(session: Session, text: str) -> None:
    """List the focused wave's lanes, each with its own pc."""
    wave = session.focus.require_wave()
    rows: list[Row] = []
    for lane in lanes_of(wave.live):
        state, pc = "active" if has_lane(wave.exec, lane) else "divergent", wave.lane_pcs()[lane]
        cells = (
            lane,
            state,
            pc,
            parenthesised(wave.thread_idx(lane)),
            session.code_of(wave).places[pc] or "",
        )
        rows.append((lane == session.focus.lane, cells))
    _show(session, "lanes", ("Ln", "State", "PC", "ThreadIdx", "At"), rows)


def _lane_runs(session: Session) -> Iterator[tuple[Wave, list[int], int]]:
    """Neighbouring lanes of one wave that share a pc, with that pc."""
    for wave in _waves(session):
        if wave.exec == wave.live:
            yield wave, list(lanes_of(wave.live)), wave.pc
        else:
            yield from (
                (wave, list(run), pc) for pc, run in groupby(lanes_of(wave.live), wave.lane_pcs().__getitem__)
            )


@command("info cuda threads", group="Device")
def threads(session: Session, text: str) -> None:
    """List the resident work-items, with neighbours at one pc merged into ranges."""
    focus = session.focus
    rows: list[Row] = []
    for (grid, pc), together in groupby(_lane_runs(session), lambda run: (run[0].dispatch.id, run[2])):
        span = [(wave, run) for wave, run, _ in together]
        ends = [(span[0][0], span[0][1][0]), (span[-1][0], span[-1][1][-1])]
        positions = [parenthesised(at) for wave, lane in ends for at in (wave.block, wave.thread_idx(lane))]
        place = session.code_of(span[0][0]).places[pc]
        where = (file_label(place.file), place.line) if place else ("n/a", 0)
        cells = (grid - 1, *positions, sum(len(run) for _, run in span), pc, *where)
        rows.append((any(wave.id == focus.wave_id and focus.lane in run for wave, run in span), cells))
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
