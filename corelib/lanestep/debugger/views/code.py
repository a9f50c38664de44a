"""The focused wave's registers and instructions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.sources import SourceLine

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.session import Session
    from lanestep.ir.source_types import SourceType
    from lanestep.lowering.program import Function
    from lanestep.machine.waves import Wave


@dataclass(frozen=True)
class RegisterRow:
    """`values` has the bits for each lane, all equal in a scalar. `variable` may be empty."""

    name: str
    is_vector: bool
    bits: int
    variable: str
    values: NDArray[np.uint64]
    #: The variable's type.
    type: SourceType | None = None


@dataclass(frozen=True)
class RegistersView:
    """The simulator's registers that the focused frame's function uses, variables first."""

    pc: int
    exec: int
    live: int
    rows: list[RegisterRow]


@dataclass(frozen=True)
class InstructionRow:
    pc: int
    text: str
    place: SourceLine | None


@dataclass(frozen=True)
class DisassemblyView:
    """The focused frame's function; `pc` is where the focused lane stands in it."""

    function: str
    pc: int
    rows: list[InstructionRow]


def register_rows(session: Session, wave: Wave, function: Function) -> list[RegisterRow]:
    """The registers that a function uses, those that hold variables first."""
    debug_info = session.machine.image.debug_info(function.unit)
    held = {each.register: debug_info.variable(each.metadata) for each in function.variables if each.register}
    rows = []
    for register in dict.fromkeys([*held, *session.code_of(wave).registers(function)]):
        variable = held.get(register)
        name, type_ = (variable.name, debug_info.type(variable.type)) if variable else ("", None)
        rows.append(
            RegisterRow(register.name, register.is_vector, register.bits, name, wave.read(register), type_)
        )
    return rows


def registers_view(session: Session) -> RegistersView | None:
    wave = session.focus.wave
    if wave is None:
        return None
    rows = register_rows(session, wave, focused_function(session, wave)[0])
    return RegistersView(wave.pc, wave.exec, wave.live, rows)


def instruction_line(code: CodeMap, pc: int, mark: str) -> str:
    return f"{mark:2} {pc:5}:  {code.program.instructions[pc].text}"


def disassembly_view(session: Session) -> DisassemblyView | None:
    wave = session.focus.wave
    if wave is None:
        return None
    code = session.code_of(wave)
    function, at = focused_function(session, wave)
    instructions = code.program.instructions
    rows = [
        InstructionRow(pc, instructions[pc].text, code.places[pc])
        for pc in range(function.entry, function.end)
    ]
    return DisassemblyView(code.function_name(function), at, rows)


def focused_function(session: Session, wave: Wave) -> tuple[Function, int]:
    """The focused frame's function and pc; the wave's own, if the lane has no stack."""
    if session.focus.frames():
        frame = session.focus.frame()
        return frame.function, frame.pc
    return session.code_of(wave).program.function_at(wave.pc), wave.pc
