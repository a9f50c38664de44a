"""What a session debugs: a whole program, or launches on a machine that has no host process."""

import codecs
import os
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.console import Channel
from lanestep.findings.render import render_note
from lanestep.host.execution import Execution, Settings
from lanestep.host.machine_run import MachineRun
from lanestep.text import read_at_most
from lanestep.toolchain import build

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.findings.inspector import Inspector
    from lanestep.host.execution import Outcome
    from lanestep.host.origins import Origin
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.events import Steering
    from lanestep.machine.machine import Machine
    from lanestep.machine.profiles import Profile

LARGEST_INPUT = 1 << 28


class Runner(Protocol):
    """One run. `host.execution.Execution` is the usual kind, and says what each member means."""

    machine: Machine
    inspector: Inspector
    report_failed_calls: bool

    @property
    def pid(self) -> int: ...
    @property
    def waiting_in(self) -> Origin | None: ...
    def advance(self, steering: Steering | None = None) -> Outcome: ...
    def pause(self) -> None: ...
    def cancel_pause(self) -> None: ...
    def send_input(self, data: bytes) -> None: ...
    def close_input(self) -> None: ...
    def close(self) -> None: ...


class Target:
    """Makes a session's runs. `files` are the user's sources, as far as they are known."""

    #: Whether `Session.send_input` reaches the program.
    takes_input = False

    def __init__(self, profile: Profile, files: Sequence[build.File]) -> None:
        self.profile = profile
        self.files = [os.fspath(file) for file in files]
        self.name = os.path.basename(self.files[0])
        self.arguments: list[str] = []
        self.input_file: str | None = None

    def prepare(self, session: Session) -> Runner:
        """A run that has not begun, and that reports its launches."""
        raise NotImplementedError

    def is_stale(self) -> bool:
        """Whether the last run that it prepared is no longer what `prepare` would give."""
        return False

    def edited(self) -> list[str]:
        """The sources that no longer hold what was built."""
        return []

    def host_may_define(self, pattern: str) -> bool:
        """Whether the host's code could have a function whose symbol matches."""
        return False


class ProgramTarget(Target):
    """Sources, or a program built by `lanestep cc`.

    Its standard streams go through the session's console, unless `captured` is false: then they are ours.
    """

    def __init__(
        self,
        profile: Profile,
        files: Sequence[build.File],
        flags: Sequence[str] = (),
        arguments: Sequence[str] = (),
        settings: Settings | None = None,
        captured: bool = True,
    ) -> None:
        super().__init__(profile, files)
        self.arguments = list(arguments)
        self.takes_input = captured
        self.build: build.Build | None = None
        self._inputs, self._flags = list(self.files), list(flags)
        self._settings = (settings or Settings())._replace(debugging=True, optimised=False)
        self._prepared_for: tuple[list[str], str | None] = [], None

    def prepare(self, session: Session) -> Runner:
        target = self.profile.build_target
        built = build.build(self._inputs, target, self._flags, True, session.on_build, build.Purpose.DEBUG)
        fed = None if self.input_file is None else _read_input(self.input_file)
        execution = Execution(
            built,
            self.profile,
            [os.path.splitext(self._inputs[0])[0], *self.arguments],
            self._settings,
            _decoded_into(session) if self.takes_input or fed is not None else None,
            lambda note: session.console.say(render_note(note), Channel.NOTE),
        )
        execution.report_launches = True
        if fed is not None:
            execution.send_input(fed)
            execution.close_input()
        self.build, self.files = built, [os.fspath(file) for file in built.sources]
        self._prepared_for = list(self.arguments), self.input_file
        return execution

    def is_stale(self) -> bool:
        return self._prepared_for != (self.arguments, self.input_file) or bool(self.edited())

    def edited(self) -> list[str]:
        return [os.fspath(file) for file in self.build.changed_sources()] if self.build else []

    def host_may_define(self, pattern: str) -> bool:
        symbols = self.build.executable.read_bytes() if self.build else b""
        return re.search(rf"\x00(?:{pattern})\x00".encode(), symbols) is not None


def _read_input(name: str) -> bytes:
    try:
        return read_at_most(name, LARGEST_INPUT)
    except OSError as error:
        raise CommandError(f"{name}: {error.strerror}.") from None


def _decoded_into(session: Session) -> Callable[[bytes, int], None]:
    channels = {1: Channel.STDOUT, 2: Channel.STDERR}
    decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in channels}
    return lambda data, stream: session.console.write(channels[stream], decoders[stream].decode(data))


class MachineTarget(Target):
    """A machine that someone else has set up. Each run calls `launch`, and ends when the machine is idle."""

    def __init__(
        self, inspector: Inspector, files: Sequence[build.File], launch: Callable[[], Dispatch]
    ) -> None:
        super().__init__(inspector.machine.profile, files)
        self._inspector, self._launch = inspector, launch

    def prepare(self, session: Session) -> Runner:
        write = _decoded_into(session)
        self._inspector.machine.on_output = lambda data: write(data, 1)
        return MachineRun(self._inspector, self._launch)
