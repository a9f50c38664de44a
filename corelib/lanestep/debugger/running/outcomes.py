"""Turns what a run comes back with into a stop."""

import signal
from dataclasses import replace
from typing import TYPE_CHECKING

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.commands.run_settings import BREAK_ON_LAUNCH
from lanestep.debugger.ids import group_position
from lanestep.debugger.points.stoppoints import Catchpoint
from lanestep.debugger.running.waiting import waiting_stop, what_it_waits_for
from lanestep.debugger.stops import Stop, StopKind
from lanestep.findings.finding import Kind
from lanestep.findings.render import render_finding
from lanestep.findings.words import launch_shape
from lanestep.host import tables
from lanestep.host.outcomes import Crashed, Exited, FailedCall, Found, Launched, Paused, signal_name
from lanestep.machine.events import Event, EventKind, Fault
from lanestep.machine.masks import has_lane, lowest_lane
from lanestep.machine.waves import WaveState

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.waves import Wave

_SIGNALS = {
    Fault.MISALIGNED: signal.SIGBUS,
    Fault.ASSERT: signal.SIGABRT,
    Fault.TRAP: signal.SIGABRT,
    Fault.UNREACHABLE: signal.SIGILL,
}


def interpret(session: Session, outcome: object) -> Stop | None:
    match outcome:
        case Event():
            return _event_stop(session, outcome)
        case Launched():
            return _launch_stop(session, outcome.dispatch)
        case Found():
            return _finding_stop(session, outcome)
        case Paused():
            return _pause_stop(session)
        case FailedCall():
            session.host.origin = outcome.origin
            vendor, _, name = outcome.error.partition("Error")
            session.evaluator.set_number("_hiperr", tables.error(vendor, name)[0])
            what = f"{outcome.origin.call} returns {outcome.error}"
            return _caught(session, "hiperr", "", what, None)
        case Crashed():
            session.host.origin = outcome.origin
            session.control.crash_status = 128 + outcome.signal
            what = _signal_text(outcome.signal)
            return Stop(StopKind.FAULT, f"host {what}", before=f"Thread 1 received signal {what}.")
        case Exited():
            return _exit_stop(session, outcome)
    return None


def _event_stop(session: Session, event: Event) -> Stop | None:
    if event.kind is EventKind.BLOCKED:
        return waiting_stop(session, None, None, alone=False)
    if (wave := event.wave) is None:
        return None
    if event.kind is EventKind.TRAP:
        return trap_stop(session, wave)
    if event.kind is EventKind.WATCH:
        return _merged(session.breakpoints.watch_stops(event, wave))
    return _placement_stop(session, wave) if event.kind is EventKind.PLACED else None


def trap_stop(session: Session, wave: Wave, stepped_lane: int | None = None) -> Stop | None:
    """Count the hits where a wave stands. A step ignores a breakpoint that only other lanes hit."""
    stops = []
    for point, lanes in session.breakpoints.firing(wave):
        keeps_lane = stepped_lane is not None and point.yields_to_steps
        if keeps_lane and not has_lane(lanes, stepped_lane or 0):
            continue
        if stop := point.trapped(wave, lanes):
            stops.append(replace(stop, lane=stepped_lane) if keeps_lane else stop)
    return _merged(stops)


def _merged(stops: list[Stop]) -> Stop | None:
    """One stop for all that a single instruction has set off."""
    if not stops:
        return None
    lead_in = next((stop.lead_in for stop in stops if stop.lead_in), "")
    before = "\n\n".join(stop.before for stop in stops if stop.before)
    return replace(
        stops[0], before=before, lead_in=lead_in, commands=sum((stop.commands for stop in stops), ())
    )


def _caught(session: Session, event: str, kernel: str, what: str, wave: int | None) -> Stop | None:
    points = [point for point in session.breakpoints.enabled(Catchpoint) if point.catches(event, kernel)]
    stopping = [point for point in points if point.count_hit()]
    if not stopping:
        return None
    before = f"{stopping[0].title} ({what})"
    return Stop(
        StopKind.CATCHPOINT, what.partition(", ")[0], wave, before=before, commands=stopping[0].commands
    )


def _launch_stop(session: Session, dispatch: Dispatch) -> Stop | None:
    everywhere = BREAK_ON_LAUNCH.value(session) != "none"
    if not (everywhere or session.breakpoints.enabled(Catchpoint)):
        return None
    launch, launched = dispatch.launch, session.launches[dispatch]
    row = session.launches.row(dispatch)
    where = f", launched at {launched.origin}" if launched.origin else ""
    what = f"dispatch {dispatch.id} of {kernel_name(launch.kernel)}, {launch_shape(launch)}{where}"
    first = next((wave.id for wave in session.machine.waves() if wave.dispatch.id == dispatch.id), None)
    stop = _caught(session, "dispatch", kernel_name(launch.kernel), what, first)
    if stop is None and everywhere:
        stop = Stop(
            StopKind.CATCHPOINT,
            f"launch of {kernel_name(launch.kernel)}",
            first,
            before=f"[Stopped at {what}]",
        )
    return stop and replace(stop, after=row.line(row.counts))


def _placement_stop(session: Session, wave: Wave) -> Stop | None:
    launch, room = wave.dispatch.launch, wave.made_room
    unit = f"{session.profile.unit_name} {wave.unit}"
    what = f"workgroup {group_position(wave.block, launch.cluster)} placed on {unit}"
    if room and (retired := session.launches.launches.get(room.dispatch)):
        other = "" if retired.id == wave.dispatch.id else f" of dispatch {retired.id}"
        what += f", after workgroup {group_position(room.block, retired.launch.cluster)}{other} retired"
    stop = _caught(session, "workgroup", kernel_name(launch.kernel), what, wave.id)
    row = session.launches.row(wave.dispatch)
    return stop and replace(stop, after=row.line(row.counts))


def _finding_stop(session: Session, found: Found) -> Stop:
    session.control.found_bug = True
    if not found.findings:
        return _stuck_again(session, found.event)
    event, finding = found.event, found.findings[0]
    kind = StopKind.FAULT if found.fatal else StopKind.FINDING
    wave, lane = (event.wave.id, lowest_lane(event.lanes)) if event and event.wave else (None, None)
    if finding.kind in (Kind.HANG, Kind.TIMEOUT):
        kind, wave = StopKind.HANG, _wave_to_show(session)
    if finding.moment and session.find_wave(finding.moment.wave):
        wave, lane = finding.moment.wave, finding.moment.lane
    if wave is None:
        session.host.origin = found.origin
    return Stop(
        kind,
        f"{finding.kind}: {finding.message}",
        wave,
        lane,
        before=_as_signal(session, event),
        first="\n".join(render_finding(each, read=session.sources.lines) for each in found.findings),
        findings=tuple(found.findings),
    )


def _as_signal(session: Session, event: Event | None) -> str:
    """What ROCgdb would say of a fault."""
    if event is None or event.wave is None or event.fault is None:
        return ""
    number = _SIGNALS.get(event.fault, signal.SIGSEGV)
    return f"{session.threads.title(event.wave)} received signal {_signal_text(number)}."


def _stuck_again(session: Session, event: Event | None) -> Stop:
    """For a fault or hang that has been explained before."""
    if event and event.wave and event.kind is EventKind.FAULT:
        before = 'The program cannot get past this fault. "set keep-going on" passes it.'
        return Stop(StopKind.FAULT, "fault", event.wave.id, lowest_lane(event.lanes), before)
    message = "The program cannot get past this hang."
    if (wave := session.find_wave(_wave_to_show(session) or 0)) is None:
        return Stop(StopKind.HANG, "hang", before=message)
    lane = session.focus.lane_in(wave)
    return Stop(
        StopKind.HANG, "hang", wave.id, lane, "\n".join([message, *what_it_waits_for(session, wave, lane)])
    )


def _wave_to_show(session: Session) -> int | None:
    """The focused wave if it is still there, or else the first that has begun."""
    if session.focus.wave:
        return session.focus.wave_id
    table = session.machine.wave_table()
    begun = table["id"][table["state"] != WaveState.NEW]
    return int(begun[0]) if len(begun) else int(table["id"][0]) if len(table) else None


def _pause_stop(session: Session) -> Stop:
    wave = session.find_wave(_wave_to_show(session) or 0)
    if wave is None:
        return Stop(StopKind.PAUSE, "paused", before="Thread 1 received signal SIGINT, Interrupt.")
    before = f"{session.threads.title(wave)} received signal SIGINT, Interrupt."
    lane = session.focus.lane_in(wave)
    after = "\n".join([*what_it_waits_for(session, wave, lane), *session.inspector.why()])
    return Stop(StopKind.PAUSE, "paused", wave.id, lane, before, after=after)


def _signal_text(number: int) -> str:
    return f"{signal_name(number)}, {signal.strsignal(number)}"


def _exit_stop(session: Session, exited: Exited) -> Stop:
    session.control.exit_status = exited.status
    if exited.signal:
        what = _signal_text(exited.signal)
        return Stop(
            StopKind.EXITED, f"terminated by {what}", before=f"Program terminated with signal {what}."
        )
    session.evaluator.set_number("_exitcode", exited.status)
    how = f"exited with code {exited.status:02}" if exited.status else "exited normally"
    return Stop(StopKind.EXITED, how, before=f"[Inferior 1 (process {session.runner.pid}) {how}]")


def lane_ended(session: Session, wave: Wave, lane: int) -> Stop:
    first = f"[Lane {lane} of thread {session.threads.number(wave.id)} exited]"
    return Stop(StopKind.ENDED, f"lane {lane} finished", wave.id, first=first)


def wave_ended(session: Session, wave_id: int) -> Stop:
    """The focus passes to the next resident wave, or with none left, to the host."""
    ids = session.machine.wave_table()["id"]
    following = [*ids[ids > wave_id][:1].tolist(), *ids[:1].tolist(), None][0]
    number = session.threads.number(wave_id)
    return Stop(StopKind.ENDED, f"thread {number} finished", following, first=f"[Thread {number} exited]")
