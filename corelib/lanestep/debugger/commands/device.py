"""What is on the device: the agent, its queues, dispatches and workgroups, and how full it is."""

from collections.abc import Iterable, Sequence
from operator import mul
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import parse_ids, search_pattern, take_flags
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.commands.tables import Row, table
from lanestep.debugger.ids import AGENT, group_position
from lanestep.debugger.views.device import dispatch_of_interest
from lanestep.machine.coordinates import bracketed
from lanestep.machine.masks import ranges_text
from lanestep.machine.occupancy_report import describe
from lanestep.machine.waves import by_workgroup
from lanestep.wording import counted_plainly

if TYPE_CHECKING:
    from lanestep.debugger.launches import LaunchRecord
    from lanestep.debugger.session import Session

#: The bytes of a real runtime's ring of packets. Ours holds any number.
_QUEUE_BYTES = 65536


def _show(session: Session, things: str, ids: str, headers: Sequence[str], rows: Iterable[Row]) -> None:
    """A table of the rows whose first cell is in the id list."""
    wanted = parse_ids(ids)
    chosen = [row for row in rows if int(str(row[1][0])) in wanted] if session.is_live else []
    nothing = f"No active {things} match '{ids}'." if ids else f"No {things} are currently active."
    session.console.say(table(headers, chosen) if chosen else nothing)


@command("info agents", group="Device", usage="[IDS]")
def info_agents(session: Session, text: str) -> None:
    """Show the simulated GPU. Cores counts its SIMDs, and Threads the waves that it has slots for."""
    gpu = session.profile
    cells = (AGENT, "A", f"AMDGPU Agent (GPUID {AGENT})", gpu.target, gpu.title)
    row = (*cells, gpu.units * gpu.simds, gpu.units * gpu.waves_per_unit, "simulated")
    headers = ("Id", "State", "Target Id", "Architecture", "Device Name", "Cores", "Threads", "Location")
    _show(session, "agents", text, headers, [(session.focus.wave is not None, row)])


def _queue_target_id(queue: int) -> str:
    return f"AMDGPU Queue {AGENT}:{queue} (QID {queue - 1})"


@command("info queues", group="Device", usage="[IDS]")
def info_queues(session: Session, text: str) -> None:
    """List the queues: one for each stream that has launched a kernel.
    Write counts its launches, and Read those that have finished."""
    running, wave = session.launches.running(), session.focus.wave
    rows: list[Row] = []
    for queue, written in sorted(session.launches.packets.items()):
        read = min((each.packet for each in running if each.launch.queue == queue), default=written)
        cells = (queue, _queue_target_id(queue), "HSA", read, written, _QUEUE_BYTES, "simulated")
        rows.append((wave is not None and wave.dispatch.launch.queue == queue, cells))
    headers = ("Id  ", "Target Id", "Type        ", "Read  ", "Write ", "Size    ", "Address")
    _show(session, "queues", text, headers, rows)


@command("info dispatches", group="Device", usage="[-full] [IDS]")
def info_dispatches(session: Session, text: str) -> None:
    """List the running dispatches. Grid, Cluster and Workgroup are in work-items.
    -full adds shared and private memory, the size of the arguments, and the line of the launch."""
    flags, text = take_flags(text, "full")
    wave = session.focus.wave
    rows: list[Row] = []
    for each in session.launches.running():
        launch = each.launch
        grid = bracketed(launch.extent)
        cluster = bracketed(map(mul, launch.cluster, launch.block, strict=True)) if launch.cluster else "-"
        cells = (each.id, each.target_id, grid, cluster, bracketed(launch.block), "B|Aa|Ra")
        more = _full_cells(each) if flags else ()
        rows.append(
            (wave is not None and wave.dispatch.id == each.id, (*cells, *more, each.launch.kernel.name))
        )
    extra = ("Address Spaces", "Kernel Args", "Launched At") if flags else ()
    headers = ("Id  ", "Target Id", "Grid", "Cluster", "Workgroup", "Fence", *extra, "Kernel Function")
    _show(session, "dispatches", text, headers, rows)


def _full_cells(each: LaunchRecord) -> tuple[str, str, str]:
    launch, usage = each.launch, each.launch.kernel.usage
    spaces = f"Shared({usage.lds_bytes + launch.dynamic_shared}), Private({usage.scratch_bytes})"
    return spaces, counted_plainly(len(launch.arguments), "byte"), str(each.origin or "-")


@command("queue find", group="Device", usage="REGEX")
def queue_find(session: Session, text: str) -> None:
    """Search the queues' target ids."""
    pattern = search_pattern(text)
    ids = {queue: _queue_target_id(queue) for queue in sorted(session.launches.packets)}
    found = [f"Queue {queue} has Target Id '{id}'" for queue, id in ids.items() if pattern.search(id)]
    session.console.say("\n".join(found) or f"No queues match '{text}'.")


@command("dispatch find", group="Device", usage="REGEX")
def dispatch_find(session: Session, text: str) -> None:
    """Search the running dispatches' target ids and kernel names."""
    pattern = search_pattern(text)
    found = [
        f"Dispatch {each.id} has {column} '{value}'"
        for each in session.launches.running()
        for column, value in (("Target Id", each.target_id), ("Kernel Function", each.launch.kernel.name))
        if pattern.search(value)
    ]
    session.console.say("\n".join(found) or f"No dispatches match '{text}'.")


@command("info workgroups", group="Device", usage="[DISPATCH IDS]")
def info_workgroups(session: Session, text: str) -> None:
    """List the resident workgroups with their units and waves, then count the rest."""
    ids = parse_ids(text)
    rows: list[Row] = []
    for waves in by_workgroup(session.machine.waves() if session.is_live else []):
        first = waves[0]
        if first.dispatch.id in ids:
            lines = dict.fromkeys(str(session.code_of(wave).places[wave.pc] or "?") for wave in waves)
            threads = ranges_text(session.threads.number(wave.id) for wave in waves)
            position = group_position(first.block, first.dispatch.launch.cluster)
            cells = (first.dispatch.id, position, first.unit, threads, ", ".join(lines))
            rows.append((any(wave.id == session.focus.wave_id for wave in waves), cells))
    headers = ("Dispatch", "Workgroup", session.profile.unit_name, "Threads", "At")
    session.console.say(table(headers, rows) if rows else "No workgroups are currently resident.")
    for row in session.launches.rows(latest=0):
        if row.id in ids:
            resident = counted_plainly(row.resident, "workgroup")
            counts = f"{resident} resident, {row.queued} queued, {row.finished} finished"
            session.console.say(row.line(counts))


@command("info occupancy", group="Device")
def info_occupancy(session: Session, text: str) -> None:
    """Show what fits on a unit, what limits it, and what would gain a step.
    It covers every running dispatch, or else the latest one."""
    shown = session.launches.running() or [each for each in [dispatch_of_interest(session)] if each]
    if not shown:
        raise CommandError("No kernel has been launched yet.")
    rows = {row.id: row for row in session.launches.rows()}
    for each in shown:
        launch, kernel = each.launch, each.launch.kernel
        session.console.say(rows[each.id].line(rows[each.id].counts))
        lines = describe(
            session.profile,
            kernel.usage,
            each.threads,
            launch.dynamic_shared,
            each.cluster_size,
            kernel.max_threads,
        )
        session.console.say("\n".join(lines))
