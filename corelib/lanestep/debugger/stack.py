"""Stack frames as the user sees them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.ids import lane_target_id
from lanestep.debugger.sources import SourceLine

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.lowering.program import Frame
    from lanestep.machine.waves import Wave


@dataclass(frozen=True)
class StackFrame:
    """As text: `scale (v=0x7f0000200000, n=300) at demo.hip:9`."""

    level: int
    function: str
    arguments: str
    place: SourceLine | None

    def __str__(self) -> str:
        return f"{self.function} ({self.arguments})" + (f" at {self.place}" if self.place else "")

    @property
    def numbered(self) -> str:
        return f"#{self.level:<2} {self}"


def describe_frame(session: Session, wave: Wave, lane: int, frame: Frame, level: int = 0) -> StackFrame:
    code = session.code_of(wave)
    arguments = session.evaluator.arguments(wave, lane, frame)
    return StackFrame(level, code.function_name(frame.function), arguments, code.places[frame.pc])


def focused_stack(session: Session, most: int | None = None) -> list[StackFrame]:
    """The frames of the focused lane or host thread, innermost first."""
    wave, lane = session.focus.wave, session.focus.lane
    if wave is None:
        return session.host.frames(session.focus.host_thread)[:most] if session.is_live else []
    frames = session.focus.frames()[:most]
    return [describe_frame(session, wave, lane, frame, level) for level, frame in enumerate(frames)]


def focused_frame(session: Session) -> StackFrame | None:
    focus = session.focus
    if (wave := focus.wave) is None:
        return next(iter(focused_stack(session)[focus.level :]), None)
    return describe_frame(session, wave, focus.lane, focus.frame(), focus.level) if focus.frames() else None


def switching_line(session: Session) -> str:
    """Announces the focus."""
    focus = session.focus
    if wave := focus.wave:
        return f"[Switching to thread {focus.thread}, lane {focus.lane} ({lane_target_id(wave, focus.lane)})]"
    target_ids = [host.target_id for host in session.host.threads() if host.number == focus.thread]
    return f"[Switching to thread {focus.thread} ({''.join(target_ids)})]"


def show_frame(session: Session) -> None:
    """Print the focused frame and its source line."""
    if frame := focused_frame(session):
        session.console.say(frame.numbered)
        if frame.place:
            session.console.say(session.sources.numbered(frame.place))
    session.reporter.note_focus()
