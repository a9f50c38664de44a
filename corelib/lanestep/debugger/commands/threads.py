"""Listing waves and lanes, moving the focus, and running a command in many of them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import (
    IdList,
    integer,
    parse_ids,
    search_pattern,
    take_flags,
    take_ids,
)
from lanestep.debugger.commands.registry import CommandError, command, complete_line
from lanestep.debugger.commands.tables import Row, table
from lanestep.debugger.ids import lane_target_id, lane_target_ids, wave_target_id
from lanestep.debugger.stack import describe_frame, show_frame, switching_line
from lanestep.errors import LanestepError
from lanestep.machine.masks import has_lane, lanes_of

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave

_LANE_FILTERS = ("all", "active", "inactive")
_APPLY_FLAGS = ("q", "c", "s")


def _all_threads(session: Session) -> dict[int, Wave | None]:
    """By ascending number; None is a host thread."""
    if not session.is_live:
        return {}
    threads: dict[int, Wave | None] = {host.number: None for host in session.host.threads()}
    threads |= {session.threads.number(wave.id): wave for wave in session.machine.waves()}
    return dict(sorted(threads.items()))


def _target_id(session: Session, number: int, wave: Wave | None) -> str:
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
    for number, wave in _all_threads(session).items():
        if number not in ids:
            continue
        session.control.check_interrupt()
        if wave is None:
            frame = next(host.frame for host in session.host.threads() if host.number == number)
        else:
            frame = _frame_text(session, wave, session.focus.lane_in(wave)) + " (held)" * wave.held
        rows.append((number == session.focus.thread, (number, _target_id(session, number, wave), frame)))
    nothing = f"No threads match '{text}'." if text else "No threads."
    session.console.say(table(("Id  ", "Target Id", "Frame"), rows) if rows else nothing)
    for row in session.launches.rows(latest=0):
        session.console.say(row.line(row.counts))


def _lane_mask(wave: Wave, flags: set[str], wave_size: int) -> int:
    if "all" in flags:
        return (1 << wave_size) - 1
    chosen = (wave.exec if "active" in flags else 0) | (wave.used & ~wave.exec if "inactive" in flags else 0)
    return chosen if flags & {"active", "inactive"} else wave.used


@command("info lanes", group="Focus", usage="[-all | -active | -inactive] [IDS]")
def info_lanes(session: Session, text: str) -> None:
    """List the focused wave's lanes: Active, Inactive (masked off or ended) and, with -all, Unused.
    An inactive lane shows the line where it waits."""
    flags, text = take_flags(text, *_LANE_FILTERS)
    ids, wave = parse_ids(text), session.focus.require_wave()
    rows: list[Row] = []
    for lane in lanes_of(_lane_mask(wave, flags, session.profile.wave_size)):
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


def _select(session: Session, number: int, wave: Wave | None) -> None:
    if wave is None:
        session.focus.select_host(number)
    else:
        session.focus.select(wave, session.focus.lane_in(wave))


def switch_to(session: Session, wave: Wave, lane: int) -> None:
    """Focus a lane, and show where it is."""
    if not 0 <= lane < session.profile.wave_size:
        raise CommandError(f"Lane {lane} does not exist on this thread.")
    session.focus.select(wave, lane)
    session.focus.chosen_lanes[wave.id] = lane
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
            else f" ({_target_id(session, number, None)})"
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


def _take_selection(text: str, *flags: str) -> tuple[IdList, set[str], str]:
    """Splits `{all | IDS} [-FLAGS] COMMAND`."""
    if everything := re.match(r"all(\s+|$)", text):
        ids, text = IdList([]), text[everything.end() :]
    else:
        ids, text = take_ids(text)
        if not ids.ranges:
            raise CommandError('Please specify a list of ids, or "all".')
    given, text = take_flags(text, *flags, *_APPLY_FLAGS)
    if {"c", "s"} <= given:
        raise CommandError("-c and -s are mutually exclusive.")
    if not text:
        raise CommandError("Please specify a command to apply.")
    return ids, given, text


def apply_to_each(session: Session, headers: Iterator[str], flags: set[str], line: str) -> None:
    """Run `line` for each header, which the iterator yields once it has moved the focus there."""
    with session.focus.kept():
        for header in headers:
            session.control.check_interrupt()
            failure = None
            with session.console.capture() as output:
                try:
                    session.execute(line)
                except LanestepError as error:
                    failure = error
            if "s" in flags and (failure or not output):
                continue
            session.console.show(("" if "q" in flags else f"{header}\n") + "".join(output))
            if failure and "c" not in flags:
                raise failure
            if failure:
                session.console.say(str(failure))


def _complete_applied(session: Session, text: str) -> list[str]:
    line = re.sub(r"^(?:(?:all|[0-9-]+|-[a-z]+)\s+)+", "", text)
    return ["all"] if line == text else [whole.split()[-1] for whole in complete_line(session, line)]


@command(
    "thread apply",
    group="Focus",
    usage="{all [-ascending] | IDS} [-q] [-c] [-s] COMMAND",
    complete=_complete_applied,
)
def thread_apply(session: Session, text: str) -> None:
    """Run a command once in each of several threads.
    A failure stops it, unless -c (report it and go on) or -s (skip it silently); -q leaves out the
    headings. Put `lane apply` inside to reach every work-item."""
    ids, flags, line = _take_selection(text, "ascending")
    threads = _all_threads(session)
    numbers = ids.pick(threads, lambda number: session.console.warn(f"Unknown thread {number}."))

    def visit() -> Iterator[str]:
        for number in numbers if ids.ranges or "ascending" in flags else reversed(numbers):
            wave_id = session.threads.wave_id(number)
            wave = None if wave_id is None else session.find_wave(wave_id)
            if wave or (wave_id is None and session.is_live):  # the command may have ended some
                _select(session, number, wave)
                yield f"\nThread {number} ({_target_id(session, number, wave)}):"

    apply_to_each(session, visit(), flags, line)


@command(
    "lane apply",
    group="Focus",
    usage="{all | IDS} [-all | -active | -inactive] [-q] [-c] [-s] COMMAND",
    complete=_complete_applied,
)
def lane_apply(session: Session, text: str) -> None:
    """Run a command in each of several lanes of the focused wave.
    It covers the used lanes, unless a filter says otherwise. The other flags are `thread apply`'s."""
    ids, flags, line = _take_selection(text, *_LANE_FILTERS)
    focused = session.focus.require_wave()
    wave_id, level = focused.id, session.focus.level
    allowed = _lane_mask(focused, flags, session.profile.wave_size)
    lanes = ids.pick(
        range(session.profile.wave_size), lambda lane: session.console.warn(f"Unknown lane {lane}.")
    )

    def visit() -> Iterator[str]:
        for lane in lanes:
            if has_lane(allowed, lane) and (wave := session.find_wave(wave_id)):
                session.focus.select(wave, lane, level)
                yield f"\nLane {lane} ({lane_target_id(wave, lane)}):"

    apply_to_each(session, visit(), flags, line)


def _shorthand(name: str, expansion: str) -> None:
    def expand(session: Session, text: str) -> None:
        session.execute(f"{expansion} {text}")

    expand.__doc__ = f"Short for `{expansion}`."
    command(name, group="Focus", usage="COMMAND")(expand)


_shorthand("taas", "thread apply all -s")
_shorthand("tfaas", "thread apply all -s frame apply all -s")
_shorthand("laas", "lane apply all -s")
_shorthand("lfaas", "lane apply all -s frame apply all -s")
_shorthand("faas", "frame apply all -s")


@command("thread find", group="Focus", usage="REGEX", aliases=("lane find",))
def thread_find(session: Session, text: str) -> None:
    """Search thread names, and the target id of every resident wave and lane."""
    pattern, found = search_pattern(text), []
    for number, wave in _all_threads(session).items():
        session.control.check_interrupt()
        if wave is None:
            texts = [(f"Thread {number} has target id", _target_id(session, number, wave))]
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
