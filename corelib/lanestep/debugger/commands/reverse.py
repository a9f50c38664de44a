"""Commands that go back."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import count, no_arguments
from lanestep.debugger.commands.data import complete_expression
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.commands.steps import repeat_step, show_instruction
from lanestep.debugger.reverse.lanes import stop_at_start
from lanestep.debugger.reverse.recording import BUDGET, MEBIBYTE, RECORD, dropped_note
from lanestep.debugger.reverse.search import going_back
from lanestep.debugger.reverse.steps import BackStepper
from lanestep.debugger.reverse.stoppoints import reverse_continue, who_wrote
from lanestep.debugger.stack import focused_frame
from lanestep.debugger.stops import Stop, StopKind
from lanestep.machine.masks import has_lane

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

GROUP = "Going back"


def _repeat(session: Session, text: str, step: Callable[[BackStepper], Stop]) -> None:
    def step_back() -> Stop:
        with going_back(session) as journey:
            return step(BackStepper(journey))

    repeat_step(session, text, step_back)


@command("reverse-step", group=GROUP, usage="[N]", aliases=("rs",), repeats=True)
def reverse_step(session: Session, text: str) -> None:
    """Take the focused lane back to its previous line, entering the functions that it called.
    The whole device goes back with it, to the moment when the lane was there. Before its wave began,
    the focus passes to the wave that ran last."""
    _repeat(session, text, lambda lane: lane.line(into_calls=True))


@command("reverse-next", group=GROUP, usage="[N]", aliases=("rn",), repeats=True)
def reverse_next(session: Session, text: str) -> None:
    """Take the focused lane back to its previous line, over calls."""
    _repeat(session, text, lambda lane: lane.line(into_calls=False))


@command("reverse-stepi", group=GROUP, usage="[N]", aliases=("rsi",), repeats=True)
def reverse_step_instruction(session: Session, text: str) -> None:
    """Take the focused wave back by one instruction, whichever lanes took part."""
    _repeat(session, text, BackStepper.instruction)
    show_instruction(session)


@command("reverse-finish", group=GROUP, repeats=True)
def reverse_finish(session: Session, text: str) -> None:
    """Take the focused lane back to where the focused frame was called."""
    no_arguments(text)
    session.focus.frame()
    if session.focus.level + 1 < len(session.focus.frames()):
        session.console.say(f"Run back to call of #{session.focus.level}  {focused_frame(session)}")
    _repeat(session, "", BackStepper.finish)


@command("reverse-continue", group=GROUP, usage="[N]", aliases=("rc",), repeats=True)
def reverse_continue_(session: Session, text: str) -> None:
    """Go back to the last breakpoint or watched access, or to the start of the history.
    A watchpoint stops on the line and lane that made the access, just before it, or names the host's copy.
    With N, pass N - 1 such stops."""
    for remaining in reversed(range(count(session, text))):
        with going_back(session) as journey:
            stop = reverse_continue(journey)
        if not remaining or stop.kind is StopKind.HISTORY:
            session.control.report(stop)
            return


@command(
    "who-wrote",
    group=GROUP,
    usage="EXPR",
    complete=complete_expression,
    host=True,
)
def who_wrote_(session: Session, text: str) -> None:
    """Go back to the lane and line that last wrote a value, even if that wave has finished.
    If the host wrote it, or nothing did, this says so and stays where it is."""
    if not text:
        raise CommandError("Argument required (the value to trace).")
    with going_back(session) as journey:
        answer = who_wrote(journey, text)
    if isinstance(answer, str):
        session.console.say(answer)
    else:
        session.control.report(answer)


@command("record", group=GROUP, aliases=("record full",))
def record(session: Session, text: str) -> None:
    """Keep a history to go back in. This is on from the start, unless `record stop` has ended it."""
    no_arguments(text)
    RECORD.set(session, "on")


@command("record stop", group=GROUP)
def record_stop(session: Session, text: str) -> None:
    """Drop the history and keep none, which saves memory and a little time."""
    no_arguments(text)
    RECORD.set(session, "off")


@command("record goto", group=GROUP, usage="begin|end", complete=lambda *_: ("begin", "end"))
def record_goto(session: Session, text: str) -> None:
    """Jump to the start of the history or to the present, passing every breakpoint."""
    if text not in ("begin", "start", "end"):
        raise CommandError('"record goto" takes "begin" or "end".')
    with going_back(session) as journey:
        if text == "end":
            journey.playback.seek(journey.history.present)
            stop = _stop_in_present(session)
        else:
            stop = stop_at_start(journey)
    session.control.report(stop)


def _stop_in_present(session: Session) -> Stop:
    """The focus stays if its wave is still there, and else goes to one that has stopped, or to the host."""
    session.host.origin = None
    wave, lane = session.focus.wave, session.focus.lane
    if wave is None and len(table := session.machine.wave_table()):
        wave = session.find_wave(int(table["id"][(table["trapped"] != 0).argmax()]))
    keeps_lane = wave and wave.id == session.focus.wave_id and has_lane(wave.live, lane)
    first = "Back in the present."
    return Stop(
        StopKind.HISTORY, "the present", wave.id if wave else None, lane if keeps_lane else None, first=first
    )


@command("info history", group=GROUP, aliases=("info record",))
def info_history(session: Session, text: str) -> None:
    """Say how far back the history reaches, where in it the device stands, and what memory it takes."""
    no_arguments(text)
    say, history = session.console.say, session.history
    if history is None:
        say("No history is being kept." if session.is_live else "The program is not being run.")
        return
    say(f"The history holds {history.present.clock - history.start.clock} wave instructions.")
    say(f"The device is {f'{history.behind} before' if history.in_past else 'in'} the present.")
    say(f"It takes {history.size / MEBIBYTE:.1f} MiB of a budget of {BUDGET.value(session)} MiB.")
    if history.has_dropped:
        say(dropped_note(session))
