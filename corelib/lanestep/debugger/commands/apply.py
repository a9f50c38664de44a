"""Running a command in many threads, lanes or frames."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import IdList, take_flags, take_ids
from lanestep.debugger.commands.frames import innermost_or_outermost, require_stack
from lanestep.debugger.commands.registry import CommandError, command, complete_line
from lanestep.debugger.commands.threads import LANE_FILTERS, all_threads, lane_mask, thread_target_id
from lanestep.debugger.ids import lane_target_id
from lanestep.errors import LanestepError
from lanestep.machine.masks import has_lane

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave

_APPLY_FLAGS = ("q", "c", "s")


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


def _apply_to_each(session: Session, headers: Iterator[str], flags: set[str], line: str) -> None:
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


def _select(session: Session, number: int, wave: Wave | None) -> None:
    if wave is None:
        session.focus.select_host(number)
    else:
        session.focus.select(wave, session.focus.lane_in(wave))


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
    threads = all_threads(session)
    numbers = ids.pick(threads, lambda number: session.console.warn(f"Unknown thread {number}."))

    def visit() -> Iterator[str]:
        for number in numbers if ids.ranges or "ascending" in flags else reversed(numbers):
            wave_id = session.threads.wave_id(number)
            wave = None if wave_id is None else session.find_wave(wave_id)
            if wave or (wave_id is None and session.is_live):  # the command may have ended some
                _select(session, number, wave)
                yield f"\nThread {number} ({thread_target_id(session, number, wave)}):"

    _apply_to_each(session, visit(), flags, line)


@command(
    "lane apply",
    group="Focus",
    usage="{all | IDS} [-all | -active | -inactive] [-q] [-c] [-s] COMMAND",
    complete=_complete_applied,
)
def lane_apply(session: Session, text: str) -> None:
    """Run a command in each of several lanes of the focused wave.
    It covers the used lanes, unless a filter says otherwise. The other flags are `thread apply`'s."""
    ids, flags, line = _take_selection(text, *LANE_FILTERS)
    focused = session.focus.require_wave()
    wave_id, level = focused.id, session.focus.level
    allowed = lane_mask(focused, flags, session.profile.wave_size)
    lanes = ids.pick(
        range(session.profile.wave_size), lambda lane: session.console.warn(f"Unknown lane {lane}.")
    )

    def visit() -> Iterator[str]:
        for lane in lanes:
            if has_lane(allowed, lane) and (wave := session.find_wave(wave_id)):
                session.focus.select(wave, lane, level)
                yield f"\nLane {lane} ({lane_target_id(wave, lane)}):"

    _apply_to_each(session, visit(), flags, line)


@command("frame apply", group="Stack", usage="{all | N | -N} [-q] [-c] [-s] COMMAND")
def frame_apply(session: Session, text: str) -> None:
    """Run a command in every frame, the innermost N, or the outermost N."""
    found = re.fullmatch(r"(all|-?[0-9]{1,9})\s+(.+)", text)
    if not found:
        raise CommandError('Please specify "all" or a count, and then a command.')
    flags, line = take_flags(found[2], *_APPLY_FLAGS)
    frames = require_stack(session)

    def visit() -> Iterator[str]:
        for frame in frames if found[1] == "all" else innermost_or_outermost(frames, int(found[1])):
            session.focus.level = frame.level
            yield frame.numbered

    _apply_to_each(session, visit(), flags, line)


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
