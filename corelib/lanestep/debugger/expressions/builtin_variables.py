"""threadIdx and its kin, and ROCgdb's convenience variables.

They are computed from the device's own primitives, so that one probe serves every wave.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from lanestep.debugger.expressions.emitter import Emitter, Operand, constant
from lanestep.debugger.expressions.stock_types import vector
from lanestep.debugger.expressions.terms import Parts, Term, Wording
from lanestep.ir.source_types import BOOL, FLOAT, INT, UNSIGNED, UNSIGNED_LONG

_DIM3 = vector("dim3", UNSIGNED, 3)
_CLUSTERS_GIVEN = 2


class Builtins:
    """`hosts_after` is that of the session's thread numbers."""

    def __init__(self, emit: Emitter, wave_size: int, hosts_after: Sequence[int]) -> None:
        self._emit = emit
        self._wave_size = wave_size
        self._hosts_after = hosts_after

    def _primitive(self, name: str) -> Operand:
        return self._emit.call(f"__lanestep_{name}", UNSIGNED)

    def _axes(self, name: str) -> tuple[Operand, ...]:
        return tuple(self._primitive(f"{name}_{axis}") for axis in "xyz")

    def _int(self, operand: Operand) -> Term:
        return Term.of(self._emit.convert(operand, INT))

    def dim3(self, name: str) -> Term:
        return Term(_DIM3, Parts(self._axes(name)))

    def warp_size(self) -> Term:
        return Term.of(Operand(INT, self._wave_size))

    def lane(self) -> Term:
        return self._int(self._primitive("lane_id"))

    def lane_count(self) -> Term:
        emit, full = self._emit, Operand(UNSIGNED, self._wave_size)
        threads = reduce(partial(emit.binary, "*"), self._axes("block_dim"))
        left = emit.binary("-", threads, emit.binary("*", self._primitive("wave_id"), full))
        return self._int(emit.select(emit.binary("<", left, full), left, full))

    def thread(self) -> Term:
        emit = self._emit
        number = wave = emit.call("__lanestep_wave_serial", UNSIGNED_LONG)
        for last_before in self._hosts_after:
            is_later = emit.binary(">", wave, Operand(UNSIGNED_LONG, last_before))
            number = emit.binary("+", number, emit.convert(is_later, UNSIGNED_LONG))
        return self._int(number)

    def exec_mask(self) -> Term:
        mask = self._emit.call("__lanestep_exec", UNSIGNED_LONG)
        return Term.of(self._emit.convert(mask, UNSIGNED_LONG if self._wave_size > 32 else UNSIGNED))

    def dispatch_position(self) -> Term:
        emit, block, wave = self._emit, self._axes("block_idx"), self._primitive("wave_id")
        flag = emit.binary("&", self._primitive("launch_flags"), Operand(UNSIGNED, _CLUSTERS_GIVEN))
        clustered = emit.convert(flag, BOOL)
        pairs = list(zip(block, self._axes("cluster_dim"), strict=True))
        split = [emit.binary(symbol, index, size) for symbol in "/%" for index, size in pairs]
        return Term.text(
            _wording("({},{},{})/{}", (*block, wave), emit.opposite(clustered)),
            _wording("({},{},{})/({},{},{})/{}", (*split, wave), clustered),
        )

    def wave_position(self) -> Term:
        return Term.text(_wording("{}", (self._primitive("wave_id"),)))

    def lane_position(self) -> Term:
        return Term.text(_wording("[{},{},{}]", self._axes("thread_idx")))


def _wording(template: str, numbers: tuple[Operand, ...], applies: Operand | None = None) -> Wording:
    return Wording(tuple(template.encode().split(b"{}")), numbers, applies or Operand(BOOL, 1))


BUILTINS: dict[str, Callable[[Builtins], Term]] = {
    "threadIdx": lambda builtins: builtins.dim3("thread_idx"),
    "blockIdx": lambda builtins: builtins.dim3("block_idx"),
    "blockDim": lambda builtins: builtins.dim3("block_dim"),
    "gridDim": lambda builtins: builtins.dim3("grid_dim"),
    "warpSize": Builtins.warp_size,
    "$_lane": Builtins.lane,
    "$_lane_count": Builtins.lane_count,
    "$_thread": Builtins.thread,
    "$_gthread": Builtins.thread,
    "$_dispatch_pos": Builtins.dispatch_position,
    "$_wave_id": Builtins.dispatch_position,
    "$_thread_workgroup_pos": Builtins.wave_position,
    "$_lane_workgroup_pos": Builtins.lane_position,
    "$exec": Builtins.exec_mask,
}

#: Macros leave no debug information. These are the ones that conditions are likely to need.
MACROS = {
    "NAN": constant(FLOAT, math.nan),
    "INFINITY": constant(FLOAT, math.inf),
    "FLT_MAX": constant(FLOAT, (2 - 2**-23) * 2**127),
    "FLT_EPSILON": constant(FLOAT, 2**-23),
    "INT_MAX": constant(INT, 2**31 - 1),
    "INT_MIN": constant(INT, -(2**31)),
    "UINT_MAX": constant(UNSIGNED, -1),
}
