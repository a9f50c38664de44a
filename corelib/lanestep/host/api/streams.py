"""Streams, events and host callbacks."""

from typing import TYPE_CHECKING

from lanestep.host.calls import ApiError, Call, Wait, Waits, answers, check_flags, needed
from lanestep.host.queues import MARKER, Action, Stream, Work
from lanestep.ir.types import signed

if TYPE_CHECKING:
    from lanestep.host.capture import Capture, Node
    from lanestep.host.channel import Channel
    from lanestep.host.runtime import Runtime

_NON_BLOCKING = 1
_EVENT_FLAGS, _DISABLE_TIMING = 0xE000_0007, 2
_TICKS_PER_MILLISECOND = 1e6
# Wave instructions that the device runs for a query. They double with each "not ready" in a row.
_FIRST_POLL, _MOST_DOUBLINGS = 10_000, 10


class Event:
    def __init__(self, timed: bool) -> None:
        self.timed = timed
        self.work: Work | None = None  # where it was last recorded
        self.capture: Capture | None = None  # or the capture, and the point in it
        self.captured: list[Node] = []


class Helper:
    """The stub's own thread, which runs callbacks. It starts when first needed."""

    def __init__(self) -> None:
        self.started = False
        self.channel: Channel | None = None
        self.idle = False
        self.running: Work | None = None

    def start(self, call: Call) -> None:
        if not self.started and call.channel.spawn_helper():
            raise ApiError("OperatingSystem", "The host process cannot start another thread.")
        self.started = True


class Callback(Action):
    on_device = reaches_host = True

    def __init__(self, call: Call, function: int, *arguments: int) -> None:
        self.function, self.arguments = needed(function), arguments
        call.runtime.helper.start(call)

    def can_start(self, runtime: Runtime) -> bool:
        return runtime.helper.idle

    def start(self, runtime: Runtime, work: Work) -> None:
        helper = runtime.helper
        assert helper.channel
        helper.idle, helper.running = False, work
        runtime.inspector.order.waited(work.operation)
        runtime.prepare_for_host(helper.channel)
        helper.channel.call(self.function, *self.arguments)


@answers("serve")
def helper_ready(call: Call) -> None:
    """The runtime leaves this call unanswered until it has a callback to run."""
    helper = call.runtime.helper
    if helper.running:
        call.runtime.queues.finish(helper.running)
    helper.channel, helper.idle, helper.running = call.channel, True, None
    call.runtime.queues.changed = True


@answers("StreamCreate", "StreamCreateWithFlags", "StreamCreateWithPriority")
def create_stream(call: Call, out: int, flags: int, priority: int) -> None:
    check_flags(flags, _NON_BLOCKING)
    runtime, device = call.runtime, call.runtime.device
    priority = max(device.greatest_priority, min(signed(priority), device.least_priority))
    call.put(out, "Q", runtime.handles.add(runtime.queues.create(not flags, priority)))


@answers("StreamDestroy")
def destroy_stream(call: Call, handle: int) -> None:
    call.runtime.handles.remove(handle, Stream)


@answers("StreamGetFlags")
def stream_flags(call: Call, handle: int, out: int) -> None:
    call.put(out, "I", not call.runtime.queues.stream(call, handle).blocking)


@answers("StreamGetPriority")
def stream_priority(call: Call, handle: int, out: int) -> None:
    call.put(out, "i", call.runtime.queues.stream(call, handle).priority)


@answers("StreamSetAttribute")
def set_stream_attribute(call: Call, handle: int, attribute: int, value: int) -> None:
    """A stream's attributes are hints for a cache or a scheduler, and change no result."""
    call.runtime.queues.stream(call, handle)
    needed(value)


def _frontier(call: Call, handle: int) -> list[Work]:
    stream = call.runtime.queues.stream(call, handle)
    if stream.capture:
        raise stream.capture.refuse()
    return call.runtime.queues.frontier(stream)


def _query(call: Call, works: list[Work]) -> Waits:
    """A poll gives the device a measured turn, so the number of polls is the same in every run."""
    runtime = call.runtime

    def finished() -> bool:
        return all(work.done for work in works)

    if not finished():
        yield Wait(finished, runtime.machine.clock + (_FIRST_POLL << min(runtime.polls, _MOST_DOUBLINGS)))
    if not finished():
        runtime.polls += 1
        raise ApiError("NotReady")
    yield from runtime.queues.wait_for(works)


@answers("StreamSynchronize")
def synchronize_stream(call: Call, handle: int) -> Waits:
    return call.runtime.queues.wait_for(_frontier(call, handle))


@answers("StreamQuery")
def query_stream(call: Call, handle: int) -> Waits:
    return _query(call, _frontier(call, handle))


@answers("StreamAddCallback")
def add_callback(call: Call, handle: int, function: int, data: int, flags: int) -> None:
    check_flags(flags, 0)
    queues = call.runtime.queues
    queues.submit(call, queues.stream(call, handle), Callback(call, function, handle, 0, data))


@answers("LaunchHostFunc")
def launch_host_function(call: Call, handle: int, function: int, data: int) -> None:
    queues = call.runtime.queues
    queues.submit(call, queues.stream(call, handle), Callback(call, function, data))


@answers("EventCreate", "EventCreateWithFlags")
def create_event(call: Call, out: int, flags: int) -> None:
    check_flags(flags, _EVENT_FLAGS)
    call.put(out, "Q", call.runtime.handles.add(Event(timed=not flags & _DISABLE_TIMING)))


@answers("EventDestroy")
def destroy_event(call: Call, handle: int) -> None:
    call.runtime.handles.remove(handle, Event)


@answers("EventRecord", "EventRecordWithFlags")
def record_event(call: Call, handle: int, stream_handle: int) -> None:
    event, queues = call.runtime.handles.get(handle, Event), call.runtime.queues
    stream = queues.stream(call, stream_handle)
    event.capture, event.captured = stream.capture, list(stream.captured_last)
    event.work = None if stream.capture else queues.submit(call, stream, MARKER)


@answers("StreamWaitEvent")
def wait_for_event(call: Call, stream_handle: int, handle: int) -> None:
    event, queues = call.runtime.handles.get(handle, Event), call.runtime.queues
    stream = queues.stream(call, stream_handle)
    if (capture := event.capture) and capture in queues.captures:
        if stream is queues.legacy:
            raise capture.refuse("StreamCaptureImplicit")
        if stream.capture is None:
            stream.capture = capture
            capture.streams.append(stream)
        elif stream.capture is not capture:
            raise capture.refuse("StreamCaptureMerge")
        stream.captured_last = list(dict.fromkeys(stream.captured_last + event.captured))
    elif event.work and stream.capture:
        raise stream.capture.refuse("StreamCaptureIsolation")
    elif event.work:
        queues.submit(call, stream, MARKER, [event.work])


def _recorded(call: Call, handle: int) -> list[Work]:
    event = call.runtime.handles.get(handle, Event)
    if event.capture and event.capture in call.runtime.queues.captures:
        raise event.capture.refuse("CapturedEvent")
    return [event.work] if event.work else []


@answers("EventSynchronize")
def synchronize_event(call: Call, handle: int) -> Waits:
    return call.runtime.queues.wait_for(_recorded(call, handle))


@answers("EventQuery")
def query_event(call: Call, handle: int) -> Waits:
    return _query(call, _recorded(call, handle))


@answers("EventElapsedTime")
def elapsed_time(call: Call, out: int, start: int, stop: int) -> Waits:
    works = _recorded(call, start) + _recorded(call, stop)
    if len(works) < 2:
        raise ApiError("InvalidHandle", "Both events must have been recorded.")
    if not all(call.runtime.handles.get(handle, Event).timed for handle in (start, stop)):
        raise ApiError("InvalidHandle", "One of the events was created with timing disabled.")
    yield from _query(call, works)
    call.put(out, "f", (works[1].ended_at - works[0].ended_at) / _TICKS_PER_MILLISECOND)
