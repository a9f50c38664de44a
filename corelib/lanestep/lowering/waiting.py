"""Finds the loops that may be waiting for another lane, and makes the core see when they get nowhere.

What *steers* a loop is all that its exits, its addresses and its branches around those depend on. If that is
the same on two rounds, only someone else's write can end the loop. A count of tries steers nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from lanestep.lowering.graph import POLL, Loop, Op, Reg, Routine, computed
from lanestep.lowering.program import Space, space_of
from lanestep.lowering.uniformity import find_liveness

_WRITES = ("store", "atomic", "block")


def pointed_space(address: Reg) -> Space | None:
    """The space of the object that an address was computed from, where that is plain to see."""
    while address.source and address.source.name.startswith(("index_", "add_u64")):
        address = address.source.args[0]
    return space_of(address.value) if address.value is not None else None


def _callees(op: Op) -> list[Routine]:
    found = [op.callee] if op.callee else []
    for routine in found:
        found += {inner.callee for inner in routine.ops() if inner.callee and inner.callee not in found}
    return found


def _with_callees(ops: list[Op]) -> Iterator[Op]:
    yield from ops
    for routine in {routine for op in ops for routine in _callees(op)}:
        yield from routine.ops()


def _is_plain_write(op: Op) -> bool:
    return op.kind in ("store", "block") and not op.flags


class _Steering:
    def __init__(self, routine: Routine, loop: Loop) -> None:
        self.loop = loop
        self.blocks = routine.blocks[loop.header.index : loop.latch.index + 1]
        self.ops = [op for block in self.blocks for op in block.ops]
        self.sources: dict[Reg, list[Op]] = defaultdict(list)
        for op in self.ops:
            if op.result:
                self.sources[op.result].append(op)
            # To the loop, a call computes its results from its arguments.
            for result in op.callee.results if op.callee else ():
                self.sources[result].append(op)
        self.regs: set[Reg] = set()
        for op in self.ops:
            if op.kind in _WRITES:
                self._add(op.args[:1])
            elif op.callee:
                self._add(op.callee.parameters)
        branches = self._branches_with_joins()
        while relevant := self._mattering(branches):
            self._add([branch.args[0] for branch in relevant])
            for branch in relevant:
                del branches[branch]
        carried = (reg for reg in self.regs if reg.bit & loop.header.live_in)
        self.carried = sorted(carried, key=lambda reg: reg.bit)
        self.steering = [op for op in self.ops if op.result in self.regs or self._answers(op)]

    def _answers(self, op: Op) -> bool:
        return bool(op.callee and self.regs.intersection(op.callee.results))

    def _inputs(self, regs: list[Reg]) -> set[Reg]:
        """What in the loop `regs` are computed from."""
        found: set[Reg] = set()
        while regs:
            regs = list({arg for reg in regs for op in self.sources.get(reg, ()) for arg in op.args} - found)
            found.update(regs)
        return {reg for reg in found if reg in self.sources}

    def _add(self, regs: list[Reg]) -> None:
        fresh = [reg for reg in regs if reg in self.sources and reg not in self.regs]
        self.regs.update(fresh, self._inputs(fresh))

    def _branches_with_joins(self) -> dict[Op, int]:
        """Where the two sides of each branch are together again, as a place in `blocks` or beyond."""
        joins = [0] * len(self.blocks)
        for place, block in reversed(list(enumerate(self.blocks))):
            inner = place + 1
            join = max(inner, *(target.index - self.loop.header.index for target in block.successors))
            while inner < min(join, len(joins)):
                inner = joins[inner]
                join = max(join, inner)
            joins[place] = join
        endings = zip((block.ops[-1] for block in self.blocks), joins, strict=True)
        return {op: join for op, join in endings if op.name == "branch"}

    def _mattering(self, branches: dict[Op, int]) -> list[Op]:
        """Those that decide whether the loop is left, or whether something writes or steers."""

        def counts(op: Op) -> bool:
            return op.result in self.regs or op.kind in _WRITES or bool(op.callee)

        before = [0, *accumulate(any(map(counts, block.ops)) for block in self.blocks)]
        first = self.loop.header.index
        return [
            branch
            for branch, join in branches.items()
            if join >= len(self.blocks) or before[join] > before[branch.block.index - first + 1]
        ]

    def _origin(self, reg: Reg) -> Reg:
        while reg.source and reg.source.kind == "copy":
            reg = reg.source.args[0]
        return reg

    def _always_runs(self, op: Op) -> bool:
        earlier = self.blocks[: op.block.index - self.loop.header.index]
        return not any(
            op.block.index < t.index and t in self.loop for block in earlier for t in block.successors
        )

    def _advances(self, reg: Reg, op: Op) -> bool:
        step = self._origin(op.args[0]).source if op.kind == "copy" else None
        if not step or not step.name.startswith(("add_u", "sub_u", "index_")):
            return False
        stepped = [self._origin(arg) for arg in step.args]
        return reg in stepped and (reg.home is self.loop.header or self._always_runs(op))

    def is_counted(self) -> bool:
        return any(all(self._advances(reg, op) for op in self.sources[reg]) for reg in self.carried)

    def feeds_itself(self) -> bool:
        return any(reg in self._inputs([reg]) for reg in self.carried)


def _watch(loop: Loop, regs: list[Reg]) -> None:
    closing = loop.latch.ops.pop()
    for reg in regs:
        if reg.bits == 32:
            widening, reg = computed("u64_from_u32", [reg], closing)
            loop.latch.ops.append(widening)
        loop.latch.ops.append(Op("observe", None, [reg], loop.latch))
    closing.name = "spin"
    loop.latch.ops.append(closing)


def mark_wait_loops(routine: Routine) -> None:
    """Callees must have been marked before."""
    if routine.loops:
        find_liveness(routine)
    for loop in routine.loops:
        found = _Steering(routine, loop)
        everything = list(_with_callees(found.ops))
        holds_a_wait = any(op.name == "spin" for op in everything)
        hides_work = any(
            _is_plain_write(op) and pointed_space(op.args[0]) is not Space.PRIVATE
            for op in everything[len(found.ops) :]
        )
        if hides_work or found.is_counted():
            if holds_a_wait:  # each round is progress, however alike its waits are; reading the clock says so
                loop.latch.ops.insert(0, computed("clock", [], loop.latch.ops[-1])[0])
                _watch(loop, [])
            continue
        reads = [op for op in _with_callees(found.steering) if op.kind in ("load", "atomic")]
        writes = any(op.kind in ("store", "block") or op.name == "service" for op in found.ops)
        if holds_a_wait or any(op.flags for op in reads) or not (writes or found.feeds_itself()):
            for op in reads:
                op.flags |= POLL
            _watch(loop, found.carried)
            located = [op.dbg for op in found.ops if op.dbg and op.kind in ("branch", "control")]
            loop.latch.ops[-1].dbg = located[-1] if located else None
