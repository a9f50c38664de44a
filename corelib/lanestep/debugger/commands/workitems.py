"""Focusing a work-item by its coordinates: `goto`, and cuda-gdb's `cuda` command."""

import re
from contextlib import nullcontext
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.commands.threads import switch_to
from lanestep.debugger.running.travel import resident_group, run_to_group, run_to_kernel, settle
from lanestep.debugger.stack import show_frame
from lanestep.debugger.stops import Stop, StopKind
from lanestep.machine.coordinates import Triple, parenthesised
from lanestep.machine.masks import lanes_of

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.waves import Wave

Coordinates = dict[str, tuple[int, ...]]

_N = r"[0-9]{1,10}"
_PART = re.compile(rf"([a-z]+)\s*(?:[(\[]?\s*({_N}(?:\s*,\s*{_N}){{0,2}})\s*[)\]]?)?\s*")
_SOFTWARE = ("kernel", "grid", "block", "thread")
_HARDWARE = ("device", "sm", "warp", "lane")


def _parse(text: str, *known: str) -> Coordinates:
    """`block (1,0,0) thread 3` as a dictionary. A word with no numbers gets none."""
    parts = {}
    while text:
        found = _PART.match(text)
        words = [word for word in known if found and word.startswith(found[1])]
        if not found or len(words) != 1:
            raise CommandError(
                f'Expected one of {", ".join(known)}, each with its coordinates, not "{text}".'
            )
        parts[words[0]] = tuple(map(int, found[2].split(","))) if found[2] else ()
        text = text[found.end() :]
    return parts


def _completed(given: tuple[int, ...], rest: Triple) -> Triple:
    x, y, z = (*given, *rest[len(given) :])
    return x, y, z


def _check_within(what: str, position: Triple, size: Triple) -> None:
    if any(at >= limit for at, limit in zip(position, size, strict=True)):
        outer = "grid" if what == "Block" else "block"
        raise CommandError(
            f"{what} {parenthesised(position)} is outside the {outer}, of size {parenthesised(size)}."
        )


def _dispatch(session: Session, number: int | None) -> Dispatch:
    dispatches = session.machine.dispatches
    if number is None and (wave := session.focus.wave):
        return wave.dispatch
    for dispatch in dispatches:
        if number in (None, dispatch.id):
            return dispatch
    raise CommandError("No kernel is running." if number is None else "That kernel is not running.")


def _find_lane(waves: list[Wave], thread: Triple) -> tuple[Wave, int]:
    for wave in waves:
        for lane in lanes_of(wave.used):
            if wave.thread_idx(lane) == thread:
                return wave, lane
    raise CommandError(f"Thread {parenthesised(thread)} has finished, or is not part of this partial block.")


@command(
    "goto",
    group="Focus",
    usage="[dispatch N] block (X,Y,Z) thread (X,Y,Z)",
    complete=lambda *_: ("block", "thread"),
)
def goto(session: Session, text: str) -> None:
    """Focus any work-item, running on until it exists.
    Axes that are left out are 0, and so is a missing `thread`; a missing `block` is the focused one.
    Breakpoints are passed on the way, and a work-item that was queued stops at its first line."""
    parts = _parse(text, "dispatch", "block", "thread")
    if not parts or not all(parts.values()):
        raise CommandError("Say where to go, as in: goto block (1,0,0) thread (3,0,0)")
    if not session.is_live:
        session.control.begin()
    if not session.machine.dispatches and not _arrives(session, run_to_kernel(session)):
        return
    dispatch, focused = (
        _dispatch(session, parts["dispatch"][0] if "dispatch" in parts else None),
        session.focus.wave,
    )
    block = _completed(parts.get("block", focused.block if focused else ()), (0, 0, 0))
    thread = _completed(parts.get("thread", ()), (0, 0, 0))
    _check_within("Block", block, dispatch.launch.grid)
    _check_within("Thread", thread, dispatch.launch.block)
    number = dispatch.id
    if resident_group(session, number, block) or _arrives(session, run_to_group(session, dispatch, block)):
        wave, lane = _find_lane(resident_group(session, number, block), thread)
        if stop := settle(session, wave.id):
            session.control.report(stop)
        else:
            switch_to(session, wave, lane)


def _arrives(session: Session, stop: Stop) -> bool:
    """Whether a run ended where it was meant to. Any other stop is reported."""
    arrived = stop.kind is StopKind.ENTRY
    with session.console.capture() if arrived else nullcontext():
        session.control.report(stop)
    return arrived


def _warps_on(session: Session, unit: int) -> list[Wave]:
    return [wave for wave in session.machine.waves() if wave.unit == unit]


def warp_number(session: Session, wave: Wave) -> int:
    """cuda-gdb's number for a wave: its place among the resident ones of its unit."""
    return [other.id for other in _warps_on(session, wave.unit)].index(wave.id)


def _cuda_focus(session: Session) -> dict[str, str]:
    wave, lane = session.focus.require_wave(), session.focus.lane
    software = (
        wave.dispatch.id - 1,
        wave.dispatch.id,
        parenthesised(wave.block),
        parenthesised(wave.thread_idx(lane)),
    )
    values = (*software, 0, wave.unit, warp_number(session, wave), lane)
    return {word: f"{word} {value}" for word, value in zip((*_SOFTWARE, *_HARDWARE), values, strict=True)}


@command(
    "cuda",
    group="Focus",
    usage="[kernel N] [block (X,Y,Z)] [thread (X,Y,Z)] | [sm N] [warp N] [lane N]",
    complete=lambda *_: (*_SOFTWARE, *_HARDWARE),
)
def cuda(session: Session, text: str) -> None:
    """Move the focus as cuda-gdb does, to a resident work-item. Parts that are left out are kept.
    With no numbers, as in `cuda block thread`, it shows those parts of the focus."""
    session.require_live()
    parts = _parse(text, *_SOFTWARE, *_HARDWARE)
    if not any(parts.values()):
        focus = _cuda_focus(session)
        session.console.say(", ".join(focus[word] for word in focus if word in parts or not parts))
        return
    parts = {word: numbers for word, numbers in parts.items() if numbers}
    if parts.pop("device", (0,)) != (0,):
        raise CommandError("Invalid coordinates: the only device is 0. CUDA focus unchanged.")
    by_hardware = parts.keys() & set(_HARDWARE)
    if by_hardware and parts.keys() & set(_SOFTWARE):
        raise CommandError("Give either kernel, block and thread, or sm, warp and lane.")
    wave, lane = _by_hardware(session, parts) if by_hardware else _by_software(session, parts)
    session.focus.choose(wave, lane)
    session.console.say(f"[Switching focus to CUDA {', '.join(_cuda_focus(session).values())}]")
    show_frame(session)


def cuda_filter(session: Session, text: str) -> Coordinates:
    """What follows `info cuda threads` and its kin, such as `sm 3 warp current`."""
    text = re.sub(r"[a-z]+\s+(?:all|any)\b\s*", "", text)
    text = re.sub(r"([a-z]+)\s+current\b", lambda found: _cuda_focus(session).get(found[1], found[0]), text)
    return {word: numbers for word, numbers in _parse(text, *_SOFTWARE, *_HARDWARE).items() if numbers}


def _by_software(session: Session, parts: Coordinates) -> tuple[Wave, int]:
    number = parts["kernel"][0] + 1 if "kernel" in parts else parts["grid"][0] if "grid" in parts else None
    dispatch, focused = _dispatch(session, number), session.focus.wave
    if focused and focused.dispatch.id == dispatch.id:
        block, thread = focused.block, focused.thread_idx(session.focus.lane)
    else:
        block = thread = (0, 0, 0)
    block, thread = _completed(parts.get("block", ()), block), _completed(parts.get("thread", ()), thread)
    _check_within("Block", block, dispatch.launch.grid)
    _check_within("Thread", thread, dispatch.launch.block)
    if waves := resident_group(session, dispatch.id, block):
        return _find_lane(waves, thread)
    advice = f"goto block {parenthesised(block)} thread {parenthesised(thread)}"
    raise CommandError(
        f'Invalid coordinates: that block is not resident. CUDA focus unchanged. Try "{advice}".'
    )


def _by_hardware(session: Session, parts: Coordinates) -> tuple[Wave, int]:
    focused = session.focus.wave
    unit = parts.get("sm", (focused.unit if focused else 0,))[0]
    here = warp_number(session, focused) if focused else 0
    warp, lane = parts.get("warp", (here,))[0], parts.get("lane", (session.focus.lane,))[0]
    waves = _warps_on(session, unit)
    if warp >= len(waves) or lane not in lanes_of(waves[warp].used):
        raise CommandError("Invalid coordinates. CUDA focus unchanged.")
    return waves[warp], lane
