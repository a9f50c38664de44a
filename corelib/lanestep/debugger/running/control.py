"""Run control. Whatever moves the program goes through `RunControl.advance`."""

from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.commands.run_settings import KEEP_GOING, LOCKING
from lanestep.debugger.points.stoppoints import Catchpoint
from lanestep.debugger.running.gathering import gather
from lanestep.debugger.running.outcomes import interpret, lane_ended, trap_stop, wave_ended
from lanestep.debugger.running.waiting import waiting_stop
from lanestep.debugger.stops import State, Stop, StopKind
from lanestep.findings.finding import FINDING_STATUS
from lanestep.host.outcomes import Launched, Paused
from lanestep.machine.events import Event, EventKind, Steering
from lanestep.machine.masks import has_lane
from lanestep.machine.waves import WaveState

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.host.execution import Outcome

#: Wave instructions between looks at the wall clock, and seconds between reports of progress.
_HEARTBEAT, _PROGRESS_PERIOD = 1 << 20, 0.05
#: Threads start anew at each beat, so they get longer ones; but a step back may have to replay a whole beat.
_LONGEST_BEAT = 4


def is_event(outcome: Outcome, kind: EventKind) -> bool:
    return isinstance(outcome, Event) and outcome.kind is kind


class RunControl:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The last stop of this run.
        self.stop: Stop | None = None
        self.exit_status: int | None = None
        #: The status that the program would end with, once the host has stopped at a fatal signal.
        self.crash_status = 0
        #: Whether any run of this session has met a finding, a hang or a time-out.
        self.found_bug = False
        #: Set by `Session.pause`, until the next command.
        self.interrupted = False
        #: How many times the program has been let run.
        self.resumes = 0
        self._progress_at = 0.0

    @property
    def outcome(self) -> int:
        """The exit status that the session has earned so far."""
        if self.found_bug:
            return FINDING_STATUS
        return self.crash_status if self.exit_status is None else self.exit_status

    def check_interrupt(self) -> None:
        """Long loops call this, so that a pause ends them."""
        if self.interrupted:
            raise CommandError("Quit")

    def begin(self) -> None:
        """Start a new run, which has then yet to execute anything."""
        session = self._session
        if not session.is_built or session.state is not State.NOT_STARTED or session.target.is_stale():
            session.prepare()
        self.stop = self.exit_status = None
        self.crash_status = 0
        session.state = State.STOPPED
        session.input.flush()
        for extension in session.extensions:
            extension.started()

    def kill(self) -> None:
        message = f"[Inferior 1 (process {self._session.runner.pid}) killed]"
        self.report(Stop(StopKind.EXITED, "killed", before=message))

    def advance(self, steering: Steering | None = None) -> Outcome:
        """Let the program run until its next outcome, with the breakpoints in place."""
        session = self._session
        session.require_live()
        runner, steering = session.runner, steering or Steering()
        end = steering.until if steering.budget is None else session.clock + steering.budget
        runner.cancel_pause()
        runner.machine.keep_going = KEEP_GOING.is_on(session)
        runner.report_failed_calls = any(c.event == "hiperr" for c in session.breakpoints.enabled(Catchpoint))
        session.breakpoints.arm()
        if not session.is_in_past:
            session.host.resuming()
        self.resumes += 1
        session.state = State.RUNNING
        try:
            return self._advance_in_beats(replace(steering, budget=None), end)
        finally:
            session.state = State.STOPPED
            session.generation += 1

    def _advance_in_beats(self, steering: Steering, end: int | None) -> Outcome:
        """Comes up for air now and then, for the gauges and for signal handlers.

        A step hands these beats to its caller, since it counts from where each run starts.
        """
        session = self._session
        stepping = steering.stop_at is not None or steering.instructions is not None
        while not self.interrupted:
            until = session.clock + _HEARTBEAT * min(session.machine.jobs, _LONGEST_BEAT)
            if session.on_progress and not stepping:  # Only gauges are worth stopping more often for.
                until = min(until, max(session.launches.next_sample, session.clock + 1))
            advance = self._replay if session.is_in_past else session.runner.advance
            outcome = advance(
                replace(steering, until=until if end is None else min(until, end), roughly=end is None)
            )
            session.launches.running()
            session.launches.sample()
            if session.on_progress and monotonic() >= self._progress_at:
                self._progress_at = monotonic() + _PROGRESS_PERIOD
                session.on_progress(session.views.progress())
            if (
                not is_event(outcome, EventKind.BUDGET)
                or stepping
                or (end is not None and session.clock >= end)
            ):
                return outcome
        return Paused()

    def _replay(self, steering: Steering) -> Outcome:
        """Advances in the past, where the host takes no part."""
        session = self._session
        event = session.machine.run(steering)
        if not session.is_in_past:
            session.host.resuming()
        return Launched(event.dispatch) if event.kind is EventKind.BUDGET and event.dispatch else event

    def interpret(self, outcome: object) -> Stop | None:
        """What an outcome means, with its hits counted; None if the program should simply go on."""
        for extension in self._session.extensions:
            if stop := extension.explain(outcome):
                return stop
        return interpret(self._session, outcome)

    def run(self) -> Stop:
        """Run every wave that is not held, and the host, until something stops them."""
        session = self._session
        while True:
            outcome = self.advance()
            trapped = outcome.wave if isinstance(outcome, Event) and outcome.kind is EventKind.TRAP else None
            if stop := gather(session, trapped) if trapped else self.interpret(outcome):
                return stop

    def resume(self, passing: int = 0) -> None:
        """`continue`: run, pass so many stops at breakpoints, and report the stop after them."""
        focus = self._session.focus
        while True:
            alone = focus.wave if LOCKING.is_on(self._session) else None
            stop = self.follow(alone.id, None) if alone else self.run()
            assert stop
            passing -= 1
            if passing < 0 or stop.kind not in (
                StopKind.BREAKPOINT,
                StopKind.WATCHPOINT,
                StopKind.CATCHPOINT,
            ):
                return self.report(stop)

    def follow(
        self, wave_id: int, lane: int | None, stop_at: set[int] | None = None, instructions: int | None = None
    ) -> Stop | None:
        """Run one wave until `lane` is about to run a pc of `stop_at`, or for so many instructions.

        Returns None on getting there, or else the stop that came first. Other waves run only as needed.
        """
        session = self._session
        alone = LOCKING.value(session) != "off"
        wave = session.find_wave(wave_id)
        assert wave
        ends = session.code_of(wave).ends
        while True:
            start = wave.pc
            is_ending = lane is not None and start in ends and has_lane(wave.exec, lane)
            pcs = None if stop_at is None else stop_at | ends
            count = 1 if is_ending else instructions
            outcome = self.advance(
                Steering(focus=wave_id, lane=lane, stop_at=pcs, instructions=count, alone=alone)
            )
            stepped, trapped = is_event(outcome, EventKind.STEPPED), is_event(outcome, EventKind.TRAP)
            wave = session.find_wave(wave_id)
            if is_event(outcome, EventKind.BLOCKED):
                return waiting_stop(session, wave, lane, alone)
            if not (stepped or trapped) and (stop := self.interpret(outcome)):
                return stop
            if wave is None:
                return wave_ended(session, wave_id)
            if lane is not None and not has_lane(wave.live, lane):
                return lane_ended(session, wave, lane)
            # Another event can come just as the lane arrives, and the next run would pass that pc.
            is_there = lane is not None and has_lane(wave.exec, lane) and wave.pc in (stop_at or ())
            is_there &= stepped or (wave.pc != start and wave.state is not WaveState.BARRIER)
            if (stepped or trapped or is_there) and (stop := trap_stop(session, wave, lane)):
                return stop
            if is_there or (stepped and instructions):
                return None

    def report(self, stop: Stop) -> None:
        """Make `stop` the current one: move the focus there, print it, and tell the extensions."""
        session = self._session
        self.stop = stop
        session.generation += 1
        if stop.kind is StopKind.EXITED:
            session.close()
        session.reporter.report(stop)
        if session.is_live:
            for extension in session.extensions:
                extension.stopped(stop)
        session.interpreter.pending = [line for line in stop.commands if line != "silent"]
