"""One run of a program: the host's process and the simulated device, taking turns.

The device runs only while the host waits for it or polls it, so a run does not depend on timing. The one
exception is a host that goes quiet while the device has work that it could be watching for.
"""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from lanestep.findings.inspector import Inspector
from lanestep.host.channel import Channel, Disconnected, Request
from lanestep.host.outcomes import Crashed, Exited, FailedCall, Found, Launched, Paused, Posted, explained
from lanestep.host.patience import Patience
from lanestep.host.process import Process
from lanestep.host.runtime import Runtime
from lanestep.host.stdio import CapturedStreams, OnOutput
from lanestep.host.switchboard import Switchboard
from lanestep.machine.events import Event, EventKind, Steering
from lanestep.machine.machine import Machine

if TYPE_CHECKING:
    from lanestep.findings.finding import Note
    from lanestep.findings.suppressions import Suppression
    from lanestep.host.origins import Origin
    from lanestep.machine.history.recorder import History
    from lanestep.machine.profiles import Profile
    from lanestep.toolchain.build import Build

Outcome = Event | Launched | Found | FailedCall | Crashed | Paused | Posted | Exited

_MOST_HELD_OUTPUT = 1 << 24
_ABORT_SECONDS = 1.0


class Settings(NamedTuple):
    optimised: bool = False  # which IR runs
    seed: int = 0
    jobs: int = 1
    vgprs: int | None = None
    keep_going: bool = False  # whether the program carries on after a fault
    checks: bool = False
    profiling: bool = False
    suppressions: Sequence[Suppression] = ()
    timeout: float | None = None  # seconds, counted only while advancing
    debugging: bool = False  # the program prints by lines, and the terminal's Ctrl-C does not reach it


class Execution:
    """Starts a program, which then waits before its first line until `advance` is called.

    `argv` includes the program's name. With `on_output`, the program's standard streams are captured;
    without, they are lanestep's own. Only `pause`, `post`, `send_input` and `close_input` may be called
    from other threads while `advance` runs.
    """

    def __init__(
        self,
        build: Build,
        profile: Profile,
        argv: Sequence[str],
        settings: Settings,
        on_output: OnOutput | None = None,
        on_note: Callable[[Note], None] | None = None,
    ) -> None:
        self.settings, self.executable = settings, build.executable
        self.machine = Machine(
            profile, build, settings.optimised, seed=settings.seed, jobs=settings.jobs, vgprs=settings.vgprs
        )
        self.machine.keep_going = settings.keep_going
        self.machine.on_output = self._device_printed
        self.inspector = Inspector(self.machine, settings.checks, settings.profiling, settings.suppressions)

        # Set these to have `advance` return Launched, the machine's FINISHED, and FailedCall.
        self.report_launches = self.report_finishes = self.report_failed_calls = False
        # Told True when the host starts to wait for the device, and False before anything may print.
        self.on_turn: Callable[[bool], None] | None = None
        # Set this once GDB is attached: it maps pages for the host without a fault being counted.
        self.is_traced = False
        self.exited: Exited | None = None

        self._runtime = runtime = Runtime(build, profile, self.machine, self.inspector)
        self.machine.memory.host_maps_buffers = settings.debugging
        runtime.on_note = on_note or runtime.on_note
        self._pausing = False
        # Since its output was last fetched.
        self._host_ran = False
        self._time_left = settings.timeout
        self._board = Switchboard(self.machine.pause)
        self._streams = CapturedStreams(on_output) if on_output else None
        with contextlib.ExitStack() as undo:
            undo.callback(self._board.close)
            if self._streams:
                undo.callback(self._streams.close)
            try:
                self._process = Process(
                    build.executable,
                    argv,
                    self.machine.memory.fd,
                    self._streams,
                    settings.debugging,
                    self._board.wake,
                )
            finally:
                if self._streams:
                    self._streams.release_program_ends()
            undo.callback(self._process.close)
            self.machine.preload()  # while the program starts
            self._cleanup = undo.pop_all()
        self.pid = runtime.pid = self.machine.memory.host_process = self._process.pid
        # The signal itself would leave a core file of the whole device, and any forked processes.
        runtime.on_crash = self._process.kill
        self._board.listen(self._process.control)
        self._patience = Patience(runtime, self._process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def has_ended(self) -> bool:
        return self._process.returncode is not None

    @property
    def waiting_in(self) -> Origin | None:
        """The call in which the host waits for the device, if it does."""
        waiting = self._runtime.waiting
        return waiting[0].origin if waiting else None

    @property
    def host_may_meddle(self) -> bool:
        """Whether a thread outside any call could use mapped memory now."""
        return bool(self._runtime.mappings.live) and not self._host_activity()[0]

    def freeze_host(self) -> None:
        """Until the next `advance`. If GDB is attached, it must do this instead."""
        self._process.freeze()

    def freeze_forks(self) -> None:
        """The same for processes that share mapped memory with it, which GDB does not follow."""
        if self.machine.memory.inherited:
            self._process.freeze_descendants()

    def advance(self, steering: Steering | None = None) -> Outcome:
        """Lets host and device take turns until there is something for the caller.

        Of the machine's events it returns BUDGET, TRAP, STEPPED, WATCH, PLACED and BLOCKED. A fault, a
        report or a hang comes explained, as Found. All output so far has been delivered when it returns.
        """
        if steering and steering.budget is not None:
            steering = _ending_at(replace(steering, budget=None), self.machine.clock + steering.budget)
        self._process.thaw()
        self._runtime.on_turn = self.on_turn
        self._runtime.report_launches = self.report_launches
        self._runtime.report_failed_calls = self.report_failed_calls
        started = time.monotonic()
        self._board.deadline = None if self._time_left is None else started + self._time_left
        try:
            with self._board.attending():
                while (outcome := self._take_turn(steering)) is None:
                    pass
        finally:
            self._runtime.set_host_waits(False)
            if self._time_left is not None:
                self._time_left -= time.monotonic() - started
        # Fetching the host's buffered output takes a round trip, which a mere breather should not pay.
        breather = isinstance(outcome, Event) and outcome.kind is EventKind.BUDGET
        if not isinstance(outcome, Launched) and (
            not breather or self._host_ran or self._runtime.device_output
        ):
            self._deliver_output()
        return outcome

    def pause(self) -> None:
        """Makes `advance` return Paused: the one in progress, or else the next."""
        self._pausing = True
        self._interrupt()

    def cancel_pause(self) -> None:
        """Forgets a pause that no `advance` has answered."""
        self._pausing = False

    def post(self, message: object) -> None:
        """Makes `advance` return Posted(message)."""
        self._runtime.outcomes.append(Posted(message))
        self._interrupt()

    def send_input(self, data: bytes) -> None:
        """Adds to the captured stdin. Never blocks."""
        if self._streams:
            self._streams.send(data)

    def close_input(self) -> None:
        if self._streams:
            self._streams.send(None)

    def close(self) -> None:
        """Ends the program if it still runs. The machine can still be looked at."""
        self._cleanup.close()

    def _interrupt(self) -> None:
        self.machine.pause()
        self._board.wake()

    def _take_turn(self, steering: Steering | None) -> Outcome | None:
        runtime, board = self._runtime, self._board
        if runtime.outcomes:
            return runtime.outcomes.popleft()
        if self._pausing:
            self._pausing = False
            return Paused()
        if self._process.returncode is not None:
            return self._ended(self._process.returncode)
        if board.deadline is not None and time.monotonic() >= board.deadline:
            board.deadline = self._time_left = None
            origin = self.waiting_in or (None if self.settings.debugging else self._abort_host())
            return Found(
                [self.inspector.timed_out(self.settings.timeout or 0, origin)], fatal=True, origin=origin
            )
        try:
            if runtime.queues.changed:
                runtime.queues.settle()
            elif runtime.waiting and runtime.resume():
                pass
            elif board.knocked:
                self._host_turn(0)
            elif (seconds := self._patience.time_for_host(bool(steering and steering.focus))) != 0:
                self._host_turn(seconds)
            else:
                return self._device_turn(steering)
        except Disconnected:
            self._recover()
        return None

    def _abort_host(self) -> Origin | None:
        """Stops a busy host for good, to learn where it was and to save what it had buffered."""
        self._process.abort()
        give_up = time.monotonic() + _ABORT_SECONDS
        while (left := give_up - time.monotonic()) > 0 and not self.has_ended:
            with contextlib.suppress(Disconnected):
                self._host_turn(left)
            if self._runtime.outcomes and isinstance(crash := self._runtime.outcomes.pop(), Crashed):
                return crash.origin
        return None

    def _host_turn(self, seconds: float | None) -> None:
        """Serves the calls that come within that time."""
        for channel in self._board.callers(seconds):
            try:
                request = channel.receive()
            except Disconnected:
                self._runtime.forget(channel)
                self._board.hang_up(channel)
            else:
                self._serve(channel, request)

    def _serve(self, channel: Channel, request: Request) -> None:
        self._patience.host_called()
        self._host_ran = True
        if history := self.machine.history:
            history.host_called()
        self._runtime.serve(channel, request)

    def _recover(self) -> None:
        """A thread has died or crashed while it carried out an order."""
        for channel in self._board.channels():
            if channel.broken:
                self._runtime.forget(channel)
                if request := channel.take_interruption():
                    self._serve(channel, request)
                else:
                    self._board.hang_up(channel)

    def _device_turn(self, steering: Steering | None) -> Outcome | None:
        runtime = self._runtime
        if runtime.mappings.with_ends and (thread := runtime.idle_thread()):
            runtime.mappings.exchange_ends(thread)
        while runtime.queues.start_next(on_device=True):
            if runtime.outcomes:
                return None
        if not runtime.running:
            self._patience.device_ran(stalled=not runtime.queues.changed)
            return None
        own_until = steering.until if steering else None
        for call in runtime.waiting:
            if call.wait and call.wait.until is not None:
                steering = _ending_at(steering or Steering(), call.wait.until)
        event = self._run_device(steering)
        if runtime.device_output and runtime.waiting and event.kind is not EventKind.FINISHED:
            self._deliver_output()
        self._patience.device_ran(stalled=event.kind is EventKind.STALLED)
        if event.kind is EventKind.BUDGET and (own_until is None or self.machine.clock < own_until):
            return None
        return self._judge(event)

    def _run_device(self, steering: Steering | None) -> Event:
        if self.machine.history:
            self._show_host_to(self.machine.history)
        self._board.device_running = True
        self._runtime.set_host_waits(bool(self._runtime.waiting))
        try:
            return self.machine.run(steering)
        finally:
            self._board.device_running = False

    def _show_host_to(self, history: History) -> None:
        """Only through mapped memory can the host and a running device notice each other."""
        runtime, mappings, writes = self._runtime, self._runtime.mappings, history.host_writes
        if not mappings.live:
            writes.host_is_still = True
            return
        was_still = writes.host_is_still
        writes.host_is_still, faults = self._host_activity()
        # A thread can write and then end, with no call to tell of it.
        if not runtime.waiting or (writes.host_is_still and not was_still):
            history.host_has_run()
        writes.catch_up(None if self.is_traced else faults)
        # The checks learn from the host's page table too, and protect its pages.
        if (
            not (history.mirrors.overdue and writes.host_is_still)
            or self.inspector.checks
            or mappings.guarding
        ):
            return
        if not self._process.status.stopped and (thread := runtime.idle_thread()):
            history.mirrors.stop_watching(partial(mappings.forget_writes, thread))

    def _host_activity(self) -> tuple[bool, int | None]:
        """Whether all that can reach mapped memory are in calls, and their page faults so far, if known."""
        runtime = self._runtime
        if self.machine.memory.inherited:
            return False, None
        if runtime.waiting and (channel := runtime.waiting[0].channel).process == self.pid:
            channel.counts_faults = True  # far quicker than asking Linux
            if channel.faults:
                return True, channel.faults
        status = self._process.status
        waiting = sum(call.channel.process == self.pid for call in runtime.waiting)
        return status.threads == waiting + runtime.helper.idle, status.faults

    def _judge(self, event: Event) -> Outcome | None:
        runtime, kind = self._runtime, event.kind
        if kind is EventKind.FINISHED:
            assert event.dispatch
            runtime.queues.finish(runtime.running.pop(event.dispatch.id))
            if runtime.mappings.with_ends and (thread := runtime.idle_thread()):
                runtime.mappings.exchange_ends(thread)
            if findings := self.inspector.explain(event):
                runtime.outcomes.append(Found(findings, fatal=False))
            return event if self.report_finishes else None
        if kind is EventKind.PAUSED:
            return None
        if kind is EventKind.STALLED and not self._patience.is_hang():
            runtime.resume(stalled=True)
            return None
        if kind in (EventKind.STALLED, EventKind.FAULT, EventKind.REPORT):
            return explained(self.inspector, event)
        return event

    def _ended(self, returncode: int) -> Exited | None:
        if self.exited is None:
            self._runtime.waiting.clear()
            self._runtime.helper.idle = False
            if self._runtime.queues.busy and returncode >= 0:
                self._runtime.abandon_work()
            number = self._runtime.crash_signal or -returncode
            self.exited = Exited(returncode) if returncode >= 0 else Exited(128 + number, number)
        return self.exited

    def _device_printed(self, text: bytes) -> None:
        """Output waits for a host thread that is in a call, so as to follow what the host printed before."""
        runtime = self._runtime
        if not runtime.device_output:
            self._board.wake()  # so the device soon pauses, and this goes out with whatever has followed
        runtime.device_output += text
        if len(runtime.device_output) > _MOST_HELD_OUTPUT:
            self._deliver_output()

    def _deliver_output(self) -> None:
        runtime = self._runtime
        runtime.set_host_waits(False)
        self._host_ran = False
        text, thread = runtime.take_device_output(), runtime.idle_thread()
        if thread and not thread.broken and not (self.settings.debugging and self._process.status.stopped):
            try:
                thread.print(text)
            except Disconnected:
                self._board.wake()
            text = b""
        if self._streams:
            self._streams.drain()
            if text:
                self._streams.on_output(text, 1)
        while text and not self._streams:
            text = text[os.write(1, text) :]


def _ending_at(steering: Steering, clock: int) -> Steering:
    until = clock if steering.until is None else min(clock, steering.until)
    return replace(steering, until=until, roughly=False)
