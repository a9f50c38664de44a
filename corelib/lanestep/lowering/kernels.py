"""Lowers a kernel with all that it calls: the order of the passes."""

import gc
from functools import cache, partial

from lanestep.lowering.addressing import plan_accesses
from lanestep.lowering.assemble import assemble
from lanestep.lowering.context import Context
from lanestep.lowering.expressions import SCOPES
from lanestep.lowering.forms import choose_forms
from lanestep.lowering.functions import LocatedError, Translator
from lanestep.lowering.graph import Op, Reg, Routine
from lanestep.lowering.invariants import add_prologue, hoist_invariants, use_shifted_vectors
from lanestep.lowering.isa import CONSTANTS
from lanestep.lowering.layout import lay_out, strong_components
from lanestep.lowering.linking import Linker, kernel_parameters
from lanestep.lowering.numbers import part_widths
from lanestep.lowering.overtaking import isolate_parking, lanes_may_park, save_across_recursion
from lanestep.lowering.program import Program, Space, Style, Symbol
from lanestep.lowering.registers import RegisterFile
from lanestep.lowering.simplify import (
    OwnsLine,
    assign_directly,
    coalesce,
    forward_locals,
    fuse,
    remove_dead_code,
    skip_empty_blocks,
)
from lanestep.lowering.uniformity import find_vectors
from lanestep.lowering.waiting import mark_wait_loops, pointed_space


def _routine(linker: Linker, symbol: Symbol, cycle: int | None) -> Routine:
    function = linker.function(symbol)
    routine = Routine(symbol, function.dbg, cycle=cycle, unordered=cycle is not None)
    if not function.is_kernel:
        passed = partial(Reg, vector=True, pinned=True)
        routine.parameters = [passed(width) for p in function.parameters for width in part_widths(p.type)]
        routine.results = [passed(width) for width in part_widths(function.type)]
        routine.return_address = passed(32)
    return routine


def _line_keeper(context: Context, routine: Routine) -> OwnsLine:
    info = context.debug_info(routine.symbol.unit)

    def line(op: Op | None) -> int:
        return info.location(op.dbg).line if op and op.dbg else 0

    def owns_line(op: Op, before: Op | None) -> bool:
        return not context.style.optimised and line(op) not in (0, line(before))

    return owns_line


def _depends_on_order(op: Op) -> bool:
    """Whether workgroups that run this could tell in which order they run."""
    if op.kind in ("load", "store", "atomic"):
        return bool(op.flags) and pointed_space(op.args[0]) not in (Space.SHARED, Space.PRIVATE)
    if any(arg.name == "unit_id" for arg in op.args):
        return True
    return op.name in ("service", "clock") or (op.name == "barrier" and op.scope != SCOPES["workgroup"])


def finish(context: Context, routine: Routine, owns_line: OwnsLine) -> None:
    """The passes that follow once registers are known to be scalars or vectors."""
    hoist_invariants(routine)
    plan_accesses(context, routine)
    use_shifted_vectors(context, routine)
    remove_dead_code(routine)
    fuse(context, routine)
    remove_dead_code(routine)
    assign_directly(routine, owns_line)
    coalesce(routine)
    skip_empty_blocks(routine, owns_line)
    choose_forms(routine)
    hoist_invariants(routine)


def _lower(context: Context, kernel: Symbol) -> Program:
    linker = context.linker
    calls = cache(linker.callees)
    cycles = [
        [_routine(linker, s, number if len(symbols) > 1 or s in calls(s) else None) for s in symbols]
        for number, symbols in enumerate(strong_components([kernel], calls))
    ]
    routines = [routine for cycle in cycles for routine in cycle]
    context.routines = {routine.symbol: routine for routine in routines}
    for routine in routines:
        Translator(context, routine).translate()
        lay_out(routine)
    independent = not any(_depends_on_order(op) for routine in routines for op in routine.ops())
    for routine in routines:
        mark_wait_loops(routine)
        forward_locals(routine)
        remove_dead_code(routine)
        if routine.cycle is not None:
            save_across_recursion(context, routine)
        find_vectors(routine)
    parks = context.style.nvidia and lanes_may_park(routines)
    if context.style.optimised:
        add_prologue(routines[-1])
    lines = cache(partial(_line_keeper, context))
    for routine in routines:
        if parks:
            routine.unordered = True
            isolate_parking(context, routine)
            find_vectors(routine)
        finish(context, routine, lines(routine))

    parameters = kernel_parameters(linker.function(kernel))
    arguments = max((p.offset + p.size for p in parameters), default=0)
    prologue = routines[-1].prologue
    exclusive = [op.result for op in prologue.ops if op.result] if prologue else []
    if any(routine.cycle is not None for routine in routines):
        exclusive.append(context.depth)
    file = RegisterFile(cycles[::-1], exclusive, context.style.lanes, CONSTANTS["ARGUMENTS"] + arguments)
    program = assemble(context, routines, file, lines)
    for parameter in () if context.style.optimised else parameters:
        program.arguments.append(context.new_object(Space.ARGUMENTS, parameter.size))
        program.arguments[-1].offset = parameter.offset
    program.parks = parks
    program.polls = any(each.name == "spin" and each.flags for each in program.instructions)
    program.independent = independent and not program.polls
    calls_python = any(each.name == "service" for each in program.instructions)
    program.ignores_leftovers = not (calls_python or any(routine.blocks[0].live_in for routine in routines))
    return program


def lower_kernel(linker: Linker, kernel: Symbol, style: Style) -> Program:
    # The passes make many objects and drop few, so the collector would only look them over again and again.
    collecting = gc.isenabled()
    gc.disable()
    context = Context(linker, style)
    try:
        return _lower(context, kernel)
    except LocatedError as error:
        place = error.dbg and context.debug_info(error.unit).user_location(error.dbg)
        where = f"{place.file}:{place.line}: " if place else ""
        raise type(error.cause)(f"{where}{error.cause}") from None
    finally:
        if collecting:
            gc.enable()
