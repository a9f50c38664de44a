"""Explains a device on which no wave can progress: who waits, on what, and what keeps the writer away."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from lanestep.errors import LanestepError
from lanestep.findings.code import MARKED, Code, code_of
from lanestep.findings.finding import Finding, Kind, Moment, Place
from lanestep.findings.objects import element_guess, object_near
from lanestep.findings.progress import queue_detail
from lanestep.findings.words import kernel_name, known, place_of, position, thread_name
from lanestep.ir.types import signed
from lanestep.lowering.isa import CONSTANTS
from lanestep.machine.masks import has_lane, lane_ranges, lowest_lane, mask_of
from lanestep.machine.waves import Poll, Wave, WaveState, Writer
from lanestep.wording import counted

if TYPE_CHECKING:
    from lanestep.findings.ordering import Operation
    from lanestep.machine.machine import Machine

_MOST_PLACES = 4


class _Cause(NamedTuple):
    summary: str
    detail: str
    fix: str
    place: Place | None = None


class Hang:
    """`behind` is stream work that cannot start until a kernel here ends."""

    def __init__(self, machine: Machine, behind: Operation | None) -> None:
        self._machine, self._behind = machine, behind
        # By dispatch and pc, in order of placement.
        self._spinners: dict[tuple[int, int], list[Wave]] = defaultdict(list)
        self._at_barriers: dict[tuple[int, int], list[Wave]] = defaultdict(list)
        for wave in machine.waves():
            state = wave.state
            if state is WaveState.BARRIER:
                self._at_barriers[wave.dispatch.id, wave.pc].append(wave)
            elif state is not WaveState.NEW:
                self._spinners[wave.dispatch.id, _wait_pc(wave)].append(wave)

    def finding(self) -> Finding:
        if not self._spinners:
            return self._barrier_deadlock()
        groups = list(self._spinners.values())
        wave = groups[0][0]
        finding = self._wait(wave, poll) if (poll := wave.polled) else self._endless_loop(wave)
        lanes = poll.lanes if poll else wave.exec
        finding.kernel, finding.moment = (
            kernel_name(wave.dispatch),
            Moment(self._machine.clock, wave.id, lanes, wave.pc),
        )
        waits = [_wait_place(waves) for waves in groups[:_MOST_PLACES]]
        finding.places = waits + [place for place in finding.places if str(place) not in map(str, waits)]
        for waves in groups[1:_MOST_PLACES]:
            if other := waves[0].polled:
                finding.details.append(
                    f"at {position(_wait_place(waves))} the wait is on {_polled(waves[0], other)}"
                )
        for waves in list(self._at_barriers.values())[:_MOST_PLACES]:
            place = code_of(waves[0].dispatch).place(waves[0].pc)
            finding.details.append(f"the barrier at {position(place)} holds {counted(len(waves), 'wave')}")
        return finding

    def _endless_loop(self, wave: Wave) -> Finding:
        detail = (
            "if it polls a plain variable, the compiler has taken the read out: `check` reports that race"
        )
        fix = "check the loop's condition; a flag must be read through a volatile pointer or an atomic"
        message = (
            f"{kernel_name(wave.dispatch)} can never leave this loop: nothing that it tests ever changes"
        )
        return Finding(Kind.HANG, message, [], [detail], fix)

    def _wait(self, wave: Wave, poll: Poll) -> Finding:
        writer = wave.last_writer(poll.address)
        causes = list(self._causes(wave, poll, writer))
        message = f"{kernel_name(wave.dispatch)} waits for ever on {_polled(wave, poll)}: {causes[0].summary}"
        written, wrote_at = self._last_write(writer)
        details = [written, *(cause.detail for cause in causes if cause.detail)]
        return Finding(Kind.HANG, message, known(causes[0].place, wrote_at), details, causes[0].fix)

    def _last_write(self, writer: Writer | None) -> tuple[str, Place | None]:
        dispatches = {dispatch.id: dispatch for dispatch in self._machine.dispatches}
        if writer is None:
            return "no atomic or volatile write by a waiting kernel has changed that value", None
        if not (dispatch := dispatches.get(writer.dispatch)):
            return f"it was last written by dispatch {writer.dispatch}, which has finished", None
        name, code = thread_name(dispatch, writer.block, writer.wave_index, writer.lane), code_of(dispatch)
        wave = self._machine.wave(writer.wave)
        pc = wave.lane_pc(writer.lane) if wave else None
        if wave is None or pc is None:
            fate = "has finished"
        elif wave.state is WaveState.BARRIER:
            fate = f"waits at the barrier at {position(code.place(wave.pc))}"
        elif pc in _wait_loop(wave):
            fate = f"is itself waiting at {position(code.place(_wait_pc(wave)))}"
        else:
            fate = f"is masked off at {position(code.place(pc))}"
        place = code.place(writer.pc, "last written here")
        return f"it was last written at {position(place)} by {name}, which {fate}", place

    def _causes(self, wave: Wave, poll: Poll, writer: Writer | None) -> Iterator[_Cause]:
        """What may keep the awaited write away, likeliest first."""
        holder = self._machine.wave(writer.wave) if writer else None
        if self._machine.profile.vendor == "amd" and (masked := _masked_off(holder or wave, writer)):
            yield masked
        for dispatch in self._machine.dispatches:
            if dispatch.queued:
                summary = (
                    f"{counted(dispatch.queued, 'workgroup')} cannot start until the waiting ones make room"
                )
                fix = (
                    "launch only as many blocks as fit at once (the occupancy API says), or split the kernel"
                )
                yield _Cause(summary, queue_detail(self._machine, dispatch), fix)
        if self._behind and _may_write(self._behind):
            summary = "nothing that runs can change it, and later work in the stream waits for this kernel"
            fix = "work that a kernel waits for must go into another, non-blocking stream"
            place = place_of(self._behind.origin, f"{self._behind.title} cannot start")
            yield _Cause(summary, "", fix, place)
        if behind_barrier := self._behind_barrier():
            yield behind_barrier
        if (
            writer
            and holder
            and holder.state is not WaveState.BARRIER
            and holder.lane_pc(writer.lane) is not None
        ):
            fix = "check the awaited value and when it is reset, and take locks in one order everywhere"
            yield _Cause("every thread that could change it is waiting too", "", fix)
        fix = "check that every path sets the flag or frees the lock, and that the awaited value can come"
        yield _Cause("every thread that could change it has finished or is waiting too", "", fix)

    def _behind_barrier(self) -> _Cause | None:
        for wave, *_ in (*self._at_barriers.values(), *self._spinners.values()):
            code = code_of(wave.dispatch)
            for pc in sorted(set(wave.lane_pcs()) - {-1}):
                if (
                    code.instructions[pc].name == "barrier"
                    and (write := _next_flag_write(code, pc + 1)) is not None
                ):
                    summary = (
                        "the write that could end the wait lies behind a barrier that the waiters never reach"
                    )
                    fix = "set the flag before the barrier, or wait after it"
                    return _Cause(summary, "", fix, code.place(write, "no thread can get here"))
        return None

    def _barrier_deadlock(self) -> Finding:
        groups = list(self._at_barriers.values())
        if not groups:
            raise LanestepError("no workgroup of the kernel can be placed on the device")
        wave = groups[0][0]
        places = [
            code_of(waves[0].dispatch).place(waves[0].pc, f"{counted(len(waves), 'wave')} wait here")
            for waves in groups[:_MOST_PLACES]
        ]
        details = [queue_detail(self._machine, each) for each in self._machine.dispatches if each.queued]
        why = "some blocks that must reach it cannot start" if details else "the others wait at another one"
        if not details and wave.dispatch.finished:
            why = f"{counted(wave.dispatch.finished, 'block')} ended without reaching it"
        fix = "a grid barrier needs a cooperative launch that fits, and the same calls in every block"
        message = f"{kernel_name(wave.dispatch)} waits for ever at a barrier: {why}"
        moment = Moment(self._machine.clock, wave.id, wave.exec, wave.pc)
        return Finding(Kind.HANG, message, places, details, fix, kernel_name(wave.dispatch), moment)


def _may_write(operation: Operation) -> bool:
    call = getattr(operation.origin, "call", "")
    return any(word in call for word in ("Launch", "Memcpy", "Memset"))


def _wait_pc(wave: Wave) -> int:
    poll = wave.polled
    return poll.pc if poll else int(wave.core.spin_pc)


def _wait_loop(wave: Wave) -> range:
    latch: int = wave.core.spin_pc
    return range(wave.program.instructions[latch].imm, latch + 1)


def _wait_place(waves: list[Wave]) -> Place:
    wave, blocks = waves[0], len({wave.block for wave in waves})
    poll = wave.polled
    first = thread_name(wave.dispatch, wave.block, wave.index, lowest_lane(poll.lanes if poll else wave.exec))
    label = f"{counted(len(waves), 'wave')} in {counted(blocks, 'block')} waiting, first {first}"
    return code_of(wave.dispatch).place(_wait_pc(wave), label)


def _polled(wave: Wave, poll: Poll) -> str:
    code = code_of(wave.dispatch)
    found = object_near(wave.dispatch, poll.address)
    name = found[0].part(found[1], element_guess(code, poll.pc)) if found else f"{poll.address:#x}"
    bits = 64 if code.instructions[poll.pc].name.endswith("64") else 32
    value = signed(poll.value, bits)
    return f"{name}, which stays {value if abs(value) < 1 << 24 else hex(poll.value)}"


def _next_flag_write(code: Code, pc: int, stop_at_barriers: bool = False) -> int | None:
    """The first atomic or volatile write that can follow `pc`, leaving out those that only poll."""
    barriers = {
        at for at, each in enumerate(code.instructions) if stop_at_barriers and each.name == "barrier"
    }
    for at in sorted(code.reachable([pc], barriers)):
        instruction = code.instructions[at]
        writes = instruction.kind in ("store", "atomic") and instruction.flags & MARKED
        if writes and not instruction.flags & CONSTANTS["POLL"]:
            return at
    return None


def _masked_off(wave: Wave, writer: Writer | None) -> _Cause | None:
    """In lock-step, lanes that have left a wait loop stand still until the rest of their wave follows."""
    if wave.state is WaveState.BARRIER:
        return None
    code, loop, pcs = code_of(wave.dispatch), _wait_loop(wave), wave.lane_pcs()
    parked = [
        lane for lane, pc in enumerate(pcs) if pc >= 0 and pc not in loop and not has_lane(wave.exec, lane)
    ]
    if writer and writer.wave == wave.id and writer.lane in parked:
        parked = [writer.lane]
    else:
        ready = {
            pc for pc in set(pcs) - {-1} if _next_flag_write(code, pc, stop_at_barriers=True) is not None
        }
        parked = [lane for lane in parked if pcs[lane] in ready]
    if not parked:
        return None
    lanes = lane_ranges(mask_of(parked))
    summary = "the lane that could change it is masked off in a wave that is still waiting"
    detail = (
        f"waves run in lock-step on this device, so {lanes} cannot go on until all lanes have left the loop"
    )
    fix = "do the work and the release inside the loop that takes the lock, or let one lane per wave take it"
    return _Cause(summary, detail, fix, code.place(pcs[parked[0]], f"{lanes} masked off here"))
