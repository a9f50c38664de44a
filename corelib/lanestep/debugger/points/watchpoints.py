"""Watchpoints: on memory, which the core watches, and on variables in registers, which traps guard."""

from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.points.stoppoints import Stoppoint
from lanestep.debugger.stops import Stop, StopKind
from lanestep.debugger.values.formats import format_value
from lanestep.errors import LanestepError
from lanestep.machine.events import Watch
from lanestep.machine.masks import lanes_of, lanes_text, lowest_lane, mask_of

if TYPE_CHECKING:
    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.session import Session
    from lanestep.debugger.sources import Sources
    from lanestep.machine.waves import Wave

_KINDS = {(False, True): "watchpoint", (True, False): "read watchpoint", (True, True): "acc watchpoint"}
_TITLES = {"acc watchpoint": "Access (read/write) watchpoint"}
LEFT_BLOCK = "deleted because the program has left the block in\nwhich its expression is valid."


class Watchpoint(Stoppoint):
    """Watches the place that an expression names now.

    Shared memory is that of the focused workgroup. A local is the focused lane's, in the focused
    frame, and its watchpoint ends when that frame does.
    """

    def __init__(self, session: Session, expression: str, read: bool, write: bool) -> None:
        super().__init__(session, expression)
        self.kind = _KINDS[read, write]
        self.read, self.write = read, write
        session.build()
        self._bind()

    def _bind(self) -> None:
        focus = self.session.focus
        self._value = value = self.session.evaluator.evaluate(self.what)
        if value.address is None and value.register is None:
            raise CommandError(
                f"Cannot watch {self.what}: it is a computed value, kept nowhere. "
                'Watch one of its variables, as in "watch sum if sum > 10".'
            )
        self.is_local = value.register is not None or value.space == "private_lane"
        self._wave_id = focus.wave_id if self.is_local or value.space == "local" else None
        self._lane = focus.lane
        if self._wave_id is not None:
            wave = focus.require_wave()
            self._program = wave.program
            self._siblings = range(wave.group_id, wave.group_id + wave.dispatch.waves_per_group)
            self._function = focus.frame().function
            self._depth = len(focus.frames()) - focus.level
        value.read()  # for its error, if the place cannot be read
        self._seen = self._now()

    @property
    def title(self) -> str:
        return f"{_TITLES.get(self.kind, self.kind.capitalize())} {self.number}"

    def rebuilt(self, old: Sources) -> None:
        self._bind()

    def _viewer(self) -> Wave | None:
        """A wave that can see the watched place; None for global memory, or when it is gone."""
        if self._wave_id is None:
            return None
        ids = [self._wave_id] if self.is_local else self._siblings
        return next(filter(None, map(self.session.find_wave, ids)), None)

    @property
    def has_ended(self) -> bool:
        return self._wave_id is not None and self._viewer() is None

    def _now(self) -> bytes:
        value, wave = self._value, self._viewer()
        if value.register is not None:
            assert wave
            return wave.read_lane(value.register, self._lane).to_bytes(8, "little")[: value.stored_size]
        assert value.address is not None
        if wave is None:
            return self.session.machine.memory.read(value.address, value.stored_size)
        return wave.read_memory(value.address, value.stored_size, self._lane)

    def refresh(self) -> None:
        """Take what the host or the user has stored there as the old value."""
        if self._value.register is None or ((wave := self._viewer()) and self._is_in_frame(wave)):
            self._seen = self._now()

    def _is_in_frame(self, wave: Wave) -> bool:
        """In a deeper call, and until a recursive one has been cleared away, the register is not ours."""
        frames = wave.frames(self._lane)
        return len(frames) == self._depth and not frames[0].saved

    @property
    def is_readable(self) -> bool:
        address = self._value.address
        if self._wave_id is None and address is not None:
            return self.session.machine.memory.find(address) is not None
        return not self.has_ended

    def watch(self) -> Watch | None:
        """What the core should watch."""
        value, wave = self._value, self._viewer()
        if value.address is None:
            return None
        if self.is_local:
            return Watch(
                value.address,
                value.stored_size,
                self.read,
                self.write,
                wave=self._wave_id,
                lanes=1 << self._lane,
            )
        return Watch(
            value.address,
            value.stored_size,
            self.read,
            self.write,
            group=wave.group_id if wave else None,
        )

    def traps(self, code: CodeMap) -> dict[int, str]:
        if not self.is_local or self._wave_id is None or code.program is not self._program:
            return {}
        pcs = {pc for pc in code.pcs(self._function) if code.leaves(pc)}
        pcs |= {pc + 1 for pc in code.pcs(self._function) if self._writes(code, pc)}
        pcs |= {pc for pc in code.pcs(self._function) if self._reads(code, pc)}
        return dict.fromkeys(
            pcs, f"$_thread == {self.session.threads.number(self._wave_id)} && $_lane == {self._lane}"
        )

    def _writes(self, code: CodeMap, pc: int) -> bool:
        register, instruction = self._value.register, code.program.instructions[pc]
        return register is not None and instruction.result == register and pc in code.statements

    def _reads(self, code: CodeMap, pc: int) -> bool:
        return self.read and self._value.register in code.program.instructions[pc].operands

    def trapped(self, wave: Wave, lanes: int) -> Stop | None:
        code = self.session.code_of(wave)
        pc = wave.pc
        if not self._is_in_frame(wave):
            return None
        stop = None
        if self._writes(code, pc - 1):
            stop = self.accessed(wave, lanes, pc - 1, write=True)
        if stop is None and self._reads(code, pc):
            stop = self.accessed(wave, lanes, pc, write=False)
        if stop is None and code.leaves(pc):
            self.session.breakpoints.delete(self)
            message = f"Watchpoint {self.number} {LEFT_BLOCK}"
            stop = Stop(StopKind.WATCHPOINT, f"{self.what} left its scope", wave.id, self._lane, message)
        return stop

    def accessed(self, wave: Wave, lanes: int, pc: int, write: bool) -> Stop | None:
        """`lanes` have just read or written the watched place, by the instruction at `pc`."""
        old, self._seen = self._seen, self._now()
        changed = write and self._differs(old, self._seen)
        is_atomic = self.session.code_of(wave).program.instructions[pc].kind == "atomic"
        write &= self.write or not is_atomic  # an atomic reads too
        if not (self.write and (changed or self.read) if write else self.read):
            return None
        lanes, problem = self._meeting_condition(wave, lanes)
        if not lanes or not self.count_hit():
            return None
        report = [f"{self.hit_by(wave)}, with {lanes_text(lanes)}: {self.what}", ""]
        report += self._values(old) if changed else [f"Value = {self._text(self._seen)}"]
        places = self.session.code_of(wave).places
        verb = "written" if write else "read"
        lane = lowest_lane(lanes)
        if (place := places[pc]) and place != places[wave.lane_pc(lane) or pc]:
            report.append(f"It was {verb} at {place}:\n{self.session.sources.numbered(place)}")
        summary = f"watchpoint {self.number}, {self.what} {verb}"
        before = "\n".join(problem + report)
        return Stop(StopKind.WATCHPOINT, summary, wave.id, lane, before, commands=self.commands)

    def _values(self, old: bytes) -> list[str]:
        return [f"Old value = {self._text(old)}", f"New value = {self._text(self._seen)}"]

    def _text(self, data: bytes) -> str:
        return format_value(self._value.holding(self._value.unpacked(data)))

    def _differs(self, old: bytes, new: bytes) -> bool:
        return self._value.unpacked(old) != self._value.unpacked(new)

    def _meeting_condition(self, wave: Wave, lanes: int) -> tuple[int, list[str]]:
        """The lanes where the condition holds; all of them, and why, if it cannot be evaluated there."""
        if not self.condition:
            return lanes, []
        evaluator = self.session.evaluator
        try:
            value = evaluator.evaluate(f"!!({self.condition})", evaluator.viewpoint(wave, lowest_lane(lanes)))
            return mask_of(lane for lane in lanes_of(lanes) if any(value.read(lane))), []
        except LanestepError as error:
            return lanes, [f"Error in testing condition for watchpoint {self.number}:", str(error)]
