"""What all functions of one lowered program share: its constants, objects and target."""

from functools import cache

from lanestep.errors import UnsupportedError
from lanestep.ir.debuginfo import DebugInfo
from lanestep.lowering.graph import PLAN_BITS, Reg, Routine
from lanestep.lowering.isa import CONSTANTS, SPECIALS
from lanestep.lowering.linking import Linker
from lanestep.lowering.program import FIELD_MASK, LocalObject, Space, Style, Symbol, local_address


class Context:
    def __init__(self, linker: Linker, style: Style) -> None:
        self.linker = linker
        self.style = style
        self.debug_info = cache(lambda unit: DebugInfo(linker.modules[unit]))
        self.objects: list[LocalObject] = []
        self.routines: dict[Symbol, Routine] = {}
        self.specials = {
            name: Reg(64 if name in ("wave_serial", "exec") else 32, fixed=8 * slot, name=name)
            for slot, name in enumerate(SPECIALS)
        }
        self.no_offsets = Reg(PLAN_BITS, fixed=CONSTANTS["ZERO_PLAN"], name="-")
        self.depth = Reg(64, vector=True, pinned=True, mutable=True)
        self._constants: dict[tuple[int, int, Symbol | None], Reg] = {}
        self._shared: dict[Symbol, LocalObject] = {}

    def constant(self, value: int, bits: int, symbol: Symbol | None = None) -> Reg:
        key = (value & (1 << bits) - 1, bits, symbol)
        if key not in self._constants:
            self._constants[key] = Reg(bits, value=key[0], symbol=symbol)
        return self._constants[key]

    def new_object(self, space: Space, size: int) -> LocalObject:
        if len(self.objects) > FIELD_MASK:
            raise UnsupportedError(
                f"a kernel may have at most {FIELD_MASK + 1} shared arrays and locals in memory"
            )
        self.objects.append(LocalObject(local_address(space, len(self.objects)), size))
        return self.objects[-1]

    def address_of(self, unit: int, name: str) -> Reg:
        if name in self.linker.modules[unit].functions:
            return self.constant(self.linker.function_address(unit, name), 64)
        symbol = self.linker.find_variable(unit, name)
        variable = self.linker.variable(symbol)
        if variable.section != "shared":
            return self.constant(0, 64, symbol)
        # All `extern __shared__` arrays are the same memory.
        key = symbol if variable.initializer else Symbol(0, "")
        if key not in self._shared:
            array = self._shared[key] = self.new_object(Space.SHARED, variable.type.size)
            array.name, array.unit, array.metadata = name, symbol.unit, variable.dbg
            array.dynamic = not variable.initializer
        return self.constant(self._shared[key].address, 64)
