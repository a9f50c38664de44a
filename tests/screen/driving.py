"""Drives the real app over a real session, by keys."""

import asyncio
import contextlib
import functools
import re
from pathlib import Path

from textual import events

from lanestep.demos.registry import FOLDER, find_demo
from lanestep_tui.app import DebuggerApp
from lanestep_tui.cli.debug import open_session
from lanestep_tui.compose import compose

PROGRAMS = Path(__file__).with_name("programs")
SMALL, MEDIUM, WIDE = (80, 24), (132, 40), (200, 60)
TOUR = ["tour.hip", "--device", "vega64"]
#: The keys that take the tour to a line where its waves have diverged.
DIVERGED = '/ "clamped" enter b c'


def demo_arguments(name):
    """Run these in FOLDER, so that no path of the checkout is shown."""
    return [argument.removeprefix(f"{FOLDER}/") for argument in find_demo(name).command_line()]


class User:
    def __init__(self, app):
        self.app = app
        self.bench = app.bench

    def send(self, *keys):
        """Keys as a terminal delivers a burst of them, with no wait between."""
        for key in keys:
            self.app.post_message(events.Key("space" if key == " " else key, key if len(key) == 1 else None))

    async def until(self, condition):
        async with asyncio.timeout(120):
            while True:
                seen = asyncio.Event()
                self.app.call_later(seen.set)
                while not seen.is_set():
                    assert self.app.return_code is None, "the app has closed"
                    await asyncio.sleep(0.001)
                if condition():
                    return
                await asyncio.sleep(0.002)

    async def settle(self):
        await self.until(lambda: not self.bench.worker.busy)
        assert "Internal error" not in self.transcript, self.transcript

    async def press(self, keys):
        """Keys with spaces between them. What is in quotes is typed."""
        await self.settle()
        for word in re.findall(r'"[^"]*"|\S+', keys):
            self.send(*(word.strip('"') if word.startswith('"') else [word]))
            await self.settle()

    async def command(self, *lines):
        await self.settle()
        for line in lines:
            self.send(":", *line, "enter")
            await self.settle()
            await self.press("escape")

    async def click(self, text, offset=0):
        """Click on the first place where the screen shows `text`."""
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        x = line.index(text) + offset
        self.app.post_message(events.MouseDown(None, x, y, 0, 0, 1, False, False, False))
        await self.settle()

    @property
    def lines(self):
        return ["".join(span.text for span in line) for line in compose(self.bench)]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def transcript(self):
        return "\n".join(entry.text for entry in self.bench.transcript.entries()[1])


@contextlib.asynccontextmanager
async def debugging(arguments, size=WIDE, settle=True):
    with open_session([*map(str, arguments)]) as session:
        app = DebuggerApp(session)
        async with app.run_test(size=size):
            user = User(app)
            if settle:
                await user.settle()
            yield user


def asynchronous(test):
    """Lets pytest run a coroutine."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run
