"""Translates calls of what no unit defines: intrinsics, and the primitives that our headers build on."""

import re
from functools import partial, reduce

from lanestep.errors import BuildError, UnsupportedError
from lanestep.ir.model import Instruction
from lanestep.ir.syntax import BINARY
from lanestep.ir.types import I8, I32, I64
from lanestep.lowering.expressions import SCOPES, Expressions, split
from lanestep.lowering.graph import Reg
from lanestep.lowering.intrinsics import INTRINSICS
from lanestep.lowering.isa import CONSTANTS, ENUMS, MATH1, MATH2, OPERATIONS
from lanestep.lowering.numbers import Number, part_widths
from lanestep.lowering.program import FIELD_MASK, INSTANCE_SHIFT
from lanestep.toolchain.demangle import demangle

_TYPE_SUFFIX = re.compile(r"(\.(v\d+)?(i\d+|b?f\d+|p\d+))+$")
_HINTS = (
    "assume", "experimental.noalias.scope.decl", "invariant.start", "invariant.end", "sideeffect",
    "donothing", "prefetch", "debugtrap", "var.annotation", "stacksave", "stackrestore", "fake.use",
)  # fmt: skip
_LIBRARY = {name + suffix: name for name in (*MATH1, *MATH2) for suffix in ("", "f")}
_SERVICES = {"printf": "printf", "__lanestep_malloc": "malloc", "__lanestep_free": "free"}
_FAULTS = {"llvm.trap": "trap", "llvm.ubsantrap": "trap", "__lanestep_assert_fail": "assert"}
_FAULTS |= {"__cxa_pure_virtual": "bad_call", "__cxa_deleted_virtual": "bad_call"}
# Primitives that are one instruction, with their arguments as its operands.
_DIRECT = ("shuffle", "ballot", "match", "wave_sync", "lane_id", "clock", "readable")
_REDUCTIONS = {"fmax": "maxnum", "fmin": "minnum"}


class Primitives(Expressions):
    def fault(self, name: str, *args: Reg) -> None:
        self.append("fault", None, *args, imm=ENUMS["FAULT"].index(name))

    def _call(self, call: Instruction) -> list[Reg]:
        callee = call.operands[0]
        if callee.kind == "assembly":
            if callee.data.strip() or part_widths(call.type):
                text = callee.data.decode(errors="replace").strip()
                raise UnsupportedError(f"inline assembly is not supported: {text[:60]!r}")
            return []
        name: str = callee.data
        if name in _FAULTS:
            self.fault(_FAULTS[name], *self._arguments(call))
            return []
        if name in _SERVICES:
            results = [Reg(width) for width in part_widths(call.type)]
            self.append("service", next(iter(results), None), *self._arguments(call)).note = _SERVICES[name]
            return results
        if name.startswith("llvm."):
            return self._intrinsic(_TYPE_SUFFIX.sub("", name[5:]), call)
        short = name.removeprefix("__lanestep_")
        if short in _LIBRARY:
            return self._intrinsic(_LIBRARY[short], call)
        if short != name:
            return self._primitive(short, self._arguments(call))
        if name.startswith("__amdgcn."):
            builtin = _TYPE_SUFFIX.sub("", name[2:]).replace(".", "_")
            raise UnsupportedError(f"__builtin_{builtin} is not supported")
        raise BuildError(f"undefined device function {demangle(name)}")

    def _arguments(self, call: Instruction) -> list[Reg]:
        return [part for argument in call.operands[1:] for part in self.parts(argument)]

    def _intrinsic(self, name: str, call: Instruction) -> list[Reg]:
        arguments = call.operands[1:]
        if name in INTRINSICS:
            return self.elementwise(partial(INTRINSICS[name], self, call.type.scalar), arguments)
        if name in _HINTS:
            return [self.constant(0, width) for width in part_widths(call.type)]
        if name.removesuffix(".inline") in ("memcpy", "memmove", "memset"):
            to, source, size = map(self.scalar, arguments[:3])
            source_alignment = arguments[0 if source.type is I8 else 1].alignment
            self.move_bytes(to.reg, source, size, (arguments[0].alignment, source_alignment))
            return []
        if name in ("readcyclecounter", "readsteadycounter"):
            return [self.emit("clock")]
        step = name.removeprefix("vector.reduce.")
        step = _REDUCTIONS.get(step, step)
        if name.startswith("vector.reduce.") and (step in BINARY or step in INTRINSICS):
            combine = (
                partial(self.binary, step) if step in BINARY else partial(INTRINSICS[step], self, call.type)
            )
            return reduce(
                combine, (n for value in arguments for n in split(value.type, self.parts(value)))
            ).parts
        raise UnsupportedError(f"the intrinsic llvm.{name} is not supported")

    def _primitive(self, name: str, args: list[Reg]) -> list[Reg]:
        if name in self.context.specials:
            return [self.context.specials[name]]
        if name in _DIRECT:
            if OPERATIONS[name].result:
                return [self.emit(name, *args)]
            self.append(name, None, *args)
            return []
        match name:
            case "thread_idx_x" | "thread_idx_y" | "thread_idx_z":
                return [self.emit("thread_idx", imm="xyz".index(name[-1]))]
            case "barrier":
                self.append("barrier", None, self.constant(0, 32)).scope = self._constant_argument(
                    name, args[0]
                )
                return []
            case "barrier_count":
                self.append("barrier", None, *args).scope = SCOPES["workgroup"]
                return [self.emit("scalar_votes")]
            case "sleep":
                return []
            case "rounded" | "roundedf":
                operation, mode = (self._constant_argument(name, arg) for arg in args[:2])
                return [self.emit(f"rounded_f{args[2].bits}", *args[2:], imm=4 * operation + mode)]
            case "space":
                return self.resize(
                    Number(I64, [self.op("shr", args[0], CONSTANTS["SPACE_SHIFT"])]), I32
                ).parts
            case "shared_rank":
                instance = self.op("and", self.op("shr", args[0], INSTANCE_SHIFT), FIELD_MASK)
                return self.resize(Number(I64, [self.op("sub", instance, 1)]), I32).parts
            case "map_shared":
                instance = self.emit("u64_from_u32", self.op("and", self.op("add", args[1], 1), FIELD_MASK))
                own = self.op("and", args[0], ~(FIELD_MASK << INSTANCE_SHIFT))
                return [self.op("or", own, self.op("shl", instance, INSTANCE_SHIFT))]
        raise UnsupportedError(f"__lanestep_{name} is not supported")

    @staticmethod
    def _constant_argument(name: str, arg: Reg) -> int:
        if arg.number is None:
            raise UnsupportedError(f"__lanestep_{name} needs constant arguments")
        return arg.number
