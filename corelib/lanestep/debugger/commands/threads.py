"""Listing waves and lanes, and moving the focus among them."""

import re
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import (
    integer,
    parse_ids,
    search_pattern,
    take_flags,
)
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.commands.tables import Row, table
from lanestep.debugger.ids import lane_target_id, lane_target_ids, wave_target_id
from lanestep.debugger.stack import describe_frame, show_frame, switching_line
from lanestep.machine.masks import has_lane, lanes_of

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave

LANE_FILTERS = ("all", "active", "inactive")


def all_threads(session: Session) -> dict[int, Wave | None]:
    """By ascending number; None is a host thread."""
    if not session.is_live:
        return {}
    threads: dict[int, Wave | None] = {host.number: None for host in session.host.threads()}
    threads |= {session.threads.number(wave.id): wave for wave in session.machine.waves()}
    return dict(sorted(threads.items()))


def thread_target_id(session: Session, number: int, wave: Wave | None) -> str:
    if wave is None:
        return next(host.target_id for host in session.host.threads() if host.number == number)
    return f'{wave_target_id(wave)} "{session.threads.name(wave)}"'


def _frame_text(session: Session, wave: Wave, lane: int) -> str:
    return str(describe_frame(session, wave, lane, wave.frames(lane)[0]))


@command("info threads", group="Focus", usage="[IDS]")
def info_threads(session: Session, text: str) -> None:
    """List host threads and resident waves, then what each dispatch has queued and finished."""
    ids = parse_ids(text)
    rows: list[Row] = []
    for number, wave in all_threads(session).items():
        if number not in ids:
            continue
        session.control.check_interrupt()
        if wave is None:
            frame = next(host.frame for host in session.host.threads() if host.number == number)
        else:
            frame = _frame_text(session, wave, session.focus.lane_in(wave)) + " (held)" * wave.held
        rows.append(
            (number == session.focus.thread, (number, thread_target_id(session, number, wave), frame))
        )
    nothing = f"No threads match '{text}'." if text else "No threads."
    session.console.say(table(("Id  ", "Target Id", "Frame"), rows) if rows else nothing)
    for row in session.launches.rows(latest=0):
        session.console.say(row.line(row.counts))


def lane_mask(wave: Wave, flags: set[str], wave_size: int) -> int:
    if "all" in flags:
        return (1 << wave_size) - 1
    chosen = (wave.exec if "active" in flags else 0) | (wave.used & ~wave.exec if "inactive" in flags else 0)
    return chosen if flags & {"active", "inactive"} else wave.used


@command("info lanes", group="Focus", usage="[-all | -active | -inactive] [IDS]")
def info_lanes(session: Session, text: str) -> None:
    """List the focused wave's lanes: Active, Inactive (masked off or ended) and, with -all, Unused.
    An inactive lane shows the line where it waits."""
    flags, text = take_flags(text, *LANE_FILTERS)
    ids, wave = parse_ids(text), session.focus.require_wave()
    rows: list[Row] = []
    for lane in lanes_of(lane_mask(wave, flags, session.profile.wave_size)):
        if lane not in ids:
            continue
        if has_lane(wave.exec, lane):
            state, frame = "A", _frame_text(session, wave, lane)
        elif has_lane(wave.live, lane):
            state, frame = "I", f"(inactive) {_frame_text(session, wave, lane)}"
        else:
            state, frame = ("I", "(inactive, ended)") if has_lane(wave.used, lane) else ("U", "(unused)")
        rows.append((lane == session.focus.lane, (lane, state, lane_target_id(wave, lane), frame)))
    nothing = f"No lanes match '{text}'." if text else "No lanes."
    session.console.say(table(("Id  ", "State", "Target Id", "Frame"), rows) if rows else nothing)


def switch_to(session: Session, wave: Wave, lane: int) -> None:
    """Focus a lane, and show where it is."""
    if not 0 <= lane < session.profile.wave_size:
        raise CommandError(f"Lane {lane} does not exist on this thread.")
    session.focus.choose(wave, lane)
    session.console.say(switching_line(session))
    if not has_lane(wave.exec, lane):
        session.console.warn(f"Current lane is {'inactive' if has_lane(wave.used, lane) else 'unused'}.")
    show_frame(session)


@command("thread", group="Focus", usage="[N [LANE]]", aliases=("t",))
def thread(session: Session, text: str) -> None:
    """Focus a wave or a host thread, or say which has the focus."""
    if not session.is_live:
        raise CommandError("No thread selected: the program is not being run.")
    if not text:
        wave, number, lane = session.focus.wave, session.focus.thread, session.focus.lane
        what = (
            f", lane {lane} ({lane_target_id(wave, lane)})"
            if wave
            else f" ({thread_target_id(session, number, None)})"
        )
        session.console.say(f"[Current thread is {number}{what}]")
        return
    pair = re.fullmatch(r"([0-9]+)\s+(?:lane\s+)?([0-9]+)", text)
    number = integer(session, pair[1] if pair else text)
    wave_id = session.threads.wave_id(number)
    if wave_id is None and any(host.number == number for host in session.host.threads()):
        session.focus.select_host(number)
        session.console.say(switching_line(session))
        show_frame(session)
    elif wave_id is not None and 0 < wave_id < 1 << 63 and (wave := session.find_wave(wave_id)):
        switch_to(session, wave, integer(session, pair[2]) if pair else session.focus.lane_in(wave))
    else:
        raise CommandError(f"Unknown thread {number}.")


@command("lane", group="Focus", usage="[N]")
def lane(session: Session, text: str) -> None:
    """Focus a lane of the focused wave, or say which has the focus.
    N may be any integer expression. An inactive lane shows its own line, stack and values."""
    wave, focus = session.focus.require_wave(), session.focus
    if text:
        switch_to(session, wave, integer(session, text))
    else:
        session.console.say(
            f"[Current lane is {focus.lane}, thread {focus.thread} ({lane_target_id(wave, focus.lane)})]"
        )


@command("thread find", group="Focus", usage="REGEX", aliases=("lane find",))
def thread_find(session: Session, text: str) -> None:
    """Search thread names, and the target id of every resident wave and lane."""
    pattern, found = search_pattern(text), []
    for number, wave in all_threads(session).items():
        session.control.check_interrupt()
        if wave is None:
            texts = [(f"Thread {number} has target id", thread_target_id(session, number, wave))]
        else:
            kind = "name" if number in session.threads.names else "target name"
            texts = [(f"Thread {number} has {kind}", session.threads.name(wave))]
            texts.append((f"Thread {number} has target id", wave_target_id(wave)))
            lanes = enumerate(lane_target_ids(wave)[: wave.used.bit_count()])
            texts += [
                (f"Thread {number}, lane {lane} has target id", id)
                for lane, id in lanes
                if pattern.search(id)
            ]
        found += [f"{opening} '{value}'" for opening, value in texts if pattern.search(value)]
    session.console.say("\n".join(found) or f"No threads match '{text}'")


@command("thread name", group="Focus", usage="[NAME]")
def thread_name(session: Session, text: str) -> None:
    """Name the focused wave, or give it back its kernel's name."""
    session.focus.require_wave()
    session.threads.names.pop(session.focus.thread, None)
    if text:
        session.threads.names[session.focus.thread] = text
