"""The Textual app. It brings keys, clicks and finished commands to the Workbench, and paints the result."""

import asyncio
import os
import signal

from textual import events
from textual.app import App, ComposeResult
from textual.message import Message

from lanestep.debugger.session import Session
from lanestep.errors import UsageError
from lanestep_tui.canvas import Canvas
from lanestep_tui.compose import click, compose, pane_at
from lanestep_tui.drawing.spans import Line
from lanestep_tui.workbench import Workbench
from lanestep_tui.worker import reporting

TICK = 0.08
WHEEL_ROWS = 3


class CommandFinished(Message):
    """Posted by the worker's thread."""


class DebuggerApp(App[object], inherit_bindings=False):
    TITLE = "lanestep"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.bench = Workbench(session, lambda: self.post_message(CommandFinished()), self.exit)
        self._canvas = Canvas()
        self._frame: list[Line] = []
        self._output_shown = 0

    def compose(self) -> ComposeResult:
        yield self._canvas

    def on_mount(self) -> None:
        self.bench.open()
        self.set_interval(TICK, self._tick)
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def on_unmount(self) -> None:
        self.bench.close()

    def on_resize(self, event: events.Resize) -> None:
        self.bench.size = (event.size.width, event.size.height)
        self._paint()

    def on_command_finished(self) -> None:
        self.bench.finished()
        self._respond()

    async def on_event(self, event: events.Event) -> None:
        # Input is taken here, in order, rather than after it has bubbled through the widgets' queues.
        bench = self.bench
        if isinstance(event, events.Key):
            typed = event.character if event.is_printable and event.character != " " else None
            bench.press(typed or event.key)
        elif isinstance(event, events.Paste):
            if bench.prompt:
                bench.prompt.insert(" ".join(event.text.splitlines()))
        elif isinstance(event, events.MouseDown):
            with reporting(bench.session):
                click(bench, self._frame, event.x, event.y)
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            if found := pane_at(bench, event.x, event.y):
                found[0].scroll(WHEEL_ROWS if isinstance(event, events.MouseScrollDown) else -WHEEL_ROWS)
        else:
            await super().on_event(event)
            return
        self._respond()

    def _respond(self) -> None:
        """Paint, unless a command has just begun: most end before a frame could be drawn."""
        if self.bench.running or not self.bench.worker.busy:
            self._paint()

    def _tick(self) -> None:
        self.bench.tick()
        if self.bench.running or self._output_shown != self.bench.transcript.version:
            self._respond()

    def _paint(self) -> None:
        self._output_shown = self.bench.transcript.version
        self._frame = compose(self.bench)
        self._canvas.paint(self._frame, self.bench.theme)


def open_screen(session: Session) -> int:
    """Debug `session` until the user quits, and give the status to exit with."""
    if not all(map(os.isatty, (0, 1, 2))):
        raise UsageError(
            "the screen needs a terminal; use `lanestep debug --batch -ex COMMAND` or `lanestep run`"
        )
    app = DebuggerApp(session)
    try:
        app.run()
    finally:
        app.bench.close()
    if app.return_code or session.quit_status is not None:
        return app.return_code or session.quit_status or 0
    failure = app.bench.worker.build_error
    return failure.status if failure else session.control.outcome
