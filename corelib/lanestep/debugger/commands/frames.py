"""The focused lane's stack."""

import re
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import count, integer
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.locations import names_function
from lanestep.debugger.stack import StackFrame, focused_stack, show_frame

if TYPE_CHECKING:
    from lanestep.debugger.session import Session


def require_stack(session: Session) -> list[StackFrame]:
    if session.focus.wave:
        session.focus.frame()
    if frames := focused_stack(session):
        return frames
    raise CommandError("No stack.")


def innermost_or_outermost(frames: list[StackFrame], number: int) -> list[StackFrame]:
    return frames[:number] if number >= 0 else frames[number:]


@command("backtrace", group="Stack", usage="[full] [N | -N]", aliases=("bt", "where", "info stack"))
def backtrace(session: Session, text: str) -> None:
    """Show the focused lane's own stack: all of it, the innermost N frames, or the outermost N.
    `full` adds each frame's locals."""
    text, full = re.subn(r"(?:^|\s)-?full\b", "", text)
    frames = require_stack(session)
    shown = innermost_or_outermost(frames, integer(session, text.strip())) if text.strip() else frames
    with session.focus.kept():
        for frame in shown:
            session.console.say(frame.numbered)
            if full:
                session.focus.level = frame.level
                session.console.show(re.sub(r"(?m)^(?=.)", " " * 8, session.output_of("info locals")))
    if shown and shown[-1] is not frames[-1]:
        session.console.say("(More stack frames follow...)")


@command("frame", group="Stack", usage="[LEVEL | function NAME]", aliases=("f",))
def frame(session: Session, text: str) -> None:
    """Focus a frame, or show the focused one."""
    frames = require_stack(session)
    if named := re.fullmatch(r"function\s+(.+)", text):
        levels = [frame.level for frame in frames if names_function(named[1], frame.function)]
        if not levels:
            raise CommandError(f'No frame for function "{named[1]}".')
        session.focus.level = levels[0]
    elif text:
        level = integer(session, re.sub(r"^level\s+", "", text))
        if not 0 <= level < len(frames):
            raise CommandError(f"No frame at level {level}.")
        session.focus.level = level
    show_frame(session)


@command("up", group="Stack", usage="[N]", repeats=True)
def up(session: Session, text: str) -> None:
    """Focus the frame that called this one."""
    _move(session, count(session, text), "Initial frame selected; you can't go up.")


@command("down", group="Stack", usage="[N]", aliases=("dow",), repeats=True)
def down(session: Session, text: str) -> None:
    """Focus the frame that this one called."""
    _move(session, -count(session, text), "Bottom (innermost) frame selected; you can't go down.")


def _move(session: Session, by: int, at_end: str) -> None:
    level = min(max(session.focus.level + by, 0), len(require_stack(session)) - 1)
    if by and level == session.focus.level:
        raise CommandError(at_end)
    session.focus.level = level
    show_frame(session)


@command("info frame", group="Stack", aliases=("info f",), host=True)
def info_frame(session: Session, text: str) -> None:
    """Describe the focused frame."""
    frames, level = require_stack(session), session.focus.level
    lines = [f"Stack level {level}, pc = {session.focus.frame().pc} in {frames[level]}"]
    lines += [f" called by {caller}" for caller in frames[level + 1 : level + 2]]
    lines += [f" caller of {callee}" for callee in frames[max(level - 1, 0) : level]]
    session.console.say("\n".join(lines))
