"""Gives every register its place in the wave's register file, reusing places so that the file stays small."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable

from lanestep.ir.types import align_up
from lanestep.lowering.graph import PLAN_BITS, Reg, Routine, members
from lanestep.lowering.isa import CONSTANTS
from lanestep.lowering.program import Register
from lanestep.lowering.uniformity import is_allocated

_FOR_EVER = 1 << 62
# Plans come first: nobody sees them, so the core need not clear them with the rest.
_BANKS = "psvw"


def _bank(reg: Reg) -> str:
    """Banks never share memory, so that a write to some lanes cannot reach the others."""
    return "p" if reg.bits == PLAN_BITS else "s" if not reg.vector else "v" if reg.bits == 32 else "w"


def _lifetimes(routine: Routine) -> dict[Reg, list[int]]:
    """The first and last position at which any lane, running or waiting, needs each register."""
    spans: dict[Reg, list[int]] = {}

    def touch(reg: Reg, position: int) -> None:
        if is_allocated(reg):
            span = spans.setdefault(reg, [position, position])
            span[0], span[1] = min(span[0], position), max(span[1], position)

    edges, position = [], 0
    for block in routine.blocks:
        edges.append((position, block.live_in | block.waiting_live))
        for op in block.ops:
            position += 2
            for arg in op.args:
                touch(arg, position - 1)
            if op.result:
                touch(op.result, position)
        position += 2
        edges.append((position - 1, block.live_out | block.waiting_live))
    for ordered in (edges, edges[::-1]):
        seen = 0
        for position, live in ordered:
            for index in members(live & ~seen):
                if is_allocated(routine.tracked[index]):  # It may have moved to the prologue since.
                    touch(routine.tracked[index], position)
            seen |= live
    return spans


def _number(routine: Routine, taken: Counter[str], slots: dict[Reg, int]) -> None:
    """Numbers a function's registers in each bank from `taken` on."""
    spans = _lifetimes(routine)
    variables = [d.place for d in routine.declarations if isinstance(d.place, Reg)]
    for reg in (*variables, *routine.parameters, *routine.results, routine.return_address):
        if reg:
            spans[reg] = [0, _FOR_EVER]
    free: dict[tuple[str, bool], list[int]] = defaultdict(list)
    busy: list[tuple[int, int, tuple[str, bool]]] = []
    for reg, (first, last) in sorted(spans.items(), key=lambda item: item[1][0]):
        while busy and busy[0][0] < first:
            _, slot, pool = heapq.heappop(busy)
            free[pool].append(slot)
        # Where lanes overtake, what outlives a block shares only with others that are written under the mask.
        pool = bank, lasting = _bank(reg), routine.unordered and bool(reg.bit)
        if free[pool]:
            slots[reg] = free[pool].pop()
        else:
            slots[reg] = taken[bank]
            taken[bank] += 1
        if not (lasting and bank == "s"):
            heapq.heappush(busy, (last, slots[reg], pool))


class RegisterFile:
    """Specials, arguments, constants, and then the banks."""

    def __init__(self, cycles: list[list[Routine]], shared: Iterable[Reg], lanes: int, start: int) -> None:
        """`cycles` has the functions callers first, those that call each other together."""
        self.places: dict[Reg, Register] = {}
        slots: dict[Reg, int] = {}
        total: Counter[str] = Counter()
        for reg in shared:
            slots[reg] = total[_bank(reg)]
            total[_bank(reg)] += 1
        floors: dict[Routine, Counter[str]] = {}
        for cycle in cycles:
            # Functions that cannot be running at once share vectors.
            taken = (
                Counter(total)
                if cycle is cycles[0] or all(r.unordered for r in cycle)
                else Counter(s=total["s"])
            )
            for routine in cycle:
                taken |= floors.get(routine, Counter())
            for routine in cycle:
                _number(routine, taken, slots)
            for callee in {op.callee for routine in cycle for op in routine.ops() if op.callee}:
                floors[callee] = floors.get(callee, Counter()) | taken
            total |= taken

        used = dict.fromkeys(
            arg for cycle in cycles for r in cycle for op in r.ops() for arg in op.args if arg.preset
        )
        end = align_up(start, 8)
        self.constants = []
        for reg in used:
            if reg.fixed is not None:
                self.places[reg] = Register(reg.name, reg.fixed, reg.bits, reg.vector)
                continue
            self.places[reg] = Register(_constant_name(reg), end, reg.bits, False, reg.value, reg.symbol)
            self.constants.append(self.places[reg])
            end += 8
        sizes = {"s": 8, "p": CONSTANTS["PLAN_HEADER"] + 8 * lanes, "v": 4 * lanes, "w": 8 * lanes}
        starts = {}
        for bank in _BANKS:
            starts[bank] = align_up(end, 64)
            end = starts[bank] + sizes[bank] * total[bank]
        self.size = align_up(end, 64)

        def register(bank: str, slot: int, bits: int) -> Register:
            return Register(f"{bank}{slot}", starts[bank] + slot * sizes[bank], bits, bank in "vw")

        self.places |= {reg: register(_bank(reg), slot, reg.bits) for reg, slot in slots.items()}
        self.working = [register(b, slot, 32 if b == "v" else 64) for b in "svw" for slot in range(total[b])]


def _constant_name(reg: Reg) -> str:
    value = reg.value or 0
    if reg.symbol:
        return f"&{reg.symbol.name}+{value}" if value else f"&{reg.symbol.name}"
    return str(value) if value < 1 << 16 else hex(value)
