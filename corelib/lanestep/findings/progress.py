"""Tells slow from stuck: whether a running kernel still advances, and where its work goes."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from lanestep.findings.code import Code, Loop, code_of
from lanestep.findings.finding import Finding, Kind, Moment, Place
from lanestep.findings.words import kernel_name, known, place_of, position, thread_name
from lanestep.machine.masks import lowest_lane
from lanestep.machine.occupancy_report import limit_names
from lanestep.machine.waves import Wave, WaveState
from lanestep.wording import counted

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.machine import Machine

_MOST_LINES = 4
_MORE_TIME = "allow more time, or give the program a smaller problem"
# A wave that has run this many times as long as its finished peers is not just a little slower.
_OUTLIER = 100


class Sighting(NamedTuple):
    """How far a dispatch had come at some time."""

    clock: int
    finished: int


def queue_detail(machine: Machine, dispatch: Dispatch) -> str:
    fit = dispatch.launch.fit(machine.profile)
    limits = limit_names(machine.profile, fit)
    limit = f"{fit.resident_workgroups:,} fit on {machine.profile.name} at once (limited by {limits})"
    rivals = "; other kernels hold the rest of the room" * (dispatch.resident < fit.resident_workgroups)
    counts = (
        f"{dispatch.resident:,} are resident, {dispatch.queued:,} queued and {dispatch.finished:,} finished"
    )
    return (
        f"of the {counted(dispatch.total, 'workgroup')} of {kernel_name(dispatch)}, {limit}: {counts}{rivals}"
    )


class Progress:
    """One look at one dispatch. `since` is an earlier one: its launch, if nothing better."""

    def __init__(self, machine: Machine, dispatch: Dispatch, waves: list[Wave], since: Sighting) -> None:
        self._machine, self._dispatch, self._since = machine, dispatch, since
        self._code = code_of(dispatch)
        self._waves = [wave for wave in waves if wave.dispatch is dispatch]
        self._states = {wave: wave.state for wave in self._waves}
        self._work = {
            wave: wave.executed for wave, state in self._states.items() if state is not WaveState.NEW
        }

    @property
    def busiest(self) -> Wave | None:
        """The wave that has run longest, preferring one that works to one that waits."""
        return max(
            self._work,
            key=lambda wave: (self._states[wave] is WaveState.READY, self._work[wave]),
            default=None,
        )

    def lines(self) -> list[str]:
        dispatch, wave = self._dispatch, self.busiest
        counts = f"{dispatch.finished:,} of {counted(dispatch.total, 'workgroup')} finished"
        lines = [
            f"{kernel_name(dispatch)}: {counts}, {dispatch.resident:,} resident, {dispatch.queued:,} queued"
        ]
        lines += [self._verdict(), *self._whereabouts()]
        if wave and (loops := self.loops(wave)):
            place, loop = loops[0]
            endless = ", whose condition is always true" * _is_endless(self._code, loop)
            work = counted(wave.executed, "instruction")
            lines.append(f"the busiest wave has run {work}, and is in the loop at {position(place)}{endless}")
        return lines

    def _verdict(self) -> str:
        dispatch, elapsed = self._dispatch, self._machine.clock - self._since.clock
        finished = dispatch.finished - self._since.finished
        states = Counter(self._states.values())
        if states[WaveState.SPINNING] and not (states[WaveState.READY] or states[WaveState.NEW]):
            return "just now every wave polls or waits at a barrier; if that lasts, it is a hang"
        span = f"in the last {counted(elapsed, 'wave instruction')}"
        if not finished and not self._work:
            return "none of its resident waves has run yet"
        if not finished:
            return f"waves are running, but no workgroup has finished {span}"
        usual = (elapsed - sum(self._work.values())) / (finished * dispatch.waves_per_group)
        longest = max(self._work.values(), default=0)
        if 0 < usual * _OUTLIER < longest:
            return (
                f"some waves run on and on, one {longest / usual:,.0f} times as long as those that finished"
            )
        return f"work still advances: {counted(finished, 'workgroup')} finished {span}"

    def _whereabouts(self) -> list[str]:
        doing = {
            WaveState.READY: "running",
            WaveState.BARRIER: "at the barrier",
            WaveState.SPINNING: "polling",
        }
        by_pc = Counter((wave.pc, self._states[wave]) for wave in self._work)
        by_line: Counter[str] = Counter()
        for (pc, state), count in by_pc.items():
            by_line[f"{doing[state]} at {position(self._code.place(pc))}"] += count
        return [f"{counted(count, 'wave')} {where}" for where, count in by_line.most_common(_MOST_LINES)]

    def loops(self, wave: Wave) -> list[tuple[Place, Loop]]:
        """The loops that a wave and its callers are in: endless ones first, then from the outside in."""
        frames = wave.frames(lowest_lane(wave.exec)) if wave.exec else []
        loops = dict.fromkeys(loop for frame in frames for loop in self._code.loops_around(frame.pc))
        ordered = sorted(loops, key=lambda loop: _is_endless(self._code, loop))[::-1]
        return [(self._code.place(loop.latch), loop) for loop in ordered]


def _is_endless(code: Code, loop: Loop) -> bool:
    """Whether every way out of a loop has been folded away, or tests an unsigned value against zero."""
    for pc in loop.pcs:
        instruction = code.instructions[pc]
        targets = code.successors(pc)
        if instruction.name.startswith("branch_le_u") and instruction.operands[0].value == 0:
            targets = targets[:1]
        elif instruction.name.startswith("branch_lt_u") and instruction.operands[1].value == 0:
            targets = targets[1:]
        if not targets or any(target not in loop.pcs for target in targets):
            return False
    return True


def time_out(machine: Machine, seconds: float, progresses: list[Progress], host: object) -> Finding:
    heading = f"the program was still running after {seconds:g} s"
    is_busy = getattr(host, "call", "") == "the host"
    waiting = place_of(host, "the host is here" if is_busy else "the host waits here")
    details = [line for progress in progresses for line in progress.lines()]
    active = [(progress, wave) for progress in progresses if (wave := progress.busiest)]
    if machine.dispatches and not active and not is_busy:
        # Workgroups that are short run whole, so a pause finds none under way.
        dispatch = machine.dispatches[0]
        code, name = code_of(dispatch), kernel_name(dispatch)
        places = known(code.place(code.program.entry), place_of(dispatch.launch.origin, "launched here"))
        return Finding(Kind.TIMEOUT, f"{heading}, in {name}", places, details, _MORE_TIME, name)
    if not active:
        detail = f"the device is between kernels, after {counted(machine.clock, 'wave instruction')} in all"
        fix = "look at the host's own code, or for many short launches: `run --profile` counts those"
        return Finding(Kind.TIMEOUT, f"{heading}, on the host", known(waiting), details or [detail], fix)

    progress, wave = max(active, key=lambda pair: pair[1].executed)
    details = [
        *progress.lines(),
        *(other.lines()[0] for other in progresses[:_MOST_LINES] if other is not progress),
    ]
    code, name, loops = code_of(wave.dispatch), kernel_name(wave.dispatch), progress.loops(wave)
    moment = Moment(machine.clock, wave.id, wave.exec, wave.pc)
    who = thread_name(wave.dispatch, wave.block, wave.index, moment.lane)
    labels = [f"{who} is in this loop", *["and in this one"] * (_MOST_LINES - 1)]
    places = [code.place(loop.latch, label) for (_, loop), label in zip(loops, labels, strict=False)]
    if str(here := code.place(wave.pc, "it has come this far")) not in map(str, places):
        places.append(here)
    if loops and _is_endless(code, loops[0][1]):
        message = f"{heading}, in a loop of {name} that cannot end"
        fix = "the loop's condition is always true: an unsigned counter, for one, is never below zero"
    else:
        message = f"{heading}, in {'a loop of ' * bool(loops)}{name}"
        fix = f"check that the loop can end; if so, {_MORE_TIME}" if loops else _MORE_TIME
    return Finding(Kind.TIMEOUT, message, places, details, fix, name, moment)
