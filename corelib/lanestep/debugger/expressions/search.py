"""Finds the resident lanes where a condition holds, wherever each of them stands."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lanestep.debugger.values.errors import ExpressionError, UnknownNameError

if TYPE_CHECKING:
    from lanestep.debugger.expressions.evaluator import Evaluator
    from lanestep.lowering.program import Frame, Program
    from lanestep.machine.loading import Probe


@dataclass(frozen=True)
class Matches:
    #: For each wave's id, the mask of its lanes where the condition holds.
    lanes: dict[int, int]
    searched: int
    #: The lanes that have none of the variables in scope, in any frame.
    skipped: int


class Search:
    """A lane is asked in its innermost frame that knows all the condition's names."""

    def __init__(self, evaluator: Evaluator, text: str) -> None:
        self._evaluator, self._text = evaluator, text
        self._machine = evaluator.session.machine
        self._waves = self._machine.waves()
        self._pcs = self._machine.lane_pcs()
        self._probes: dict[tuple[Program, int, int | None], Probe | None] = {}
        self._asked: defaultdict[Probe, NDArray[np.bool_]] = defaultdict(
            lambda: np.zeros(self._pcs.shape, bool)
        )
        self._error: ExpressionError = ExpressionError("No waves are resident.")

    def run(self) -> Matches:
        programs = [wave.program for wave in self._waves]
        for program in dict.fromkeys(programs):
            pcs = np.where(np.array([each is program for each in programs])[:, None], self._pcs, -1)
            for pc in np.flatnonzero(np.bincount(pcs[pcs >= 0])).tolist():
                self._assign(program, pc, pcs == pc)
        if not self._asked:
            raise self._error
        holds, searched = np.zeros(self._pcs.shape, bool), 0
        for probe, lanes in self._asked.items():
            rows = np.flatnonzero(lanes.any(axis=1))
            truths = self._machine.evaluate(probe, [self._waves[row] for row in rows])[0]
            holds[rows] |= (truths != 0) & lanes[rows]
            searched += int(lanes.sum())
        masks = np.packbits(holds, axis=1, bitorder="little")
        found = {
            self._waves[row].id: int.from_bytes(masks[row], "little")
            for row in np.flatnonzero(masks.any(axis=1))
        }
        return Matches(found, searched, int((self._pcs >= 0).sum()) - searched)

    def _assign(self, program: Program, pc: int, lanes: NDArray[np.bool_]) -> None:
        if probe := self._probe(program, pc, None):
            self._asked[probe] |= lanes
        elif program.function_at(pc) is not program.functions[-1]:
            for row in np.flatnonzero(lanes.any(axis=1)):
                self._assign_callers(int(row), lanes[row].copy())

    def _assign_callers(self, row: int, lanes: NDArray[np.bool_]) -> None:
        """Lanes at one pc nearly always got there by the same calls, so one stack is walked for them all."""
        wave = self._waves[row]
        while lanes.any():
            lane, alike = int(lanes.argmax()), lanes.copy()
            for callee, caller in pairwise(wave.frames(lane)):
                for register in filter(None, (callee.function.return_address, wave.program.depth_register)):
                    bits = wave.read(register, callee)
                    alike &= bits == bits[lane]
                if probe := self._probe(wave.program, caller.pc, caller):
                    self._asked[probe][row] |= alike
                    break
            lanes &= ~alike

    def _probe(self, program: Program, pc: int, frame: Frame | None) -> Probe | None:
        key = program, pc, frame.depth if frame else None
        if key not in self._probes:
            try:
                self._probes[key] = self._evaluator.search_probe(self._text, program, pc, frame)
            except ExpressionError as error:
                self._probes[key] = None
                # A name can have another type in another function; the more telling error is kept.
                if not self._probes.keys() - {key} or not isinstance(error, UnknownNameError):
                    self._error = error
        return self._probes[key]
