"""The one object behind the panes, the batch console and Python."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from lanestep.debugger.codemap import CodeMap
from lanestep.debugger.commands.registry import CommandError, complete_line, load_commands
from lanestep.debugger.console import Console
from lanestep.debugger.expressions.evaluator import Evaluator
from lanestep.debugger.extensions import ALWAYS_ON, Extension
from lanestep.debugger.focus import Focus
from lanestep.debugger.hostcode.with_gdb import HostCode
from lanestep.debugger.interpreter import Interpreter
from lanestep.debugger.launches import LaunchLog
from lanestep.debugger.numbering import ThreadNumbers
from lanestep.debugger.points.breakpoints import Breakpoints
from lanestep.debugger.running.control import RunControl
from lanestep.debugger.running.reporter import Reporter
from lanestep.debugger.sources import Sources, file_label
from lanestep.debugger.stops import State
from lanestep.debugger.typeahead import TypeAhead
from lanestep.debugger.views.catalog import Views

if TYPE_CHECKING:
    from lanestep.debugger.targets import Runner, Target
    from lanestep.debugger.views.status import Progress
    from lanestep.findings.inspector import Inspector
    from lanestep.lowering.program import Program
    from lanestep.machine.history.recorder import History
    from lanestep.machine.machine import Machine
    from lanestep.machine.waves import Wave


class Session:
    """Debugs one target, over any number of runs. It builds the target when it first needs to.

    Threads: call `execute` from one thread at a time, and take `views` only while no command runs.
    `pause`, `send_input`, `close_input` and `state` are safe from any thread at any time. Console
    listeners, `on_build` and `on_progress` may be called on any thread.
    """

    def __init__(self, target: Target) -> None:
        load_commands()
        self.target = target
        self.profile = target.profile
        self.state = State.NOT_STARTED
        self.settings: dict[str, str] = {}
        #: What a front end should run first; with none, the screen runs `start`.
        self.opening_commands: list[str] = []
        #: Words for the screen to show once those have run.
        self.greeting = ""
        #: Set by `quit`: the status that the front end should now exit with.
        self.quit_status: int | None = None
        #: Told what a build is doing.
        self.on_build: Callable[[str], None] | None = None
        #: Given a snapshot some twenty times a second while the device runs.
        self.on_progress: Callable[[Progress], None] | None = None
        #: Goes up whenever waves may have moved, come or gone.
        self.generation = 0
        self.console = Console()
        self.input = TypeAhead(self)
        self.sources = Sources(target.files, {})
        self.threads = ThreadNumbers()
        self.launches = LaunchLog(self)
        self.focus = Focus(self)
        self.breakpoints = Breakpoints(self)
        self.control = RunControl(self)
        self.reporter = Reporter(self)
        self.interpreter = Interpreter(self)
        self.views = Views(self)
        self._runner: Runner | None = None
        self._edits_told: set[str] = set()
        self._code: dict[Program, CodeMap] = {}
        self._extensions: dict[type[Extension], Extension] = {}
        self.host = self.extension(HostCode)
        for extension in ALWAYS_ON:
            self.extension(extension)

    def execute(self, line: str) -> None:
        """Run one command. Its output goes to `console`; a failure raises a LanestepError."""
        self.interpreter.execute(line)

    def enter(self, line: str) -> bool:
        """Run a line that the user typed, and say whether it worked. A failure goes to the console.

        The line joins `interpreter.history`, and an empty one repeats the last step.
        """
        return self.interpreter.enter(line)

    def output_of(self, line: str) -> str:
        """Run one command and return what it printed."""
        with self.console.capture() as pieces:
            self.execute(line)
        return "".join(pieces)

    def complete(self, line: str) -> list[str]:
        """The whole lines that `line` could become by finishing its last word."""
        return complete_line(self, line)

    def pause(self) -> None:
        """Stop whatever command is running, as soon as possible."""
        self.control.interrupted = True
        if runner := self._runner:
            runner.pause()

    def send_input(self, text: str) -> None:
        """Give the program `text` on its standard input."""
        self.input.send(text.encode(errors="replace"))

    def close_input(self) -> None:
        self.input.send(None)

    @property
    def is_live(self) -> bool:
        """Whether the program has started and not ended."""
        return self.state in (State.RUNNING, State.STOPPED)

    @property
    def history(self) -> History | None:
        """What the running program can go back in, if one is kept."""
        return self.machine.history if self.is_live else None

    @property
    def is_in_past(self) -> bool:
        """Whether the device has gone back, so that running it replays its history."""
        return (history := self.history) is not None and history.in_past

    def require_live(self) -> None:
        if not self.is_live:
            raise CommandError("The program is not being run.")

    @property
    def runner(self) -> Runner:
        """What runs the program. Asking for it builds the target, if that has not happened yet."""
        return self._runner or self.prepare()

    @property
    def machine(self) -> Machine:
        """Before `run` and after the end, an idle machine, whose image can still be read."""
        return self.runner.machine

    @property
    def inspector(self) -> Inspector:
        return self.runner.inspector

    @property
    def is_built(self) -> bool:
        return self._runner is not None

    @property
    def clock(self) -> int:
        return self._runner.machine.clock if self._runner else 0

    @property
    def evaluator(self) -> Evaluator:
        return self.extension(Evaluator)

    def find_wave(self, wave_id: int) -> Wave | None:
        """A resident wave. Keep ids across a resume, never Wave objects."""
        return self.machine.wave(wave_id) if self.is_live else None

    def code(self, program: Program) -> CodeMap:
        if program not in self._code:
            self._code[program] = CodeMap(program, self.machine.image, self.sources)
        return self._code[program]

    def code_of(self, wave: Wave) -> CodeMap:
        return self.code(wave.program)

    def extension[AnyExtension: Extension](self, kind: type[AnyExtension]) -> AnyExtension:
        if kind not in self._extensions:
            self._extensions[kind] = kind(self)
        return cast(AnyExtension, self._extensions[kind])

    @property
    def extensions(self) -> list[Extension]:
        return list(self._extensions.values())

    def build(self) -> None:
        """Make sure that there is a build. An existing one is kept, even if its sources were edited."""
        if self._runner is None:
            self.prepare()

    def warn_of_edits(self) -> None:
        """Say, once for each file, that it is no longer what was built."""
        for file in sorted(set(self.target.edited()) - self._edits_told):
            self._edits_told.add(file)
            self.console.warn(
                f'{file_label(file)} has changed since it was built. "restart" takes up a new build.'
            )

    def prepare(self) -> Runner:
        """Build the target, or rebuild what was edited, and get a new run ready in place of the old.

        If the build fails, the old run stays as it was.
        """
        before, self.state = self.state, State.BUILDING
        try:
            runner = self.target.prepare(self)
        finally:
            self.state = before
        self.close()
        is_restart, self._runner, self.state = self._runner is not None, runner, State.NOT_STARTED
        old, self.sources = self.sources, Sources(self.target.files, runner.machine.image.build.carried)
        self.threads = ThreadNumbers()
        self.launches = LaunchLog(self)
        self._code.clear()
        self._edits_told.clear()
        self.breakpoints.rebuilt(old)
        if is_restart:
            gc.collect()  # A machine is a few objects in a cycle that hold a great deal of memory.
        return runner

    def close(self) -> None:
        """End the program, if it is running. The session can run it again."""
        if self.is_live:
            for extension in self.extensions:
                extension.ended()
        self.host.close()
        if self._runner:
            self.state = State.EXITED
            self._runner.close()
        self.focus.select_host()
        self.generation += 1

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
