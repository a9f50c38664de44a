"""The simulated runtime's state, and the life of a call from its request to its reply."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from lanestep.findings.finding import Finding, Note
from lanestep.host import tables
from lanestep.host.api import allocation, copies, devices, graphs, launches, lifetime, streams
from lanestep.host.calls import HANDLERS, ApiError, Call, Handler, Wait
from lanestep.host.channel import Channel, Request
from lanestep.host.handles import Handles
from lanestep.host.mappings import Mappings
from lanestep.host.origins import Origin, Origins
from lanestep.host.outcomes import FailedCall, Found
from lanestep.host.queues import Queues, Work

if TYPE_CHECKING:
    from lanestep.findings.inspector import Inspector
    from lanestep.host.execution import Outcome
    from lanestep.machine.machine import Machine
    from lanestep.machine.memory import Allocation
    from lanestep.machine.profiles import Profile
    from lanestep.toolchain.build import Build

# Importing these has registered their handlers.
FAMILIES = (allocation, copies, devices, graphs, launches, lifetime, streams)

_AT_ONCE = Wait(lambda: True)
_HAS_STAR = 4  # inspect.CO_VARARGS


class Runtime:
    """One program's view of one device. `Execution` decides when it serves calls and when the device runs."""

    def __init__(self, build: Build, profile: Profile, machine: Machine, inspector: Inspector) -> None:
        self.build, self.profile, self.machine, self.inspector = build, profile, machine, inspector
        self.pid = 0
        self.crash_signal = 0
        self.origins = Origins(build.executable)
        self.handles, self.mappings, self.queues = Handles(), Mappings(self), Queues(self)
        self.device = devices.DeviceState(profile)

        # What the program's shadows of its device code stand for.
        self.units: dict[int, int] = {}
        self.functions: dict[int, launches.Function] = {}
        self.variables: dict[int, Callable[[], Allocation]] = {}

        self.running: dict[int, Work] = {}  # by dispatch id
        self.waiting: list[Call] = []
        self.helper = streams.Helper()
        self.polls = 0  # queries in a row that found the device busy
        self.outcomes: deque[Outcome] = deque()
        self.device_output = bytearray()

        self.on_note: Callable[[Note], None] = lambda note: None
        self.on_turn: Callable[[bool], None] | None = None
        self._host_waits = False
        self.on_crash: Callable[[], None] = lambda: None
        self.report_launches = self.report_failed_calls = False

        self._serving: Channel | None = None
        self._handlers: dict[bytes, tuple[str, Handler, int | None]] = {}
        self._notes: dict[tuple[Origin | None, str], str] = {}

    def serve(self, channel: Channel, request: Request) -> None:
        """Answers a call, or leaves it in `waiting`."""
        name, handler, count = self._handlers.get(request.name) or self._look_up(request.name)
        call = Call(self, channel, self.origins.of(name, request.stack), request.payload)
        self._serving = channel
        channel.on_signal = self._admit if self._may_guard else None
        try:
            if channel.process != self.pid or channel is self.helper.channel:
                handler = lifetime.permitted(call, handler)
            call.steps = handler(call, *request.words[:count])
        except ApiError as error:
            self._fail(call, error)
        self._proceed(call)

    def resume(self, stalled: bool = False) -> bool:
        """Lets one waiting call go on, if any can."""
        for call in self.waiting:
            assert call.wait
            ready, until = call.wait
            if ready() or (until is not None and (stalled or self.machine.clock >= until)):
                self.waiting.remove(call)
                if history := self.machine.history:
                    history.host_writes.end_device_turn()
                self._proceed(call)
                return True
        return False

    def forget(self, channel: Channel) -> None:
        """Drops the call of a thread that has ended or crashed."""
        self.waiting = [call for call in self.waiting if call.channel is not channel]
        self._serving = None
        if channel is self.helper.channel:
            self.helper.idle = False

    def idle_thread(self) -> Channel | None:
        """A thread of the program that can take orders now, because it is in a call."""
        if self._serving:
            return self._serving
        if self.waiting:
            return self.waiting[0].channel
        return self.helper.channel if self.helper.idle else None

    def note(self, message: str, origin: Origin | None = None, topic: str = "") -> None:
        """Reports a note. Later ones on the same topic from the same place only add to its count."""
        message = self._notes.setdefault((origin, topic or message), message)
        if note := self.inspector.report.note(message, origin.location if origin else None):
            self.set_host_waits(False)
            self.on_note(note)

    def found(self, findings: list[Finding], origin: Origin, fault: bool = False) -> None:
        """Reports the news about something that the host did."""
        if findings:
            self.outcomes.append(Found(findings, fault and not self.machine.keep_going, origin=origin))

    def refuse_during_capture(self, call: Call) -> None:
        """For calls that a capture cannot record, unless it was begun in a mode that allows them."""
        for capture in self.queues.captures:
            if capture.forbids(call.channel.thread):
                raise capture.refuse()

    def prepare_for_host(self, thread: Channel) -> None:
        """Brings the host's view of the device up to date, before a thread returns to the program's code."""
        self.set_host_waits(False)
        mappings = self.mappings
        if self.device_output:
            thread.print(self.take_device_output())
        if mappings.with_ends:
            mappings.push_ends(thread)
        if self._may_guard:
            unsettled = self.inspector.checks and not self.inspector.order.settled
            mappings.guard(thread, unsettled and self.helper.running is None)

    def set_host_waits(self, waits: bool) -> None:
        if self.on_turn and waits != self._host_waits:
            self._host_waits = waits
            self.on_turn(waits)

    def take_device_output(self) -> bytes:
        text, self.device_output = bytes(self.device_output), bytearray()
        return text

    def abandon_work(self) -> None:
        """Drops what the program has left unfinished at its exit, and says so."""
        works = [work for stream in self.queues.busy for work in stream.pending if work.action.title]
        if works:
            self.note(
                f"the program exited before {works[0].action.title} had finished\n"
                "Synchronize with the device before leaving.",
                works[0].origin,
            )
        self.queues.busy.clear()
        self.running.clear()
        self.machine.cancel()

    @property
    def _may_guard(self) -> bool:
        return self.mappings.guarding or bool(self.mappings.live and self.inspector.checks)

    def _admit(self, channel: Channel, signal: Request) -> bool:
        """A call's own parameters may lie in guarded pages, as in `hipMalloc(&managed->data, size)`."""
        call = Call(self, channel, self.origins.of("the host", signal.payload), signal.payload)
        return lifetime.admitted(call, *signal.words[:4])

    def _look_up(self, packed_name: bytes) -> tuple[str, Handler, int | None]:
        name = packed_name.rstrip(b"\0").decode()
        handler = HANDLERS[name.removeprefix("hip").removeprefix("cuda")]
        if name == "hipLaunchKernel" and self.build.language == "cuda":
            name = "cudaLaunchKernel"  # clang turns <<<...>>> into HIP's call in both languages
        # A handler takes as many words as it names; one that names none but `*words` gets them all.
        code = handler.__code__
        self._handlers[packed_name] = (
            name,
            handler,
            None if code.co_flags & _HAS_STAR else code.co_argcount - 1,
        )
        return self._handlers[packed_name]

    def _proceed(self, call: Call) -> None:
        self._serving = call.channel
        try:
            call.wait = next(call.steps, None) if call.steps else None
        except ApiError as error:
            call.wait = None
            self._fail(call, error)
        if self.queues.changed:
            self.queues.settle()
        if call.wait is None and self.outcomes:
            call.wait = _AT_ONCE  # the thread stays in its call while the news is shown
        if call.wait:
            self.waiting.append(call)
        elif not (self.helper.idle and call.channel is self.helper.channel):
            if call.channel.process == self.pid:
                self.prepare_for_host(call.channel)
            call.channel.reply(call.result)
        self._serving = None

    def _fail(self, call: Call, error: ApiError) -> None:
        origin = call.origin
        call.result, name = tables.error("hip" if origin.call.startswith("hip") else "cuda", error.name)
        if error.reason:
            self.note(f"{error.subject or origin.call} failed with {name}\n{error.reason}", origin, name)
        if self.report_failed_calls and error.name != "NotReady":
            self.outcomes.append(FailedCall(origin, name))
