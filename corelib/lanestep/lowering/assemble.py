"""Turns finished functions into one flat program."""

from collections import Counter
from collections.abc import Callable

from lanestep.errors import UnsupportedError
from lanestep.ir.types import align_up
from lanestep.lowering.context import Context
from lanestep.lowering.forms import form_of
from lanestep.lowering.graph import Block, Op, Reg, Routine
from lanestep.lowering.program import Function, Instruction, LocalObject, Program, Space, Variable
from lanestep.lowering.registers import RegisterFile
from lanestep.lowering.simplify import OwnsLine

# What CUDA gives a thread at most.
MOST_PRIVATE_BYTES = 512 * 1024
# Far beyond any device; the launch checks the device's own limit.
_MOST_SHARED_BYTES = 1 << 30
# The return address and frame pointer of a call that really recurses on a GPU.
_LEAST_STACK_FRAME = 16


def _emitted(routine: Routine, block: Block, owns_line: OwnsLine, arrivals: Counter[Block]) -> list[Op]:
    """The block's instructions, without a jump to the next block where no lanes can be waiting."""
    *ops, last = (op for op in block.ops if op.name != "keep")
    following = block.index + 1
    if block is routine.prologue:
        return [*ops, Op("ready", None, [], block)]
    if last.name == "jump" and [op.name for op in last.targets[0].ops] == ["end"] and routine.prologue:
        return [*ops, last.targets[0].ops[0]]
    if last.name != "jump" or last.targets[0].index != following:
        return [*ops, last]
    if block.waits >> following & 1 or (routine.unordered and arrivals[last.targets[0]] > 1):
        return [*ops, last]
    return [*ops, Op("nop", None, [], block, last.dbg)] if owns_line(last, ops[-1] if ops else None) else ops


def _describe(routine: Routine, file: RegisterFile, entry: int, end: int) -> Function:
    places = file.places
    function = Function(routine.symbol.name, routine.symbol.unit, routine.subprogram, entry, end)
    function.return_address = places[routine.return_address] if routine.return_address else None
    function.parameters = tuple(places[reg] for reg in routine.parameters)
    function.results = tuple(places[reg] for reg in routine.results)
    function.cycle = routine.cycle
    function.saved = {
        places[reg].offset: slot for reg, slot in routine.saved.items() if reg.visible or reg.pinned
    }
    for declared in routine.declarations:
        register = places[declared.place] if isinstance(declared.place, Reg) else None
        local = declared.place if isinstance(declared.place, LocalObject) else None
        value, pointer = (None, register) if declared.indirect else (register, None)
        function.variables.append(
            Variable(declared.metadata, declared.location, declared.expression, value, local, pointer)
        )
    return function


def _place_objects(program: Program) -> None:
    def place(chosen: Callable[[LocalObject], bool], end: int = 0) -> int:
        for local in filter(chosen, program.objects):
            local.offset = align_up(end, 16 if local.shared else 4)
            end = local.offset + local.size
        return align_up(end, 16)

    program.shared_bytes = place(lambda local: local.shared and not local.dynamic)
    place(lambda local: local.dynamic, program.shared_bytes)
    fixed = place(lambda local: local.space is Space.PRIVATE and not local.recursive)
    program.private_bytes = place(lambda local: local.recursive, fixed)
    program.frame_bytes = program.private_bytes - fixed
    arrays = [local.size for local in program.objects if local.recursive and not local.name]
    program.least_stack_frame = _LEAST_STACK_FRAME + max(arrays, default=0)
    if program.shared_bytes > _MOST_SHARED_BYTES:
        raise UnsupportedError(f"no device has room for {program.shared_bytes} bytes of __shared__ arrays")
    if program.private_bytes > MOST_PRIVATE_BYTES:
        raise UnsupportedError(
            f"a work-item's locals take {program.private_bytes} bytes; the most is {MOST_PRIVATE_BYTES}"
        )


def assemble(
    context: Context, routines: list[Routine], file: RegisterFile, lines: Callable[[Routine], OwnsLine]
) -> Program:
    """`routines` has callees first."""
    ops: list[Op] = []
    starts: dict[Block, int] = {}
    functions = []
    for routine in routines:
        entry = len(ops)
        arrivals = Counter(target for block in routine.blocks for target in block.successors)
        for block in routine.blocks:
            starts[block] = len(ops)
            ops += _emitted(routine, block, lines(routine), arrivals)
        functions.append(_describe(routine, file, entry, len(ops)))

    instructions, windows = [], 0
    for op in ops:
        imm, aux, note = op.imm, 0, op.note
        if op.targets:
            imm, aux = starts[op.targets[0]], starts[op.targets[-1]]
        elif op.callee:
            imm, note = starts[op.callee.blocks[0]], op.callee.symbol.name
        elif op.kind in ("load", "store", "atomic") or op.name == "readable":
            aux, windows = windows, windows + 1
        result = file.places[op.result] if op.result else None
        operands = tuple(file.places[arg] for arg in op.args)
        details = (op.flags, op.alignment, op.scope, op.operation, note)
        instructions.append(Instruction(op.name, form_of(op), result, operands, imm, aux, op.dbg, *details))

    lanes = context.style.lanes
    program = Program(
        instructions, functions, context.objects, file.working, file.constants, lanes, file.size, windows
    )
    kernel = routines[-1]
    program.entry = starts[kernel.prologue.successors[0] if kernel.prologue else kernel.blocks[0]]
    program.prologue = starts[kernel.blocks[0]]
    program.depth_register = file.places.get(context.depth)
    _place_objects(program)
    return program
