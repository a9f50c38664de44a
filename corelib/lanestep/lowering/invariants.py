"""Moves what is the same for every workgroup into an optimised kernel's prologue, and makes the most of it.

The n-th wave of a workgroup inherits the register file of an earlier n-th wave, so whatever depends only on
threadIdx, the arguments and the launch's shape is computed once for each file. Most indices and bounds tests
are such a vector *shifted* by a scalar, and then need no work for each lane either.
"""

from collections import Counter
from typing import NamedTuple

from lanestep.lowering.context import Context
from lanestep.lowering.graph import Block, Op, Reg, Routine, computed

_PER_WORKGROUP = ("block_idx_x", "block_idx_y", "block_idx_z", "unit_id")
# Beyond this many vectors, the cache misses cost more than computing them again.
_MOST_VECTORS = 128
# A test of `vector, scalar`, and the one whose opposite is the test of `scalar, vector`.
_TESTS = {"lt_i32": "le_i32", "le_i32": "lt_i32", "lt_u32": "le_u32", "le_u32": "lt_u32"}


def _is_invariant(reg: Reg) -> bool:
    return reg.lasting or (reg.preset and reg.name not in _PER_WORKGROUP)


def add_prologue(routine: Routine) -> None:
    routine.prologue = prologue = Block((-1, 0))
    prologue.ops.append(Op("jump", None, [], prologue, targets=[routine.blocks[0]]))
    routine.blocks.insert(0, prologue)
    routine.number_blocks()


def _key(op: Op) -> tuple[object, ...]:
    return (op.name, op.imm, op.result and op.result.vector, *op.args)


def _adopt(prologue: Block, op: Op) -> None:
    assert op.result
    op.block, op.dbg, op.result.lasting, op.result.source = prologue, None, True, op
    prologue.ops.insert(-1, op)


def hoist_invariants(routine: Routine) -> None:
    prologue = routine.prologue
    if not prologue:
        return
    writes = Counter(op.result for op in routine.ops())
    known = {_key(op): op.result for op in prologue.ops}
    vectors = sum(bool(op.result and op.result.vector) for op in prologue.ops)
    same: dict[Reg, Reg] = {}
    for block in routine.blocks[1:]:
        ops = []
        for op in block.ops:
            op.args, result = [same.get(arg, arg) for arg in op.args], op.result
            single = result and writes[result] == 1 and not (result.pinned or result.mutable)
            if not (
                result
                and single
                and op.is_pure
                and op.name != "scalar_votes"
                and all(map(_is_invariant, op.args))
            ):
                ops.append(op)
            elif twin := known.get(_key(op)):
                same[result] = twin
            elif vectors < _MOST_VECTORS:
                known[_key(op)] = result
                vectors += result.vector
                _adopt(prologue, op)
            else:
                ops.append(op)
        block.ops = ops
    for op in routine.ops() if same else ():
        op.args = [same.get(arg, arg) for arg in op.args]


class _Shifted(NamedTuple):
    """A 32-bit vector as the wrapping sum of an invariant one and a scalar."""

    vector: Reg
    scalar: Reg


class _Shifter:
    def __init__(self, context: Context, prologue: Block) -> None:
        self.context = context
        self.prologue = prologue
        self.known = {_key(op): op.result for op in prologue.ops}
        self.shifted: dict[Reg, _Shifted] = {}
        self.ops: list[Op] = []

    def _invariant(self, name: str, *args: Reg, imm: int = 0, scalar: bool = False) -> Reg:
        op, result = computed(name, list(args), self.prologue.ops[-1], imm)
        result.vector &= not scalar
        if twin := self.known.get(_key(op)):
            return twin
        self.known[_key(op)] = result
        _adopt(self.prologue, op)
        return result

    def _scalar(self, name: str, beside: Op, *args: Reg) -> Reg:
        op, result = computed(name, list(args), beside)
        result.vector = False
        self.ops.append(op)
        return result

    def _parts(self, reg: Reg, user: Op) -> tuple[Reg | None, Reg | None] | None:
        """The invariant vector and the scalar that `reg` is the sum of."""
        if not reg.vector:
            return (None, reg) if not reg.mutable else None
        if reg.lasting:
            return reg, None
        loop = reg.source.block.loop if reg.source else None
        return self.shifted.get(reg) if loop is None or user.block in loop else None

    def _split(self, op: Op) -> _Shifted | None:
        first, second = (self._parts(arg, op) for arg in op.args)
        if not (first and second):
            return None
        if op.name == "mul_u32" and not first[0]:
            first, second = second, first
        (vector, scalar), (other_vector, other_scalar) = first, second
        if op.name in ("mul_u32", "shl_u32"):
            if not (vector and scalar and other_scalar and not other_vector and _is_invariant(other_scalar)):
                return None
            return _Shifted(
                self._invariant(op.name, vector, other_scalar),
                self._scalar(op.name, op, scalar, other_scalar),
            )
        zero = self.context.constant(0, 32)
        if other_vector and (vector or op.name == "sub_u32"):
            vector = self._invariant(op.name, vector or zero, other_vector)
        if other_scalar and (scalar or op.name == "sub_u32"):
            scalar = self._scalar(op.name, op, scalar or zero, other_scalar)
        vector, scalar = vector or other_vector, scalar or other_scalar
        return _Shifted(vector, scalar) if vector and scalar else None

    def _operands(self, reg: Reg, user: Op) -> list[Reg] | None:
        """What the instructions on shifted vectors take: the vector's plan, the scalar, and the vector."""
        vector, scalar = self._parts(reg, user) or (None, None)
        if not vector:
            return None
        return [self._invariant("plan_i32", vector, imm=1), scalar or self.context.constant(0, 32), vector]

    def _lanes_where(self, flag: Reg, branch: Op) -> Reg | None:
        """A condition as a mask in a scalar register, if that takes no vector instruction."""
        if flag.lasting and flag.vector:
            return self._invariant("scalar_lanes", flag, scalar=True)
        if not flag.vector:
            ones, zero = self.context.constant(-1, 64), self.context.constant(0, 64)
            return self._scalar("select_u64", branch, flag, ones, zero)
        test = flag.source
        if not test or test.block is not branch.block or len(test.args) != 2:
            return None
        # `and` with a constant takes one bit of a number; all other logic here is on flags.
        if test.name in ("or_u32", "xor_u32") or (test.name == "and_u32" and not test.args[1].preset):
            first, second = (self._lanes_where(arg, branch) for arg in test.args)
            return first and second and self._scalar(test.name.replace("32", "64"), branch, first, second)
        varying, bound = test.args if test.args[0].vector else test.args[::-1]
        if test.name in _TESTS:
            opposite = varying is not test.args[0]
            name = _TESTS[test.name] if opposite else test.name
        elif test.name in ("eq_u32", "ne_u32"):
            name, opposite = "eq_u32", test.name == "ne_u32"
        else:
            return None
        operands = None if bound.vector or bound.mutable else self._operands(varying, branch)
        if not operands:
            return None
        lanes = self._scalar(f"scalar_shifted_{name}", branch, *operands, bound)
        self.ops[-1].imm = -opposite
        return lanes

    def run(self, block: Block) -> None:
        self.ops = []
        for op in block.ops:
            if op.name in ("add_u32", "sub_u32", "mul_u32", "shl_u32") and op.result and op.result.vector:
                if op.result.source is op and (parts := self._split(op)):
                    self.shifted[op.result] = parts
            elif op.name in ("plan_i32", "plan_u32") and not op.args[0].lasting:
                if operands := self._operands(op.args[0], op):
                    op.name, op.args = f"shifted_{op.name}", operands
            elif op.name == "branch" and op.args[0].vector and (lanes := self._lanes_where(op.args[0], op)):
                op.name, op.args = "branch_lanes", [lanes]
            self.ops.append(op)
        block.ops = self.ops


def use_shifted_vectors(context: Context, routine: Routine) -> None:
    """Leaves the vector instructions that it makes needless for `remove_dead_code`."""
    if routine.prologue and not routine.unordered:
        shifter = _Shifter(context, routine.prologue)
        for block in routine.blocks[1:]:
            shifter.run(block)
