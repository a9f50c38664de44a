"""Prepares functions in which lanes get out of order: by recursion, or by parking on NVIDIA's GPUs."""

from lanestep.lowering.context import Context
from lanestep.lowering.graph import Block, Op, Reg, Routine, called_code, members
from lanestep.lowering.numbers import Arithmetic
from lanestep.lowering.program import INSTANCE_SHIFT, Space
from lanestep.lowering.uniformity import find_liveness, may_park


def lanes_may_park(routines: list[Routine]) -> bool:
    """Whether lanes could spin, or wait at a `_sync` operation, while others of the wave are elsewhere."""
    return any(
        op.name == "spin"
        or (op.kind == "cross_lane" and may_park(op) and (op.block.waits or routine.return_address))
        for routine in routines
        for op in routine.ops()
    )


def isolate_parking(context: Context, routine: Routine) -> None:
    """Puts each such place in a block of its own, so that what is needed after it is live across blocks."""
    blocks: list[Block] = []
    last_piece = {}
    for block in routine.blocks:
        ops, block.ops = block.ops, []
        blocks.append(block)
        parked = False
        for op in ops:
            parks = may_park(op) and op.name not in ("spin", "call")
            # Spread later, a scalar operand would be a temporary, which overtaking lanes could overwrite.
            for position, arg in enumerate(op.args) if parks else ():
                if position and not arg.vector:
                    op.args[position] = Arithmetic(context, blocks[-1], op.dbg).copy(arg)
                    op.args[position].vector = True
            if parks or parked:
                piece = Block(block.rank, loop=block.loop)
                blocks[-1].ops.append(Op("jump", None, [], blocks[-1], targets=[piece]))
                blocks.append(piece)
            op.block, parked = blocks[-1], parks
            op.block.ops.append(op)
        last_piece[block] = blocks[-1]
    for loop in routine.loops:
        loop.latch = last_piece[loop.latch]
    routine.blocks = blocks
    routine.number_blocks()


def save_across_recursion(context: Context, routine: Routine) -> None:
    """Registers have fixed places, so a recursive call keeps the live ones in a frame of private memory."""
    find_liveness(routine)
    assert routine.return_address
    calls = [op for op in routine.ops() if op.callee and op.callee.cycle == routine.cycle]
    # Lanes at different depths run together, which is faster, unless they could tell.
    counted = any(op.kind == "cross_lane" or op.name == "barrier" for op in called_code(calls))
    for call in calls:
        call.operation = counted
        block, resumed = call.block, call.block.successors[0]
        live = [routine.tracked[index] for index in members(block.live_out)]
        before, after = Arithmetic(context, block, call.dbg), Arithmetic(context, resumed, call.dbg)
        block.ops, ending = block.ops[:-2], block.ops[-2:]
        resumed.ops, rest = [], resumed.ops
        after.append("sub_u64", context.depth, context.depth, context.constant(1 << INSTANCE_SHIFT, 64))
        for reg in (*live, routine.return_address):
            before.append(f"store{reg.bits}", None, _slot(before, routine, reg), reg)
            after.append(f"load{reg.bits}", reg, _slot(after, routine, reg))
            reg.source, reg.mutable = None, True
        before.append("add_u64", context.depth, context.depth, context.constant(1 << INSTANCE_SHIFT, 64))
        block.ops += ending
        resumed.ops += rest


def _slot(code: Arithmetic, routine: Routine, reg: Reg) -> Reg:
    if reg not in routine.saved:
        routine.saved[reg] = code.context.new_object(Space.PRIVATE, reg.bits // 8)
        routine.saved[reg].recursive, routine.saved[reg].name = True, "saved registers"
    return code.op("add", code.constant(routine.saved[reg].address, 64), code.context.depth)
