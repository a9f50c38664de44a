"""Lowers a debugger's expression, given as straight-line IR, into a program that runs beside a wave."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lanestep.errors import UnsupportedError
from lanestep.ir.reader import read_instructions
from lanestep.lowering.assemble import assemble
from lanestep.lowering.context import Context
from lanestep.lowering.graph import Block, Reg, Routine
from lanestep.lowering.isa import CONSTANTS
from lanestep.lowering.kernels import finish
from lanestep.lowering.linking import Linker
from lanestep.lowering.primitives import Primitives
from lanestep.lowering.program import INSTANCE_SHIFT, Frame, Program, Register, Style, Symbol, Variable
from lanestep.lowering.registers import RegisterFile
from lanestep.lowering.uniformity import find_vectors


class LoweredProbe(NamedTuple):
    program: Program
    # (offset in the wave's registers, offset in the probe's, bytes)
    imports: list[tuple[int, int, int]]
    results: list[Register]


class _ProbeBuilder(Primitives):
    def __init__(self, context: Context, target: Program, frame: Frame | None) -> None:
        super().__init__(context, Block((0, 0)), 0)
        self.target = target
        self.frame = frame
        self.imported: dict[Register, Reg] = {}

    def register(self, register: Register) -> Reg:
        if self.frame and self.frame.saved and (slot := self.frame.function.saved.get(register.offset)):
            address = self.constant(slot.address + (self.frame.depth << INSTANCE_SHIFT), 64)
            return self.read(address, 0, slot.size, 1).reg
        return self.imported.setdefault(register, Reg(register.bits, register.is_vector, pinned=True))

    def bind(self, source: Variable | Register) -> Reg:
        if isinstance(source, Register):
            return self.register(source)
        if register := source.register or source.pointer:
            return self.register(register)
        assert source.object
        address, depth = self.constant(source.object.address, 64), self.target.depth_register
        if not (source.object.recursive and depth):
            return address
        outer = self.frame and self.frame.saved
        return self.op(
            "add",
            address,
            self.frame.depth << INSTANCE_SHIFT if self.frame and outer else self.register(depth),
        )


def lower_probe(
    linker: Linker,
    style: Style,
    target: Program,
    lines: Sequence[str],
    inputs: Mapping[str, Variable | Register],
    results: Sequence[str],
    frame: Frame | None,
) -> LoweredProbe:
    context = Context(linker, style._replace(optimised=True))
    code = _ProbeBuilder(context, target, frame)
    code.values = {name: [code.bind(source)] for name, source in inputs.items()}
    for instruction in read_instructions(lines, {}):
        code.values[instruction.result or ""] = code.compute(instruction)
    values = [code.values[name][0] for name in results]
    outputs = [Reg(value.bits, pinned=True) for value in values]
    for output, value in zip(outputs, values, strict=True):
        code.move(output, value)
    code.append("conclude", None, values[0] if values[0].bits == 32 else code.op("ne", values[0], 0))
    if any(op.kind in ("store", "atomic", "block", "cross_lane", "control") for op in code.block.ops[:-1]):
        raise UnsupportedError("an expression cannot write memory or call into the device")

    routine = Routine(Symbol(0, "expression"), blocks=[code.block])
    find_vectors(routine, vector_loads=True)
    finish(context, routine, lambda _op, _before: False)
    file = RegisterFile([[routine]], [*code.imported.values(), *outputs], style.lanes, CONSTANTS["ARGUMENTS"])
    program = assemble(context, [routine], file, lambda _routine: lambda _op, _before: False)
    imports = [
        (
            register.offset,
            file.places[reg].offset,
            register.bits // 8 * (style.lanes if register.is_vector else 1),
        )
        for register, reg in code.imported.items()
    ]
    imports += [
        (reg.fixed or 0, reg.fixed or 0, 4)
        for reg in context.specials.values()
        if reg in file.places and reg.bits == 32
    ]
    return LoweredProbe(program, imports, [file.places[output] for output in outputs])
