"""Finds the loops that may be waiting for another lane, and makes the core see when they get nowhere.

What *decides* a loop is all that its exits depend on. What *steers* it is that, and all that its writes and
calls depend on. If what steers it is the same on two rounds, only someone else's write can end the loop.
A count of tries steers nothing, even in memory: whoever tests it sees it change.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate

from lanestep.lowering.graph import (
    ATOMIC,
    EXTENSIONS,
    POLL,
    VOLATILE,
    WAITING,
    Loop,
    Op,
    Reg,
    Routine,
    called_code,
    computed,
)
from lanestep.lowering.isa import ENUMS
from lanestep.lowering.program import Space, space_of
from lanestep.lowering.uniformity import find_liveness

_READS = ("load", "atomic")
_WRITES = ("store", "atomic", "block")
_STEPS = ("add_u32", "add_u64", "sub_u32", "sub_u64", "index_i32", "index_u32", "index_u64")
_FETCHES = (ENUMS["RMW"].index("add"), ENUMS["RMW"].index("uinc_wrap"))
# A loop that gets somewhere lets others run every 2**n rounds: soon if it keeps reading the same flag.
_SOON, _SELDOM = 3, 10


def pointed_space(address: Reg) -> Space | None:
    """The space of the object that an address was computed from, where that is plain to see."""
    while address.source and address.source.name.startswith(("index_", "add_u64")):
        address = address.source.args[0]
    return space_of(address.value) if address.value is not None else None


def _telling(code: list[Op]) -> Iterator[Op]:
    """Leaves out the reads whose value is ignored, or only counted up and stored."""
    users: dict[Reg | None, list[Op]] = defaultdict(list)
    for op in code:
        for arg in op.args:
            users[arg].append(op)

    def only_counts(user: Op) -> bool:
        stored = all(op.kind == "store" and op.args[0] is not user.result for op in users[user.result])
        return user.name in _STEPS and user.args[1].preset and stored

    return (op for op in code if not (op.kind in _READS and all(map(only_counts, users[op.result]))))


def _can_poll(op: Op) -> bool:
    marked = op.kind in _READS and op.flags & (VOLATILE | ATOMIC)
    return bool(marked) and pointed_space(op.args[0]) is not Space.PRIVATE


def _origin(reg: Reg) -> Reg:
    while reg.source and reg.source.kind == "copy":
        reg = reg.source.args[0]
    return reg


class _Steering:
    def __init__(self, routine: Routine, loop: Loop) -> None:
        self.loop = loop
        self.blocks = routine.blocks[loop.header.index : loop.latch.index + 1]
        self.ops = [op for block in self.blocks for op in block.ops]
        self.sources: dict[Reg, list[Op]] = defaultdict(list)
        for before, op in zip([None, *self.ops], self.ops, strict=False):
            # To the loop, a call computes its results from its arguments, and a barrier its votes.
            if op.result:
                self.sources[op.result].append(before if before and op.name == "scalar_votes" else op)
            for result in op.callee.results if op.callee else ():
                self.sources[result].append(op)
        self.regs: set[Reg] = set()
        self.branches = self._branches_with_joins()
        self._follow_branches(lambda _: False)

    def include_effects(self) -> None:
        """Goes on from what decides the loop to all that steers it."""
        self._add(self._targets())
        for op in self.ops:
            if op.kind == "store":
                self._add(self._hidden_behind(op.args[1]))
            elif op.kind in _WRITES:
                self._add(op.args[1:])
        self._follow_branches(lambda op: op.kind in _WRITES or bool(op.callee))

    def _targets(self) -> list[Reg]:
        """Where the loop writes, and what it passes to calls."""
        addresses = [op.args[0] for op in self.ops if op.kind in _WRITES]
        return addresses + [reg for op in self.ops if op.callee for reg in op.callee.parameters]

    def _hidden_behind(self, stored: Reg) -> list[Reg]:
        """What could change while a stored value stays the same: not a count, whose every step shows."""
        stepped = False
        while (op := stored.source) and stored in self.sources:
            if op.kind == "load" and stepped:
                return op.args[:1]
            if op.name in _STEPS and op.args[1].preset:
                stepped = True
            elif op.kind != "copy" and op.name not in EXTENSIONS:
                break
            stored = op.args[0]
        steps = self._steps(stored)
        return [] if steps and all(step.args[1].preset for step in steps) else [stored]

    def _inputs(self, regs: list[Reg]) -> set[Reg]:
        """What in the loop `regs` are computed from."""
        found: set[Reg] = set()
        while regs:
            ops = [op for reg in regs for op in self.sources.get(reg, ())]
            regs = list(
                {arg for op in ops for arg in (op.callee.parameters if op.callee else op.args)} - found
            )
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

    def _follow_branches(self, is_effect: Callable[[Op], bool]) -> None:
        """Adds those that decide whether the loop is left, or whether something steers or has an effect."""
        first = self.loop.header.index
        while True:
            counts = (any(op.result in self.regs or is_effect(op) for op in b.ops) for b in self.blocks)
            before = [0, *accumulate(counts)]
            relevant = [
                branch
                for branch, join in self.branches.items()
                if join >= len(self.blocks) or before[join] > before[branch.block.index - first + 1]
            ]
            if not relevant:
                return
            self._add([branch.args[0] for branch in relevant])
            for branch in relevant:
                del self.branches[branch]

    def code(self, with_effects: bool = False) -> list[Op]:
        """The instructions behind `regs`, in callees too. What a callee writes may depend on all it reads."""

        def counts(op: Op) -> bool:
            if not op.callee:
                return op.result in self.regs
            writes = with_effects and any(inner.kind in _WRITES for inner in called_code([op]))
            return writes or bool(self.regs.intersection(op.callee.results))

        ops = list(filter(counts, self.ops))
        return [*ops, *_telling(called_code(ops))]

    def carried(self) -> list[Reg]:
        return sorted(
            (reg for reg in self.regs if reg.bit & self.loop.header.live_in), key=lambda reg: reg.bit
        )

    def _always_runs(self, op: Op) -> bool:
        earlier = self.blocks[: op.block.index - self.loop.header.index]
        return not any(
            op.block.index < t.index and t in self.loop for block in earlier for t in block.successors
        )

    def _steps(self, reg: Reg) -> list[Op]:
        """The additions that move `reg` on in every round, if nothing else changes it."""
        steps = []
        for op in self.sources.get(reg, ()):
            step = _origin(op.args[0]).source if op.kind == "copy" else None
            if not (step and step.name in _STEPS and reg in map(_origin, step.args)):
                return []
            if reg.home is not self.loop.header and not self._always_runs(op):
                return []
            steps.append(step)
        return steps

    def is_counted(self) -> bool:
        return any(map(self._steps, self.carried()))

    def feeds_itself(self) -> bool:
        return any(reg in self._inputs([reg]) for reg in self.carried())

    def takes_work(self, polls: list[Op]) -> bool:
        """Whether each round draws a number, which says what it works on."""
        drawn = {
            op.result
            for op in polls
            if op.kind == "atomic" and op.operation in _FETCHES and op.args[1].number
        }
        return bool(drawn and drawn & self._inputs(self._targets()))

    def stays_put(self, read: Op) -> bool:
        """Whether it has the same address in every round, as far as can be seen."""
        inputs = {read.args[0], *self._inputs(read.args[:1])}
        return not any(reg in self.sources and reg.bit & self.loop.header.live_in for reg in inputs)


def _close_with_spin(found: _Steering, patience: int) -> Op:
    closing = found.loop.latch.ops[-1]
    closing.name, closing.operation = "spin", patience
    return closing


def _watch(found: _Steering, reads: list[Op], polls: list[Op]) -> None:
    """Makes it a wait loop proper."""
    for op in (*reads, *(op for op in found.ops if op.name == "barrier")):
        op.flags |= WAITING
    for op in polls:
        op.flags |= POLL
    latch = found.loop.latch
    for reg in found.carried():
        if reg.bits == 32:
            widening, reg = computed("u64_from_u32", [reg], latch.ops[-1])
            latch.ops.insert(-1, widening)
        latch.ops.insert(-1, Op("observe", None, [reg], latch))
    located = [op.dbg for op in found.ops if op.dbg and op.kind in ("branch", "control")]
    spin = _close_with_spin(found, _SELDOM)
    spin.flags, spin.dbg = WAITING, located[-1] if located else None


def _mark(found: _Steering) -> None:
    everything = [*found.ops, *called_code(found.ops)]
    deciding = [op for op in found.code() if op.kind in _READS]
    polls = list(filter(_can_poll, deciding))
    runs_by_itself = found.is_counted() or (not deciding and found.feeds_itself()) or found.takes_work(polls)
    if not runs_by_itself:
        found.include_effects()
        steering = found.code(with_effects=True)
        reads = [op for op in steering if op.kind in _READS]
        marked = list(filter(_can_poll, reads))
        works = any(op.kind in ("store", "block") or op.name == "service" for op in everything)
        advances = found.is_counted() or any(op.name == "clock" for op in steering)
        if not advances and (marked or not (works or found.feeds_itself())):
            _watch(found, reads, polls or marked or deciding)
            return
    if polls and not found.takes_work(polls) and any(map(found.stays_put, polls)):
        _close_with_spin(found, _SOON)
    elif polls or any(op.name == "spin" for op in everything):
        # Each round is progress, however alike the waits within it are.
        _close_with_spin(found, _SELDOM)


def mark_wait_loops(routine: Routine) -> None:
    """Callees must have been marked before."""
    if routine.loops:
        find_liveness(routine)
    for loop in routine.loops:
        _mark(_Steering(routine, loop))
