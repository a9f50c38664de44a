"""Brings each instruction into a form that the core has, and protects the registers of waiting lanes."""

from functools import cache

from lanestep.lowering.graph import PLAN_BITS, Op, Reg, Routine
from lanestep.lowering.isa import OPERATIONS, has_scalar_result
from lanestep.lowering.uniformity import find_liveness, find_waits


def form_of(op: Op) -> str:
    count = len(OPERATIONS[op.name].operands)
    return "".join("p" if arg.bits == PLAN_BITS else "v" if arg.vector else "s" for arg in op.args[:count])


@cache
def _nearest_form(name: str, form: str) -> tuple[str, bool]:
    """The form that takes the fewest scalars to be spread, and whether to swap the first two operands."""
    operation = OPERATIONS[name]
    orders = [(form, False), (form[1::-1] + form[2:], True)][: 1 + operation.commutes]
    options = [
        (offered, swapped)
        for given, swapped in orders
        for offered in operation.forms
        if all(has == wants or wants == "v" for has, wants in zip(given, offered, strict=True))
    ]
    return min(options, key=lambda option: option[0].count("v"))


def _legalise(op: Op, protected: bool, ops: list[Op]) -> None:
    form, swapped = _nearest_form(op.name, form_of(op))
    if swapped:
        op.args[:2] = op.args[1::-1]
    spread: dict[Reg, Reg] = {}
    for position, (arg, wanted) in enumerate(zip(op.args, form, strict=False)):
        if wanted == "v" and not arg.vector:
            if arg not in spread:
                spread[arg] = Reg(arg.bits, vector=True)
                ops.append(Op(f"spread_u{arg.bits}", spread[arg], [arg], op.block, op.dbg))
            op.args[position] = spread[arg]
    result, scalar = op.result, has_scalar_result(op.name, form)
    if not (result and result.vector and (scalar or (protected and not OPERATIONS[op.name].masked))):
        ops.append(op)
        return
    value = op.args[0] if op.kind == "copy" else Reg(result.bits, vector=not scalar)
    if op.kind != "copy":
        op.result = value
        ops.append(op)
    ops.append(Op(f"{'blend' if protected else 'spread'}_u{result.bits}", result, [value], op.block, op.dbg))


def choose_forms(routine: Routine) -> None:
    find_liveness(routine)
    find_waits(routine)
    for block in routine.blocks:
        ops: list[Op] = []
        needed = -1 if routine.unordered else block.waiting_live
        for op in block.ops:
            result = op.result
            if op.name == "keep":
                ops.append(op)
            else:
                shown = bool(result and result.visible and routine.unordered)
                _legalise(op, bool(result and (result.pinned or shown or result.bit & needed)), ops)
        block.ops = ops
