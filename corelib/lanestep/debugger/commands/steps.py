"""Stepping commands."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import count, no_arguments
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.locations import complete_location, parse_location, resolve
from lanestep.debugger.running.stepping import LaneStepper, Stride
from lanestep.debugger.stack import focused_frame
from lanestep.debugger.stops import Stop, StopKind
from lanestep.debugger.views.code import instruction_line

if TYPE_CHECKING:
    from lanestep.debugger.session import Session


def repeat_step(session: Session, text: str, step: Callable[[], Stop]) -> None:
    """Take as many steps as `text` says, unless something else stops one."""
    for _ in range(count(session, text)):
        stop = step()
        session.control.report(stop)
        if stop.kind is not StopKind.STEP or session.control.interrupted:
            break


@command("step", group="Running", usage="[N]", aliases=("s",), repeats=True, host=True)
def step(session: Session, text: str) -> None:
    """Run the focused lane to its next line, entering the functions that it calls.
    Stretches where the lane is masked off run without stopping. Other waves run only while this
    one needs them to, at a barrier or a lock, and they pass their breakpoints."""
    repeat_step(session, text, lambda: LaneStepper(session).line(Stride.INTO))


@command("next", group="Running", usage="[N]", aliases=("n",), repeats=True, host=True)
def next_(session: Session, text: str) -> None:
    """Run the focused lane to its next line, over calls."""
    repeat_step(session, text, lambda: LaneStepper(session).line(Stride.OVER))


@command("stepi", group="Running", usage="[N]", aliases=("si",), repeats=True, host=True)
def step_instruction(session: Session, text: str) -> None:
    """Run one instruction of the focused wave, whichever lanes take part."""
    _step_instructions(session, text, over_calls=False)


@command("nexti", group="Running", usage="[N]", aliases=("ni",), repeats=True, host=True)
def next_instruction(session: Session, text: str) -> None:
    """Run one instruction of the focused wave, taking a call as one."""
    _step_instructions(session, text, over_calls=True)


def _step_instructions(session: Session, text: str, over_calls: bool) -> None:
    if not session.focus.frames():
        session.focus.select(session.focus.require_wave())
    repeat_step(session, text, lambda: LaneStepper(session).instruction(over_calls))
    show_instruction(session)


def show_instruction(session: Session) -> None:
    if wave := session.focus.wave:
        session.console.say(instruction_line(session.code_of(wave), wave.pc, "=>"))


@command("finish", group="Running", aliases=("fin",), repeats=True, host=True)
def finish(session: Session, text: str) -> None:
    """Run the focused lane until the focused frame returns, and show the value."""
    no_arguments(text)
    stepper = LaneStepper(session)
    if session.focus.level + 1 < len(session.focus.frames()):
        session.console.say(f"Run till exit from #{session.focus.level}  {focused_frame(session)}")
    session.control.report(stepper.finish())


@command(
    "until",
    group="Running",
    usage="[LOCATION]",
    aliases=("u",),
    complete=complete_location,
    repeats=True,
    host=True,
)
def until(session: Session, text: str) -> None:
    """Run the focused lane to a location, or out of a loop.
    With no location it is like `next`, but never stops further back in the code. With one, it also stops
    if the focused frame returns, and it passes recursive calls."""
    if text:
        _run_to(session, text, in_recursive_calls=False)
    else:
        repeat_step(session, "", lambda: LaneStepper(session).line(Stride.ONWARD))


@command("advance", group="Running", usage="LOCATION", complete=complete_location, host=True)
def advance(session: Session, text: str) -> None:
    """Run the focused lane to a location, in any frame, or until the focused frame returns."""
    if not text:
        raise CommandError("Argument required (a location).")
    _run_to(session, text, in_recursive_calls=True)


def _run_to(session: Session, text: str, in_recursive_calls: bool) -> None:
    stepper = LaneStepper(session)
    sites = resolve(session, parse_location(session, text))
    session.control.report(stepper.until(sites, in_recursive_calls))
