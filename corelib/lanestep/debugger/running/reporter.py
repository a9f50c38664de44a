"""Moves the focus to a stop, and prints the stop in GDB's form."""

from typing import TYPE_CHECKING

from lanestep.debugger.stack import focused_frame, switching_line
from lanestep.debugger.stops import Stop, StopKind

if TYPE_CHECKING:
    from lanestep.debugger.session import Session


class Reporter:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._thread: object = None
        self._frame: object = None

    def note_focus(self) -> None:
        """Remember what the user has been shown, so that the next stop says only what has changed."""
        session, focus = self._session, self._session.focus
        self._thread = (focus.thread, focus.lane) if focus.wave_id else None
        if focus.wave and (frames := focus.frames()[focus.level :]):
            self._frame = frames[0].function.entry, [caller.pc for caller in frames[1:]]
        elif focus.is_on_host:
            self._frame = [frame.function for frame in session.host.frames(focus.host_thread)]
        else:
            self._frame = None

    def report(self, stop: Stop) -> None:
        session, say = self._session, self._session.console.say
        if stop.kind is StopKind.EXITED:
            say(stop.before)
            self._thread = self._frame = None
            return
        self._move_focus(stop)
        thread, frame = self._thread, self._frame
        self.note_focus()
        if stop.commands[:1] == ("silent",):
            return
        session.warn_of_edits()
        if stop.first:
            say(stop.first)
        if self._thread != thread:
            say(switching_line(session))
        if stop.before:
            say(stop.before)
        shown = focused_frame(session)
        if stop.lead_in or (shown and (stop.before or (self._thread, self._frame) != (thread, frame))):
            say(f"{stop.lead_in}{shown or ''}".rstrip(", "))
        if shown and shown.place:
            say(session.sources.numbered(shown.place))
        if stop.after:
            say(stop.after)

    def _move_focus(self, stop: Stop) -> None:
        focus = self._session.focus
        focus.chosen_lanes.clear()
        if wave := stop.wave and self._session.find_wave(stop.wave):
            focus.choose(wave, stop.lane)
        elif focus.wave_id is not None:
            focus.select_host()
