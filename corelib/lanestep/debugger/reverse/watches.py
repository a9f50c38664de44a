"""Watchpoints as they act backwards: they stop just before the access, on the line that makes it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.points.watchpoints import Watchpoint
from lanestep.debugger.reverse.lanes import Lane, LaneSearch, counts_from
from lanestep.errors import LanestepError
from lanestep.machine.masks import lowest_lane
from lanestep.machine.memory import HOST_VISIBLE

if TYPE_CHECKING:
    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.reverse.search import Journey
    from lanestep.machine.history.log import HostWrite, Moment
    from lanestep.machine.waves import Wave


@dataclass(frozen=True)
class Access:
    """`old` is the value before it. `new` is None until it is known."""

    lanes: int
    write: bool
    old: bytes
    new: bytes | None
    #: What went wrong with the condition, if anything did.
    problem: tuple[str, ...] = ()
    #: It is no access, but the start of the call that the watched local belongs to.
    is_birth: bool = False

    @property
    def lane(self) -> int:
        """Of several lanes that store to one place, the last wins."""
        return self.lanes.bit_length() - 1 if self.write else lowest_lane(self.lanes)


class BackwardWatch(Watchpoint):
    """Stands in for a watchpoint during one journey. It never stops the machine: it leaves an `access`."""

    def __init__(self, original: Watchpoint, journey: Journey) -> None:
        vars(self).update(vars(original))
        self.original = original
        self.access: Access | None = None
        self._journey = journey
        self._size = self._value.stored_size
        self._offset = None
        address = self._value.address
        if self._wave_id is None and address and (found := self.session.machine.memory.find(address)):
            self._offset = found.offset + address - found.address

    def text(self, data: bytes) -> str:
        return self._text(data)

    def is_untouched(self, start: Moment) -> bool:
        """Whether the journal shows that nothing can fire from `start` to the next checkpoint."""
        if self.read or self._offset is None:
            return False
        return not self._journey.playback.may_have_changed(start, self._offset, self._size)

    def begin(self) -> None:
        """Memory is born holding zeros."""
        self._seen = self._now() if self.is_readable else bytes(self._size)

    def traps(self, code: CodeMap) -> dict[int, str]:
        if not (forward := super().traps(code)):
            return {}
        pcs = [pc for pc in code.pcs(self._function) if self._writes(code, pc) or self._reads(code, pc)]
        return dict.fromkeys([self._entry(code), *pcs], next(iter(forward.values())))

    def _entry(self, code: CodeMap) -> int:
        return code.program.entry if self._depth == 1 else self._function.entry

    def trapped(self, wave: Wave, lanes: int) -> None:
        code, pc = self.session.code_of(wave), wave.pc
        if not self._is_in_frame(wave):
            return
        write = self._writes(code, pc)
        if (write and self.write) or self._reads(code, pc):
            self._note(wave, lanes, write, self._now(), None if write else self._now())
        elif pc == self._entry(code):
            self.access = Access(lanes, False, b"", None, is_birth=True)

    def accessed(self, wave: Wave, lanes: int, pc: int, write: bool) -> None:
        old, self._seen = self._seen, self._now()
        # Storing an equal value is still writing it, unless by an atomic or to a neighbouring bit-field.
        is_plain = wave.program.instructions[pc].kind != "atomic" and not self._value.is_bit_field
        write &= is_plain or self._differs(old, self._seen)
        if self.write if write else self.read:
            self._note(wave, lanes, write, old, self._seen)

    def _note(self, wave: Wave, lanes: int, write: bool, old: bytes, new: bytes | None) -> None:
        """As in GDB, the condition sees the value that going back arrives at."""
        address = self._value.address
        if self.condition and new not in (None, old) and address is not None:
            with self._journey.playback.redoing():
                viewer = self._viewer() or wave
                viewer.write_memory(address, old, self._lane)
                lanes, problem = self._meeting_condition(wave, lanes)
                viewer.write_memory(address, self._seen, self._lane)
        else:
            lanes, problem = self._meeting_condition(wave, lanes)
        self.access = Access(lanes, write, old, new, tuple(problem)) if lanes else None

    def host_access(self, write: HostWrite) -> Access | None:
        """What a write that is about to be redone does to the watched place."""
        if not self.is_hit_by(write):
            return None
        assert self._value.address is not None
        old = self._seen
        self._seen = write.applied_to(self._value.address, old)
        if (write.direct and old == self._seen) or not self._holds_without_wave():
            return None
        return Access(0, True, old, self._seen)

    def is_hit_by(self, write: HostWrite) -> bool:
        address = self._value.address
        return self.write and self._offset is not None and write.overlaps(address or 0, self._size)

    def _holds_without_wave(self) -> bool:
        """A condition that needs a lane does not hold for the host."""
        if not self.condition:
            return True
        try:
            with self.session.focus.kept():
                self.session.focus.select_host()
                return any(self.session.evaluator.evaluate(f"!!({self.condition})").read())
        except LanestepError:
            return False

    def value_written(self, wave: Wave) -> bytes:
        """What the instruction that `wave` stands on puts in the watched register. This moves the machine."""
        journey, code = self._journey, self.session.code_of(wave)
        pcs, counts = range(len(code.program.instructions)), counts_from(wave.executed + 1)
        journey.first(LaneSearch(journey, Lane(wave.id, None, code), pcs, counts), journey.origin)
        return self._now()

    def unwritten_text(self) -> str:
        """The answer when a search has gone back to the place's beginning and found no write."""
        found = None if self._offset is None else self.session.machine.memory.find(self._value.address or 0)
        if found is None:
            since = "its function was called" if self.is_local else "its workgroup began"
        elif found.kind in HOST_VISIBLE:
            return f"No kernel or copy has written {self.what}: its value came from the host's own code."
        else:
            since = "it was allocated" if found.origin else "the program began"
        return f"Nothing has written {self.what} since {since}."
