"""Says what a wave or a lane waits for."""

from typing import TYPE_CHECKING

from lanestep.debugger.stops import Stop, StopKind
from lanestep.machine.coordinates import Triple
from lanestep.machine.masks import has_lane, lanes_text
from lanestep.machine.waves import WaveState

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave

_MOST_LISTED = 8


def threads_text(session: Session, waves: list[Wave]) -> str:
    return session.threads.listed([wave.id for wave in waves])


def waiting_stop(session: Session, wave: Wave | None, lane: int | None, alone: bool) -> Stop:
    """`wave` is the one that was to move, if any; `alone` if scheduler-locking kept the rest still."""
    waves = session.machine.waves()
    held = [other for other in waves if other.held]
    if wave is None:
        stuck = [other for other in waves if not other.held]
        wave = next((other for other in stuck if other.id == session.focus.wave_id), (stuck or held)[0])
    lines = what_it_waits_for(session, wave, lane) or [f"{session.threads.title(wave)} cannot move."]
    if alone and not wave.held:
        lines.append('No other wave may run: "set scheduler-locking off" lets them.')
    elif held:
        lines.append(
            f'Held: {threads_text(session, held)}. "release all" lets {"them" if held[1:] else "it"} run.'
        )
    summary = (
        "held" if wave.held else "waiting at a barrier" if wave.state is WaveState.BARRIER else "waiting"
    )
    return Stop(StopKind.WAITING, summary, wave.id, lane, before="\n".join(lines))


def what_it_waits_for(session: Session, wave: Wave, lane: int | None) -> list[str]:
    """Nothing, if the wave can run and `lane` is active."""
    lines = _wave_lines(session, wave)
    if lane is not None and has_lane(wave.live & ~wave.exec, lane):
        where = session.code_of(wave).places[wave.pc]
        lines.insert(0, f"Lane {lane} is masked off, and waits for {lanes_text(wave.exec)} at {where}.")
    return lines


def _wave_lines(session: Session, wave: Wave) -> list[str]:
    who, where = session.threads.title(wave), session.code_of(wave).places[wave.pc]
    if wave.state is WaveState.BARRIER:
        return _barrier_lines(session, wave, f"{who} waits at the barrier at {where}")
    if wave.held:
        return [f"{who} is held."]
    if wave.state is WaveState.SPINNING and wave.polled:
        address, value, pc, _ = wave.polled
        target, where = session.evaluator.describe_address(address, wave), session.code_of(wave).places[pc]
        return [f"{who} waits at {where} for another wave to change {target}, which holds {value}."]
    return []


def _barrier_lines(session: Session, wave: Wave, opening: str) -> list[str]:
    launch = wave.dispatch.launch
    late = [
        other
        for other in session.machine.waves()
        if other.dispatch.id == wave.dispatch.id and other.state is not WaveState.BARRIER
    ]
    # A barrier reaches as far as the nearest wave that has yet to arrive.
    for name, size in ("workgroup", (1, 1, 1)), ("cluster", launch.cluster), ("grid", launch.grid):
        if size and (awaited := [other for other in late if _same_part(wave, other, size)]):
            lines = [f"{opening} for {threads_text(session, awaited)} of its {name}:"]
            for other in awaited[:_MOST_LISTED]:
                place = session.code_of(other).places[other.pc]
                lines.append(
                    f"  thread {session.threads.number(other.id)} is {'held ' * other.held}at {place}"
                )
            return lines
    return [f"{opening}."]


def _same_part(one: Wave, other: Wave, size: Triple) -> bool:
    return all(a // part == b // part for a, b, part in zip(one.block, other.block, size, strict=True))
