"""Source stepping. It follows the focused lane, and other waves run only while its own cannot."""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.running.returned import returned_text
from lanestep.debugger.stops import Stop, StopKind

if TYPE_CHECKING:
    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.locations import Site
    from lanestep.debugger.session import Session
    from lanestep.lowering.program import Frame
    from lanestep.machine.waves import Wave


class Stride(Enum):
    INTO = auto()  # to the next line, in a function that this one calls if there is one
    OVER = auto()  # to the next line of this function
    ONWARD = auto()  # the same, but not back up a loop


def step_targets(code: CodeMap, frame: Frame, stride: Stride) -> set[int]:
    """The pcs where a step from `frame` may end, other than by returning."""
    here = code.places[frame.pc]
    own = code.statements_of(frame.function)
    targets = {pc for pc, place in own.items() if place != here}
    if stride is Stride.ONWARD:
        return {pc for pc in targets if pc > frame.pc}
    return targets | code.first_statements if stride is Stride.INTO else targets


class LaneStepper:
    """Moves the lane that has the focus when it is made. Each method returns its stop, unreported."""

    def __init__(self, session: Session) -> None:
        self._session = session
        session.focus.frame()
        self._wave_id = session.focus.require_wave().id
        self._lane = session.focus.lane
        self._code = session.code_of(self._wave)

    @property
    def _wave(self) -> Wave:
        wave = self._session.find_wave(self._wave_id)
        assert wave is not None
        return wave

    def _frames(self) -> list[Frame]:
        return self._wave.frames(self._lane)

    def _arrived(self) -> Stop:
        return Stop(StopKind.STEP, "step", self._wave_id, self._lane)

    def _run_to(self, pcs: Collection[int]) -> Stop | None:
        """None once the lane is about to run one of `pcs`; else what stopped it first."""
        return self._session.control.follow(self._wave_id, self._lane, stop_at=set(pcs))

    def _return_to(self, depth: int) -> Stop | None:
        """Run until the lane's stack is `depth` frames deep."""
        while len(frames := self._frames()) > depth:
            if stop := self._run_to([frames[-depth].pc + 1]):
                return stop
        return None

    def _depth(self) -> int:
        """How deep the focused frame is, counting the kernel's as 1."""
        return max(len(self._frames()) - self._session.focus.level, 1)

    def line(self, stride: Stride) -> Stop:
        depth = self._depth()
        frames = self._frames()[-depth:]
        stop = self._return_to(depth)
        while stop is None:
            targets = step_targets(self._code, frames[0], stride)
            now = self._frames()
            # After a return, the caller's next line may start right here.
            if now[0].pc != frames[0].pc and now[0].pc in targets:
                break
            stop = self._line_or_return(frames, targets, stride)
            if stop or len(self._frames()) >= len(frames):
                break
            frames = frames[1:]
        return stop or self._arrived()

    def _line_or_return(self, frames: list[Frame], targets: set[int], stride: Stride) -> Stop | None:
        here, depth = self._code.places[frames[0].pc], len(frames)
        stops = targets | {caller.pc + 1 for caller in frames[1:2]}
        while not (stop := self._run_to(stops)):
            now = self._frames()
            if len(now) > depth and stride is not Stride.INTO:  # this function again, by recursion
                if stop := self._return_to(depth):
                    break
                now = self._frames()
            pc = now[0].pc
            if len(now) < depth or (pc in targets and (len(now) > depth or self._code.places[pc] != here)):
                break
        return stop

    def instruction(self, over_calls: bool) -> Stop:
        """Move the wave by one instruction, whether or not the lane takes part in it."""
        depth = len(self._frames())
        stop = self._session.control.follow(self._wave_id, self._lane, instructions=1)
        if stop is None and over_calls:
            stop = self._return_to(depth)
        return stop or self._arrived()

    def finish(self) -> Stop:
        depth = self._depth()
        if depth == 1:
            raise CommandError('"finish" not meaningful in the outermost frame.')
        callee = self._frames()[-depth]
        if stop := self._return_to(depth - 1):
            return stop
        returned = returned_text(self._session, self._wave, self._lane, callee.function)
        return replace(self._arrived(), after=returned)

    def until(self, sites: list[Site], in_recursive_calls: bool) -> Stop:
        """Run to one of `sites`, or until the focused frame returns."""
        targets = self._code.pcs_of(sites)
        if not targets:
            raise CommandError(f'This kernel has no code at {sites[0].place}. Use "tbreak" and "continue".')
        depth = self._depth()
        frames = self._frames()[-depth:]
        function = frames[0].function
        exits = {frames[1].pc + 1} if depth > 1 else set(filter(self._code.leaves, self._code.pcs(function)))
        while not (stop := self._run_to(targets | exits)):
            now = self._frames()
            recursed = len(now) > depth and now[0].function is function
            arrived = now[0].pc in targets and (in_recursive_calls or not recursed)
            if arrived:
                break
            if len(now) < depth or len(now) == depth == 1:
                missed = f"Lane {self._lane} did not pass {sites[0].place}. A breakpoint waits for any lane."
                return replace(self._arrived(), after=missed)
        return stop or self._arrived()
