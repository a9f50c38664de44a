"""Finds which registers are live where, where lanes may wait, and which values differ between lanes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lanestep.lowering.graph import Block, Loop, Op, Reg, Routine, members
from lanestep.lowering.program import Space, space_of

_PER_LANE = {
    "thread_idx",
    "lane_id",
    "clock",
    "readable",
    "service",
    "call",
    "shuffle",
    "ballot",
    "match",
    "far_angles",
}


def is_allocated(reg: Reg) -> bool:
    return reg.value is None and reg.fixed is None and not (reg.pinned or reg.lasting)


def find_liveness(routine: Routine, also: Iterable[Reg] = ()) -> None:
    """Tracks the registers that live across blocks, and those in `also`."""
    for reg in routine.tracked:
        reg.bit = 0
    tracked: list[Reg] = []
    routine.tracked = tracked

    def track(reg: Reg) -> int:
        if not reg.bit:
            reg.bit = 1 << len(tracked)
            tracked.append(reg)
        return reg.bit

    for reg in also:
        track(reg)
    written: list[set[Reg | None]] = []
    for block in routine.blocks:
        block.live_in = block.live_out = 0
        written.append(set())
        for op in block.ops:
            for arg in op.args:
                if arg not in written[-1] and is_allocated(arg):
                    block.live_in |= track(arg)
            written[-1].add(op.result)
    surviving = [~sum(reg.bit for reg in regs if reg) for regs in written]
    changed = True
    while changed:
        changed = False
        for block in reversed(routine.blocks):
            live = block.live_out
            for successor in block.successors:
                live |= successor.live_in
            if live != block.live_out:
                block.live_out, changed = live, bool(routine.loops)
                block.live_in |= live & surviving[block.index]


def find_waits(routine: Routine) -> None:
    """Follows the rule that the lowest pc runs first through every way that lanes can part."""
    blocks = routine.blocks
    for block in blocks:
        block.waits = 0
    changed = True
    while changed:
        changed = False
        for block in blocks:
            targets = [1 << target.index for target in block.successors]
            last = block.ops[-1]
            divergent = last.name == "branch_lanes" or (len(targets) > 1 and any(a.vector for a in last.args))
            for arriving in [targets[0] | targets[1]] if divergent else targets or [0]:
                pending = block.waits | arriving
                for index in members(pending & (1 << arriving.bit_length()) - 1 if arriving else pending):
                    later = pending >> index + 1 << index + 1
                    if later & ~blocks[index].waits:
                        blocks[index].waits |= later
                        changed |= index <= block.index
    for block in blocks:
        block.waiting_live = 0
        for index in members(block.waits):
            block.waiting_live |= blocks[index].live_in


def may_park(op: Op) -> bool:
    """Whether lanes may stop here while others of their wave go past, on NVIDIA's GPUs."""
    return op.name in ("spin", "barrier", "call") or (op.kind == "cross_lane" and op.args[0].number != 0)


def _computed_from(seeds: Iterable[Reg], users: dict[Reg, list[Op]]) -> Iterator[Reg]:
    """`seeds` and all that depends on them. What has been followed is taken out of `users`."""
    stack = list(seeds)
    while stack:
        reg = stack.pop()
        yield reg
        stack += [op.result for op in users.pop(reg, ()) if op.result]


def _unsafe_when_overtaken(routine: Routine) -> Iterable[Reg]:
    """A scalar that lanes still need after parking must be one that later lanes would set no differently."""
    parked = 0
    repeated: set[Loop] = set()
    for block in routine.blocks:
        if any(map(may_park, block.ops)):
            parked |= block.live_in | block.live_out
            repeated.update(loop for loop in routine.loops if block in loop)
    for op in routine.ops():
        if not op.result:
            continue
        # Lanes in different rounds of a loop differ in its variables, and so in all that follows from those.
        varies = not op.result.source and (op.result.bit & parked or op.block.loop in repeated)
        if varies or op.kind == "load" or op.name == "scalar_votes":
            yield op.result


def find_vectors(routine: Routine, vector_loads: bool = False) -> None:
    """Marks the registers that need a value for each lane; the others can be scalars.

    Besides what depends on the lane, that is whatever is written while other lanes wait with a use for its
    old value. This one rule covers the join after a divergent branch and the exit of a divergent loop.
    """
    find_liveness(routine)
    users: dict[Reg, list[Op]] = defaultdict(list)
    ops = list(routine.ops())
    for op in ops:
        for arg in op.args:
            users[arg].append(op)
    # A local's address is the same in all lanes, yet each finds its own data there.
    addresses = [reg for reg in users if reg.value and space_of(reg.value) is Space.PRIVATE]
    private = set(_computed_from(addresses, dict(users)))
    seeds = [reg for reg in users if reg.vector]
    for op in ops:
        kind = op.kind
        varies = kind == "load" and (vector_loads or op.flags or op.args[0] in private)
        if op.result and (varies or kind == "atomic" or op.name in _PER_LANE or routine.cycle is not None):
            seeds.append(op.result)
    if routine.unordered:
        seeds += _unsafe_when_overtaken(routine)
    while True:
        for reg in _computed_from(seeds, users):
            reg.vector = True
        find_waits(routine)
        seeds = [
            reg
            for block in routine.blocks
            if block.waiting_live
            for reg in _clobbered(block)
            if not reg.vector
        ]
        if not seeds:
            return


def _clobbered(block: Block) -> Iterable[Reg]:
    return (op.result for op in block.ops if op.result and op.result.bit & block.waiting_live)
