"""The debugger as a Python object."""

from collections.abc import Sequence
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from lanestep.api.arguments import Size, axes_of, words_of
from lanestep.api.errors import KernelError
from lanestep.debugger.console import Channel
from lanestep.debugger.expressions.search import Search
from lanestep.debugger.extensions import Extension
from lanestep.debugger.session import Session
from lanestep.debugger.stack import focused_frame
from lanestep.debugger.stops import Stop
from lanestep.debugger.targets import MachineTarget, ProgramTarget
from lanestep.errors import LanestepError, UsageError
from lanestep.host.execution import Settings
from lanestep.machine.coordinates import parenthesised
from lanestep.machine.masks import lanes_of
from lanestep.machine.profiles import profile_for
from lanestep.toolchain.build import File

if TYPE_CHECKING:
    from lanestep.api.launching import Call
    from lanestep.debugger.sources import SourceLine
    from lanestep.debugger.values.shape import Numbers
    from lanestep.findings.finding import Finding
    from lanestep.machine.coordinates import Triple


class WorkItem(NamedTuple):
    block: Triple
    thread: Triple


def debug(
    *files: File,
    args: Sequence[File] = (),
    device: File | None = None,
    flags: Sequence[File] = (),
    check: bool = False,
    seed: int = 0,
) -> Debugger:
    """A whole program under the debugger, built and not yet started. Raises BuildError."""
    if not files:
        raise TypeError("debug takes at least one source file")
    options, arguments = words_of("flags", flags), words_of("args", args)
    profile = profile_for(device, files, options)
    session = Session(ProgramTarget(profile, files, options, arguments, Settings(seed=seed)))
    session.build()
    return Debugger(session, check)


class Debugger:
    """Use it in a `with` block. Whatever runs the program returns the Stop that it came to.

    A command that fails raises a LanestepError.
    """

    def __init__(self, session: Session, check: bool) -> None:
        #: What the console and the panes use too.
        self.session = session
        self._printed: list[str] = []
        session.console.listeners.append(self._heard)
        if check:
            self.execute("set checks on")

    def _heard(self, channel: Channel, text: str) -> None:
        if channel in (Channel.STDOUT, Channel.STDERR):
            self._printed.append(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.session.close()

    def execute(self, command: str) -> str:
        """Run any command of the console, and return what it printed."""
        return self.session.output_of(command)

    def _until_stop(self, command: str) -> Stop:
        self.execute(command)
        assert self.stop
        return self.stop

    def break_at(self, location: str | int, condition: str | None = None) -> int:
        """Set a breakpoint at a line, `"file:line"` or a function, and return its number."""
        self.execute(f"break {location} if {condition}" if condition else f"break {location}")
        return max(point.number for point in self.session.breakpoints)

    def resume(self) -> Stop:
        """Run on, or start the program if it is not running."""
        return self._until_stop("continue" if self.session.is_live else "run")

    def step(self) -> Stop:
        """Move the focused lane to its next line, into any call."""
        return self._until_stop("step")

    def next(self) -> Stop:
        """Move the focused lane to its next line, over any call."""
        return self._until_stop("next")

    def finish(self) -> Stop:
        """Run until the focused lane's function returns."""
        return self._until_stop("finish")

    def goto(self, block: Size, thread: Size = 0) -> None:
        """Focus a work-item, running on until it exists."""
        block_at, thread_at = parenthesised(axes_of("block", block)), parenthesised(axes_of("thread", thread))
        self.execute(f"goto block {block_at} thread {thread_at}")

    def __getitem__(self, expression: str) -> Numbers:
        """The expression in each lane of the focused wave, masked where a lane has no value.

        An array adds axes, and a struct has named fields.
        """
        value = self.session.evaluator.evaluate(expression)
        lanes = value.masked()
        if np.ma.flatten_mask(np.ma.getmaskarray(lanes)).all():
            value.referent.read()  # raises the reason
        return lanes

    def where(self, condition: str) -> list[WorkItem]:
        """Every resident work-item for which the condition holds."""
        self.session.require_live()
        found = Search(self.session.evaluator, condition).run().lanes
        waves = filter(None, map(self.session.find_wave, sorted(found)))
        return [
            WorkItem(wave.block, wave.thread_idx(lane)) for wave in waves for lane in lanes_of(found[wave.id])
        ]

    @property
    def stop(self) -> Stop | None:
        """The last one: its `kind`, `summary` and `findings`."""
        return self.session.control.stop

    @property
    def lane(self) -> int:
        """The focused lane: its index in the arrays that expressions give."""
        return self.session.focus.lane

    @property
    def active(self) -> list[int]:
        """The focused wave's active lanes."""
        return lanes_of(self.session.focus.require_wave().exec)

    @property
    def location(self) -> SourceLine | None:
        """The `file` and `line` of the focus."""
        frame = focused_frame(self.session) if self.session.is_live else None
        return frame.place if frame else None

    @property
    def output(self) -> str:
        """All that the program has printed."""
        return "".join(self._printed)

    @property
    def findings(self) -> list[Finding]:
        return list(self.session.inspector.report.findings)

    def open_screen(self) -> None:
        """Hand the session to the full-screen debugger, until the user quits that."""
        for screen in entry_points(group="lanestep.screens", name="default"):
            self.session.quit_status = None
            screen.load()(self.session)
            return
        raise UsageError("the screen is not installed")


class _Collector(Extension):
    """Brings a launch's results back as soon as it has finished, whichever command finished it."""

    call: Call
    has_finished = False

    def ended(self) -> None:
        if self.session.control.exit_status == 0 and not self.call.machine.dispatches:
            self.has_finished = True
            self.call.collect()


class LaunchDebugger(Debugger):
    """Debugs one launch from Python, which has no host program."""

    def __init__(self, call: Call, sources: Sequence[File], check: bool) -> None:
        super().__init__(Session(MachineTarget(call.inspector, sources, call.start)), check)
        self._collector = self.session.extension(_Collector)
        self._collector.call = call
        self.execute("start")

    def require_finished(self) -> None:
        """Raise unless the arrays hold the results of a kernel that had no bug."""
        if self.findings:
            raise KernelError(self.findings)
        if not self._collector.has_finished:
            raise LanestepError(
                "the debugger was closed before the kernel had finished; the arrays are unchanged"
            )
