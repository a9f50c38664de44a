"""The state of the screen: its panes, which has the keys, and the command that is running."""

import os
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from textual.geometry import Region

from lanestep.debugger.console import Channel
from lanestep.debugger.session import Session
from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stops import State
from lanestep.debugger.views.status import Progress, StatusView
from lanestep.debugger.views.threads import Column
from lanestep_tui.actions import Actions
from lanestep_tui.bars import HEADER_HEIGHT
from lanestep_tui.drawing.inks import DARK, LIGHT
from lanestep_tui.drawing.spans import Span
from lanestep_tui.keys import Key, find_key
from lanestep_tui.layout import Slot, arrange
from lanestep_tui.panes.base import Pane
from lanestep_tui.panes.catalog import PANES
from lanestep_tui.panes.source import SourcePane
from lanestep_tui.prompt import Prompt
from lanestep_tui.transcript import Transcript
from lanestep_tui.worker import Worker, reporting

#: A command that takes longer than this many seconds is shown as running.
INSTANT = 0.25
#: Seconds for which a key waits for a running program to stop, before it is dropped.
PATIENCE = 3.0

_STILL_RUNNING = "The program is running. Press space to pause it."


class Workbench:
    """`announce` is as for Worker, and must get `finished` called. `leave` closes the screen."""

    def __init__(self, session: Session, announce: Callable[[], object], leave: Callable[[], object]) -> None:
        self.session = session
        self.leave = leave
        self.worker = Worker(session, announce)
        self.transcript = Transcript()
        self.actions = Actions(self)
        self.status = session.views.status()
        self.progress: Progress | None = None
        self.building = ""
        self.size = (80, 24)
        self.theme = LIGHT if os.environ.get("LANESTEP_THEME") == LIGHT else DARK
        self.zoomed = False
        #: A message that stands in for the footer until the next key.
        self.notice: Span | None = None
        self.prompt: Prompt | None = None
        self.overlay: Pane | None = None
        self.panes = {kind.title.lower(): kind(self) for kind in PANES}
        #: Pane names, the focused one last. Each slot shows the latest of its own.
        self._recent = list(reversed(self.panes))
        self._typed_ahead: deque[tuple[float, str]] = deque()
        self._error = ""

    def open(self) -> None:
        session = self.session
        session.console.listeners.append(self._heard)
        session.on_build = partial(setattr, self, "building")
        session.on_progress = partial(setattr, self, "progress")
        self.worker.start()
        opening, session.opening_commands = session.opening_commands, []
        for line in opening or ["start"] * (session.state is State.NOT_STARTED):
            self.run(line)
        if session.greeting:
            self.worker.submit(partial(session.console.say, session.greeting, Channel.NOTE))

    def close(self) -> None:
        self.worker.stop()
        if self._heard in self.session.console.listeners:
            self.session.console.listeners.remove(self._heard)
        self.session.on_build = self.session.on_progress = None

    def _heard(self, channel: Channel, text: str) -> None:
        self.transcript.write(channel, text)
        if channel is Channel.ERROR:
            self._error = text

    # Commands

    @property
    def running(self) -> bool:
        return self.worker.elapsed > INSTANT

    def run(self, line: str, echo: str = "") -> None:
        """Run a command as if it had been typed, so that the console teaches what each key does."""
        self._submit(self.session.execute, line, echo or line)

    def enter(self, line: str) -> None:
        self._submit(self.session.enter, line, line)

    def _submit(self, execute: Callable[[str], object], line: str, echo: str) -> None:
        def job() -> None:
            if echo:
                self.transcript.write(None, echo + "\n")
            execute(line)

        self.reveal("console")
        self.worker.submit(job)

    def select(self, *lines: str) -> None:
        """Move the debugger's focus. The panes show the result, so the console is spared it."""
        self.worker.submit(lambda: [self.session.output_of(line) for line in lines])

    def select_first(self, threads: Column) -> None:
        if len(threads):
            self.select(f"thread {threads[0]}")
        else:
            self.say("No wave is resident there.")

    def pause(self) -> None:
        self._typed_ahead.clear()
        self.worker.pause()

    def finished(self) -> None:
        self.worker.finished()
        if self.worker.busy:
            return
        if self.session.quit_status is not None:
            self.leave()
            return
        before, self.status = self.status, self.session.views.status()
        self.progress, self.building = None, ""
        for pane in self.panes.values():
            pane.stale = True
        error, self._error = self._error, ""
        self._bring_forward(before, error)
        if error and self.focused != "console":
            self.say(error.partition("\n")[0], "bad")
        while self._typed_ahead and not self.worker.busy:
            for slot in self.slots():
                self.front(slot).refresh()
            self._act(self._typed_ahead.popleft()[1])

    def _bring_forward(self, before: StatusView, error: str) -> None:
        """Focus the pane that explains what has just happened."""
        now = self.status
        if self.prompt or self.overlay is not None:
            return
        needs_room = error and ("\n" in error.strip() or now.state is State.NOT_STARTED)
        if now.stop is not before.stop and now.stop and now.stop.is_trouble:
            self.focus("findings")
        elif needs_room or (now.state is State.EXITED is not before.state):
            self.focus("console")
        elif now.stop is not before.stop and self.focused in ("console", "findings"):
            self.focus("source")

    def tick(self) -> None:
        if self.worker.pausing:
            self.worker.pause()
        while self.running and self._typed_ahead and self._works_while_running(self._typed_ahead[0][1]):
            self._act(self._typed_ahead.popleft()[1])
        waited = time.monotonic() - self._typed_ahead[0][0] if self._typed_ahead else 0
        if waited > PATIENCE and self.session.state is State.RUNNING:
            self._typed_ahead.clear()
            self.say(_STILL_RUNNING)

    def is_on(self, setting: str) -> bool:
        return self.session.settings.get(setting) == "on"

    def say(self, text: str, ink: str = "focus") -> None:
        self.notice = Span(text, ink)

    # Panes

    @property
    def focused(self) -> str:
        return self._recent[-1]

    @property
    def active(self) -> Pane:
        """The pane that has the keys."""
        return self.panes[self.focused] if self.overlay is None else self.overlay

    def pane[AnyPane: Pane](self, kind: type[AnyPane]) -> AnyPane:
        """A pane, brought up to date."""
        pane = self.panes[kind.title.lower()]
        assert isinstance(pane, kind)
        pane.refresh()
        return pane

    def slots(self) -> list[Slot]:
        width, height = self.size
        return arrange(Region(0, HEADER_HEIGHT, width, height - HEADER_HEIGHT - 1), self.focused, self.zoomed)

    def front(self, slot: Slot) -> Pane:
        return self.panes[max(slot.panes, key=self._recent.index)]

    def focus(self, name: str) -> None:
        self.prompt = self.overlay = None
        self._recent.remove(name)
        self._recent.append(name)

    def reveal(self, name: str) -> None:
        """Bring a pane forward. It gets the keys only if it covers the pane that had them."""
        if any(name in slot.panes and self.focused in slot.panes for slot in self.slots()):
            if name != self.focused:
                self.focus(name)
        else:
            self._recent.remove(name)
            self._recent.insert(-1, name)

    def show_source(self, place: SourceLine) -> None:
        self.reveal("source")
        self.pane(SourcePane).show(place)

    def back(self) -> None:
        """Return the keys to the pane that had them before."""
        self.focus(next(name for name in self._recent[-2::-1] if name != "console"))

    def ask(self, label: str, answer: Callable[[str], None], text: str = "") -> Prompt:
        """Ask for a line, at the foot of the active pane."""

        def submit(text: str) -> None:
            self.prompt = None
            answer(text)

        self.prompt = Prompt(label, submit, partial(setattr, self, "prompt", None), text)
        return self.prompt

    # Keys

    def press(self, name: str) -> None:
        """Act on a key: a character, or Textual's name for another key.

        Keys that come during a brief command wait for it, so typing ahead does what typing slowly would.
        """
        self.notice = None
        found = self._find(name)
        pauses = name == "ctrl+c" or (
            found is not None and found[1] is Actions.pause_key and not self._typed_ahead
        )
        if pauses or not self.worker.busy or (self.running and self._works_while_running(name)):
            self._act(name)
        else:
            self._typed_ahead.append((time.monotonic(), name))

    def _works_while_running(self, name: str) -> bool:
        found = self._find(name)
        return found is None or found[1].anytime or found[0] is self.prompt

    def _find(self, name: str) -> tuple[object, Key] | None:
        owners: list[object] = [self.active] if self.overlay is not None else [self.active, self.actions]
        if self.prompt:
            if len(name) == 1 or name == "space":
                return None
            owners = [self.active, self.prompt] if self.overlay is not None else [self.prompt, self.active]
        if name in ("ctrl+c", "ctrl+q", "ctrl+p", "f2"):
            owners = [self.actions]
        return next(((owner, found) for owner in owners if (found := find_key(owner, name))), None)

    def _act(self, name: str) -> None:
        if found := self._find(name):
            self.use(*found)
        elif self.prompt and (len(name) == 1 or name == "space"):
            self.prompt.insert(" " if name == "space" else name)

    def use(self, owner: object, binding: Key) -> None:
        if self.worker.busy and not binding.anytime and owner is not self.prompt:
            self.say(_STILL_RUNNING)
            return
        self.active.refresh()
        with reporting(self.session):
            binding.action(owner)
