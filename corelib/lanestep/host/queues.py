"""Streams: the order in which launches, copies and callbacks reach the device."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lanestep.host.calls import ApiError, Call, Wait, Waits
from lanestep.host.capture import Capture, Node

if TYPE_CHECKING:
    from lanestep.findings.ordering import Operation
    from lanestep.host.origins import Origin
    from lanestep.host.runtime import Runtime

_LEGACY_HANDLES, _PER_THREAD_HANDLE = (0, 1), 2
# As on a real device, a host that runs this far ahead waits for room.
_DEPTH = 1024
# Events measure simulated work, counted in wave instructions. Each command is charged this many besides.
_COMMAND_COST = 1000


class Action:
    """Something that a stream can do. This base class does nothing, and so marks a point in the stream."""

    title = ""  # if not the name of the call
    on_device = False  # whether it waits for the device's turn
    reaches_host = False  # whether the host could notice it without making a call

    def can_start(self, runtime: Runtime) -> bool:
        return True

    def start(self, runtime: Runtime, work: Work) -> None:
        """Does it, or sets it going. `Queues.finish(work)` must follow, now or later."""
        runtime.queues.finish(work)


MARKER = Action()


class Work:
    """An action in a stream."""

    __slots__ = ("action", "after", "done", "ended_at", "operation", "origin", "started", "stream")

    def __init__(
        self, action: Action, stream: Stream, after: list[Work], origin: Origin, operation: Operation
    ) -> None:
        self.action, self.stream, self.after = action, stream, after
        self.origin, self.operation = origin, operation
        self.started = self.done = False
        self.ended_at = 0

    def is_done(self) -> bool:
        return self.done


class Stream:
    def __init__(self, number: int, blocking: bool = True, priority: int = 0) -> None:
        self.number, self.priority = number, priority
        self.blocking = blocking  # whether it and the legacy stream wait for each other
        self.pending: deque[Work] = deque()
        self.last: Work | None = None
        self.capture: Capture | None = None
        self.captured_last: list[Node] = []


class Queues:
    """All streams of the one device."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.legacy = Stream(1)
        self._count = 1
        self._per_thread: dict[object, Stream] = {}
        self.busy: dict[Stream, None] = {}  # those with unfinished work, longest busy first
        self.captures: list[Capture] = []
        self.changed = False  # whether work may have become able to start
        self.reaching_host = 0  # unfinished works that the host could notice
        self.overhead = 0  # simulated time spent outside kernels
        self._ahead_of_legacy: dict[Stream, Work] = {}

    def create(self, blocking: bool = True, priority: int = 0) -> Stream:
        self._count += 1
        return Stream(self._count, blocking, priority)

    def stream(self, call: Call, handle: int) -> Stream:
        if handle in _LEGACY_HANDLES:
            return self.legacy
        if handle != _PER_THREAD_HANDLE:
            return self._runtime.handles.get(handle, Stream)
        if call.channel not in self._per_thread:
            self._per_thread[call.channel] = self.create()
        return self._per_thread[call.channel]

    def submit(self, call: Call, stream: Stream, action: Action, after: Sequence[Work] = ()) -> Work | None:
        """Puts an action at the end of a stream. None if the stream is being captured instead."""
        if self.captures and self._captured(call, stream, action):
            return None
        return self.enqueue(call.origin, stream, action, after)

    def enqueue(self, origin: Origin, stream: Stream, action: Action, after: Sequence[Work] = ()) -> Work:
        runtime = self._runtime
        after = [*after, *self._implied(stream)]
        operation = runtime.inspector.order.submit(
            stream.number, action.title or origin.call, origin, [work.operation for work in after]
        )
        work = Work(action, stream, [each for each in after if not each.done], origin, operation)
        stream.pending.append(work)
        stream.last = work
        if stream is self.legacy:
            self._ahead_of_legacy.clear()
        elif stream.blocking:
            self._ahead_of_legacy[stream] = work
        self.busy[stream] = None
        self.changed = True
        self.reaching_host += action.reaches_host
        runtime.polls = 0
        runtime.mappings.work_submitted()
        return work

    def make_room(self, stream: Stream) -> Waits:
        if len(stream.pending) > _DEPTH:
            yield Wait(lambda: len(stream.pending) <= _DEPTH // 2)

    def start_next(self, on_device: bool) -> bool:
        """Starts one piece of work whose turn has come, of the kind asked for. False if there is none."""
        for stream in self.busy:
            work = stream.pending[0]
            if work.started or work.action.on_device != on_device:
                continue
            if all(earlier.done for earlier in work.after) and work.action.can_start(self._runtime):
                work.started = True
                work.action.start(self._runtime, work)
                return True
        return False

    def settle(self) -> None:
        """Does all that can be done without the device's turn."""
        while self.start_next(on_device=False):
            pass
        self.changed = False

    def finish(self, work: Work, cost: int = 0) -> None:
        self.overhead += _COMMAND_COST + cost
        work.done, work.ended_at = True, self._runtime.machine.clock + self.overhead
        self.reaching_host -= work.action.reaches_host
        work.after, work.action = [], MARKER
        work.stream.pending.popleft()
        if not work.stream.pending:
            del self.busy[work.stream]
        self.changed = True

    def frontier(self, stream: Stream) -> list[Work]:
        """What must have finished for a stream to count as idle."""
        implied = self._implied(stream) if stream is self.legacy else []
        return [*implied, stream.last] if stream.last else implied

    def wait_for(self, works: Sequence[Work]) -> Waits:
        if self.changed:
            self.settle()
        for work in works:
            if not work.done:
                yield Wait(work.is_done)
        self._runtime.inspector.order.waited(*[work.operation for work in works])

    def wait_for_all(self) -> Waits:
        for work in [stream.pending[-1] for stream in self.busy]:
            if not work.done:
                yield Wait(work.is_done)
        self._runtime.inspector.order.waited_for_all()

    def _implied(self, stream: Stream) -> list[Work]:
        """The legacy stream and the blocking streams each wait for what the other side already holds."""
        if stream is self.legacy:
            return list(self._ahead_of_legacy.values())
        return [self.legacy.last] if stream.blocking and self.legacy.last else []

    def _captured(self, call: Call, stream: Stream, action: Action) -> bool:
        if stream.capture:
            stream.captured_last = [stream.capture.add(action, call.origin, stream.captured_last)]
            return True
        if stream is self.legacy:
            for capture in self.captures:
                if any(member.blocking for member in capture.streams):
                    capture.valid = False
                    raise ApiError("StreamCaptureImplicit", "It uses the default stream during a capture.")
        return False
