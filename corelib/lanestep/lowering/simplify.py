"""Passes that make the code shorter without changing what any lane sees."""

from collections import Counter, defaultdict
from collections.abc import Callable

from lanestep.lowering.context import Context
from lanestep.lowering.graph import Block, Op, Reg, Routine
from lanestep.lowering.isa import FUSED, OPERATIONS
from lanestep.lowering.uniformity import find_liveness, find_waits, is_allocated

# Whether the debugger would miss a source line if the first instruction were merged into the second.
OwnsLine = Callable[[Op, Op | None], bool]


def _count_uses(routine: Routine) -> Counter[Reg]:
    return Counter(arg for block in routine.blocks for op in block.ops for arg in op.args)


def remove_dead_code(routine: Routine) -> None:
    uses = _count_uses(routine)
    for block in reversed(routine.blocks):
        kept = []
        for op in reversed(block.ops):
            result = op.result
            if (
                result
                and not uses[result]
                and not (result.pinned or result.visible)
                and (op.is_pure or op.kind == "undefine")
            ):
                uses.subtract(op.args)
            else:
                kept.append(op)
        block.ops = kept[::-1]


def forward_locals(routine: Routine) -> None:
    """Reads a promoted local in place of a copy of it, while it is unchanged within a block."""
    for block in routine.blocks:
        copies: dict[Reg, Reg] = {}
        copies_of: dict[Reg, list[Reg]] = defaultdict(list)
        undefined: dict[Reg, Op] = {}
        needless = set()
        for op in block.ops:
            op.args = [copies.get(arg, arg) for arg in op.args]
            for arg in op.args if undefined else ():
                undefined.pop(arg, None)
            result = op.result
            if result and result.mutable:
                for copy in copies_of.pop(result, ()):
                    del copies[copy]
                if op.kind == "undefine":
                    undefined[result] = op
                elif result in undefined:
                    needless.add(undefined.pop(result))
            elif (
                result
                and result.source
                and op.kind == "copy"
                and op.args[0].mutable
                and not op.args[0].pinned
            ):
                copies[result] = op.args[0]
                copies_of[op.args[0]].append(result)
        block.ops = [op for op in block.ops if op not in needless]


def _foldable(reg: Reg, user: Op, uses: Counter[Reg]) -> Op | None:
    """The instruction behind `reg`, if `user` could do its work instead."""
    source = reg.source
    if not source or uses[reg] != 1 or source.block is not user.block or not source.is_pure:
        return None
    if any(not arg.source and not arg.preset for arg in source.args):
        ops = user.block.ops
        if any(op.result in source.args for op in ops[ops.index(source) : ops.index(user)]):
            return None
    return source


def fuse(context: Context, routine: Routine) -> None:
    """Joins comparisons with their branches, and the pairs that the ISA has one instruction for."""
    uses = _count_uses(routine)
    for op in routine.ops():
        if op.name == "branch":
            _fuse_branch(context, op, uses)
        elif context.style.optimised and len(op.args) == 2:
            for first, other in (op.args, op.args[::-1]):
                name = FUSED.get((op.name, first.source.name)) if first.source and first.vector else None
                inner = _foldable(first, op, uses) if name else None
                if (
                    name
                    and inner
                    and (inner.args[0].vector or OPERATIONS[name].commutes)
                    and any(a.vector for a in inner.args)
                ):
                    op.name, op.args = name, [*inner.args, other]
                    break


def _fuse_branch(context: Context, branch: Op, uses: Counter[Reg]) -> None:
    test = _foldable(branch.args[0], branch, uses)
    if test and test.name == "xor_u32" and test.args[1].number == 1:
        branch.args, branch.targets = test.args[:1], branch.targets[::-1]
        test = _foldable(branch.args[0], branch, uses)
    if test and f"branch_{test.name}" in OPERATIONS:
        branch.name, branch.args = f"branch_{test.name}", list(test.args)
    else:
        branch.name, branch.args = "branch_ne_u32", [*branch.args, context.constant(0, 32)]


def assign_directly(routine: Routine, owns_line: OwnsLine) -> None:
    """Lets an instruction write the local that its result is at once moved to."""
    uses = _count_uses(routine)
    for block in routine.blocks:
        ops: list[Op] = []
        for op in block.ops:
            last = ops[-1] if ops and op.kind == "copy" and ops[-1] is op.args[0].source else None
            direct = op.result and last and op.result.vector == op.args[0].vector and uses[op.args[0]] == 1
            if op.result and last and direct and not owns_line(op, last):
                last.result = op.result
                if op.result.source:
                    op.result.source = last
            else:
                ops.append(op)
        block.ops = ops


def coalesce(routine: Routine) -> None:
    """Gives both sides of a phi's move one register, where no lane needs the two values at once."""

    def is_candidate(reg: Reg) -> bool:
        # Lanes that have been overtaken may still need a scalar's old value.
        return is_allocated(reg) and not reg.visible and (reg.vector or not routine.unordered)

    moves = [
        (op.result, op.args[0], op.block.depth)
        for op in routine.ops()
        if op.kind == "copy" and op.result and op.result.home and op.result.vector == op.args[0].vector
        and is_candidate(op.args[0])
    ]  # fmt: skip
    if not moves:
        return
    involved = dict.fromkeys(reg for move in moves for reg in move[:2])
    find_liveness(routine, involved)
    find_waits(routine)
    conflicts: dict[Reg, int] = defaultdict(int)
    for block in routine.blocks:
        live = block.live_out
        for op in reversed(block.ops):
            if op.result and op.result.bit:
                live &= ~op.result.bit
                copied = op.args[0].bit if op.kind == "copy" else 0
                conflicts[op.result] |= live & ~copied | block.waiting_live
            for arg in op.args:
                live |= arg.bit

    merged: dict[Reg, Reg] = {}
    bits = {reg: reg.bit for reg in involved}

    def find(reg: Reg) -> Reg:
        while reg in merged:
            reg = merged[reg]
        return reg

    for to, value, _ in sorted(moves, key=lambda move: -move[2]):
        to, value = find(to), find(value)
        if to is not value and not (conflicts[to] & bits[value] or conflicts[value] & bits[to]):
            merged[value] = to
            bits[to] |= bits[value]
            conflicts[to] |= conflicts[value]
    for block in routine.blocks:
        for op in block.ops:
            op.args = [find(arg) if arg.bit else arg for arg in op.args]
            op.result = op.result and find(op.result)
        block.ops = [op for op in block.ops if not (op.kind == "copy" and op.result is op.args[0])]


def skip_empty_blocks(routine: Routine, owns_line: OwnsLine) -> None:
    """Branches straight past blocks that only jump. A latch is kept where lanes may gather at it."""
    bounds = {block for loop in routine.loops for block in (loop.header, loop.latch)}

    def is_empty(block: Block) -> bool:
        return len(block.ops) == 1 and block.ops[0].name == "jump" and not owns_line(block.ops[0], None)

    skipped = {block for block in routine.blocks[1:] if block not in bounds and is_empty(block)}
    routine.blocks = [block for block in routine.blocks if block not in skipped]
    routine.number_blocks()
    for block in routine.blocks:
        while any(target in skipped for target in block.successors):
            block.successors[:] = [t.successors[0] if t in skipped else t for t in block.successors]
    for loop in routine.loops:
        *others, last = routine.blocks[loop.header.index : loop.latch.index]
        if is_empty(loop.latch) and last.loop is loop and not any(loop.latch in b.successors for b in others):
            last.successors[:] = [
                loop.header if target is loop.latch else target for target in last.successors
            ]
            skipped.add(loop.latch)
    for loop in routine.loops:
        if loop.latch in skipped:
            loop.latch = routine.blocks[loop.latch.index - 1]
    routine.blocks = [block for block in routine.blocks if block not in skipped]
    routine.number_blocks()
