"""Hands lowered programs to the core."""

import os
import struct
from collections.abc import Callable, Sequence
from typing import Any

from lanestep.lowering.isa import CONSTANTS, OPCODES
from lanestep.lowering.program import Program, Register, Symbol
from lanestep.machine._core import ffi, lib

# The core's Instruction; it fills in the handler and the pc.
_INSTRUCTION = struct.Struct("<8x5IiI4xH4B2x")
_NO_OPERANDS = (0, 0, 0, 0)


def allocated(pointer: Any, release: Callable[[Any], None]) -> Any:
    if not pointer:
        raise MemoryError
    return ffi.gc(pointer, release)


class LoadedProgram:
    def __init__(self, program: Program, address_of: Callable[[Symbol], int], workers: int = 1) -> None:
        self.program = program
        code = b"".join(
            _INSTRUCTION.pack(
                i.result.offset if i.result else 0,
                *(*(operand.offset for operand in i.operands), *_NO_OPERANDS)[:4],
                i.imm, i.aux, OPCODES[i.name, i.form], i.flags, i.alignment, i.scope, i.operation,
            )
            for i in program.instructions
        )  # fmt: skip
        objects = [
            (local.offset, local.size, program.frame_bytes * local.recursive, local.space, local.dynamic)
            for local in program.objects
        ]
        fields = {
            "code": ffi.from_buffer("Instruction[]", code),
            "objects": ffi.new("LocalObject[]", objects),
            "length": len(program.instructions),
            "object_count": len(objects),
            "working_start": min((each.offset for each in program.registers), default=program.register_bytes),
        }
        shared = (
            "entry prologue lanes window_count "
            "register_bytes private_bytes shared_bytes parks polls independent ignores_leftovers"
        )
        fields |= {name: getattr(program, name) for name in shared.split()}
        # The tests set this to try the code for each lesser vector unit.
        vector_unit = int(os.environ.get("LANESTEP_VECTOR_UNIT", "0"))
        self.core = allocated(lib.ls_load(ffi.new("Program *", fields), workers, vector_unit), lib.ls_unload)

        # How a register file starts, but for the specials and arguments.
        end = program.constants[-1].offset + 8 if program.constants else CONSTANTS["ARGUMENTS"]
        self.registers = bytearray(end)
        for constant in program.constants:
            value = (constant.value or 0) + (address_of(constant.symbol) if constant.symbol else 0)
            struct.pack_into("<Q", self.registers, constant.offset, value % (1 << 64))
        # The conditions that the core points to.
        self.traps: dict[int, Probe | None] = {}


class Probe:
    """An expression that the core can evaluate in every lane of a wave."""

    def __init__(
        self, loaded: LoadedProgram, imports: Sequence[tuple[int, int, int]], results: Sequence[Register]
    ) -> None:
        self.loaded = loaded
        self.results = results
        registers = ffi.from_buffer("uint8_t[]", loaded.registers)
        created = lib.ls_create_probe(
            loaded.core, registers, len(registers), ffi.new("Import[]", imports), len(imports)
        )
        self.core = allocated(created, lib.ls_destroy_probe)
