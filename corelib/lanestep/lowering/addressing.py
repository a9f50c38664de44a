"""Splits each address into a scalar base, a constant, and a plan of the part that differs between lanes.

A plan is worked out once and serves every access with the same per-lane part, outside loops where it can.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from lanestep.ir.types import signed
from lanestep.lowering.context import Context
from lanestep.lowering.graph import EXTENSIONS, Block, Op, Reg, Routine, computed

_LIMIT = 1 << 30


class Term(NamedTuple):
    """`reg`, read as an integer of `kind`, times `scale`."""

    reg: Reg
    kind: str
    scale: int


@dataclass
class _Sum:
    offset: int = 0
    scalars: list[Term] = field(default_factory=list)
    vector: Term | None = None


class _Addressing:
    def __init__(self, context: Context, routine: Routine) -> None:
        self.context = context
        self.routine = routine
        self.may_move = context.style.optimised and not routine.unordered
        self.additions = Counter(
            arg for op in routine.ops() if op.name.startswith("add_u") for arg in op.args
        )
        self.block = routine.blocks[0]
        # Within the current block: where each instruction stands, and where each register was last written.
        self.positions: dict[Op, int] = {}
        self.written: dict[Reg, int] = {}

    def _source(self, reg: Reg) -> Op | None:
        """The instruction that made `reg`, if its operands still hold what they did then."""
        op = reg.source
        if op is None:
            return None
        if op.block is self.block:
            return op if all(self.written.get(arg, -1) < self.positions[op] for arg in op.args) else None
        in_reach = self.may_move and (op.block.loop is None or self.block in op.block.loop)
        return op if in_reach and not any(arg.mutable or arg.pinned for arg in op.args) else None

    def _pays_to_split(self, addition: Op, varying: Reg) -> bool:
        """Taking a scalar out costs an instruction, so the rest must be shared or loop-invariant."""
        home = _home(varying)
        return (
            varying.lasting
            or self.additions[varying] > 1
            or (home is not None and home.depth < addition.block.depth)
        )

    def _inner_terms(self, term: Term) -> list[Term] | None:
        """Terms that add up to `term`, at most one of them a vector."""
        reg, kind, scale = term
        op = self._source(reg)
        if op is None or sum(arg.vector for arg in op.args) != reg.vector:
            return None
        constant = op.args[-1].number if op.args else None
        if op.name == "add_u64" or kind in op.exact:
            varying = max(op.args, key=lambda arg: arg.vector)
            if constant is not None or (reg.vector and self._pays_to_split(op, varying)):
                return [Term(arg, kind, scale) for arg in op.args]
        elif not reg.vector:
            return None
        elif op.name.startswith("index_") and 0 < op.imm * scale < _LIMIT:
            return [Term(op.args[0], kind, scale), Term(op.args[1], op.name[6:], op.imm * scale)]
        elif op.name in EXTENSIONS:
            return [Term(op.args[0], EXTENSIONS[op.name], scale)]
        elif op.name in ("shl_u64", "mul_u64") and constant is not None and constant < _LIMIT:
            scale *= constant if op.name == "mul_u64" else 1 << constant % 64
            return [Term(op.args[0], kind, scale)] if 0 < scale < _LIMIT else None
        return None

    def _decompose(self, address: Reg) -> _Sum:
        total, terms = _Sum(), [Term(address, "u64", 1)]
        while terms:
            reg, kind, scale = term = terms.pop()
            if reg.number is not None:
                amount = (reg.number if kind == "u32" else signed(reg.number, reg.bits)) * scale
                if abs(total.offset + amount) < _LIMIT:
                    total.offset += amount
                    continue
            if inner := self._inner_terms(term):
                terms += inner
            elif reg.vector:
                total.vector = term
            else:
                total.scalars.append(term)
        return total

    def _base(self, terms: list[Term], access: Op, before: list[Op]) -> Reg:
        whole = next((term for term in terms if term[1:] == ("u64", 1)), None)
        base = whole.reg if whole else self.context.constant(0, 64)
        for term in terms:
            if term is not whole:
                step, base = computed(f"index_{term.kind}", [base, term.reg], access, term.scale)
                before.append(step)
        return base

    def run(self) -> None:
        sums: dict[Op, _Sum] = {}
        users: dict[Term, set[Block]] = defaultdict(set)
        for block in self.routine.blocks:
            self.block, self.positions, self.written = block, {}, {}
            for position, op in enumerate(self.block.ops):
                self.positions[op] = position
                if op.kind in ("load", "store", "atomic"):
                    sums[op] = total = self._decompose(op.args[0])
                    if total.vector:
                        users[total.vector].add(self.block)
                if op.result:
                    self.written[op.result] = position
        hoisted = {term: plan for term, blocks in users.items() if (plan := self._hoist(term, blocks))}
        for block in self.routine.blocks if sums else ():
            self._rewrite(block, sums, hoisted)

    def _hoist(self, term: Term, users: set[Block]) -> Reg | None:
        home = _home(term.reg)
        if not self.may_move or home is None or (home.loop and not all(user in home.loop for user in users)):
            return None
        if term.reg.lasting:
            return None  # it will follow its vector into the prologue
        if len(users) == 1 and all(user.depth <= home.depth for user in users):
            return None
        after = home.ops.index(term.reg.source) + 1 if term.reg.source else 0
        step, plan = computed(f"plan_{term.kind}", [term.reg], home.ops[after], term.scale)
        home.ops.insert(after, step)
        return plan

    def _rewrite(self, block: Block, sums: dict[Op, _Sum], hoisted: dict[Term, Reg]) -> None:
        ops: list[Op] = []
        plans: dict[Term, Reg] = {}
        bases: dict[tuple[Term, ...], Reg] = {}
        for op in block.ops:
            if total := sums.get(op):
                term, scalars = total.vector, tuple(total.scalars)
                if term and term not in hoisted and term not in plans:
                    step, plans[term] = computed(f"plan_{term.kind}", [term.reg], op, term.scale)
                    ops.append(step)
                if scalars not in bases:
                    bases[scalars] = self._base(total.scalars, op, ops)
                op.args[:1] = [
                    bases[scalars],
                    (hoisted.get(term) or plans[term]) if term else self.context.no_offsets,
                ]
                op.imm = total.offset
                if op.result and not op.result.vector:
                    op.name = f"scalar_{op.name}"
            ops.append(op)
            if op.result and not op.result.source:
                plans = {term: plan for term, plan in plans.items() if term.reg is not op.result}
                bases = {
                    terms: base for terms, base in bases.items() if all(t.reg is not op.result for t in terms)
                }
        block.ops = ops


def _home(reg: Reg) -> Block | None:
    """The block in which an immutable register gets its value."""
    return reg.source.block if reg.source else reg.home


def plan_accesses(context: Context, routine: Routine) -> None:
    _Addressing(context, routine).run()
