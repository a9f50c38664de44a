"""The wave instruction set: the one table from which both the lowering and the C core are made.

An operation with an `expression` means that C expression in each lane, over operands `a`, `b`, `c` and
`e` and the immediate `imm`; the core's handlers are generated from it. The others are written by hand
in csrc/core. A *form* says where each operand lives: `s` in a scalar register, `v` in a vector register,
`p` in an access plan. The build reads this file on its own, so it imports nothing of lanestep.
"""

import re
from itertools import product
from typing import NamedTuple


class Operation(NamedTuple):
    name: str
    # What the checks need to know of it: one of KINDS.
    kind: str
    result: str
    operands: tuple[str, ...]
    forms: tuple[str, ...]
    expression: str = ""
    # Leaves the result's inactive lanes as they are. The others compute all lanes, which is faster.
    masked: bool = False
    commutes: bool = False


KINDS = (
    "copy", "undefine", "select", "bits", "arithmetic", "branch", "control", "plan",
    "load", "store", "atomic", "block", "cross_lane", "other",
)  # fmt: skip

# Scalar registers at fixed places, 8 bytes apart. The core sets the first eight for each wave.
SPECIALS = (
    *(f"{name}_{axis}" for name in ("block_idx", "block_dim") for axis in "xyz"), "wave_id", "unit_id",
    *(f"{name}_{axis}" for name in ("grid_dim", "cluster_dim") for axis in "xyz"),
    "launch_flags", "depth_limit",
    "wave_serial", "exec",  # in probes only
)  # fmt: skip

CONSTANTS = {
    # The register file starts with the specials, a plan of all-zero offsets, and the kernel's arguments.
    "ZERO_PLAN": 192,
    "ARGUMENTS": 256,
    "PLAN_HEADER": 64,
    # An address of a shared, local or argument object: space, instance (a cluster peer's rank + 1, or a
    # recursion depth), object, and an offset from the middle of the object's window.
    "SPACE_SHIFT": 62,
    "INSTANCE_SHIFT": 50,
    "OBJECT_SHIFT": 38,
    "FIELD_MASK": 0xFFF,
    # Instruction flags.
    "VOLATILE": 1,
    "ATOMIC": 2,
    "POLL": 4,
    "ACQUIRE": 8,
    "RELEASE": 16,
    # In a wait loop: a read that is hashed (as every POLL is), or a barrier that is no sign of progress.
    "WAITING": 32,
    # Added to a 16-bit atomic's operation.
    "BFLOAT": 128,
}

ENUMS = {
    "SPACE": ("global", "shared", "private", "arguments"),
    # The first three are also the reach of a barrier.
    "SCOPE": ("workgroup", "cluster", "device", "wave", "system"),
    "FAULT": (
        "bad_address", "misaligned", "stack_overflow", "assert", "trap", "unreachable", "bad_free",
        "bad_call", "no_memory",
    ),
    "RMW": (
        "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub",
        "fmax", "fmin", "uinc_wrap", "udec_wrap", "cmpxchg",
    ),
    "WIDE": (
        "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "ult", "slt",
        "uitof32", "sitof32", "uitof64", "sitof64", "ftoui", "ftosi",
    ),
}  # fmt: skip

# The C library's functions that `math1` and `math2` call, by `imm`.
MATH1 = [
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
    "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf", "erfc",
    "lgamma", "tgamma", "j0", "j1", "y0", "y1", "logb",
]  # fmt: skip
MATH2 = ["pow", "atan2", "hypot", "fmod", "remainder", "nextafter"]

OPERATIONS: dict[str, Operation] = {}


def _lanewise(
    name: str,
    signature: str,
    expression: str,
    *,
    kind: str = "arithmetic",
    hot: bool = False,
    commutes: bool = False,
    masked: bool = False,
) -> None:
    """A hot operation takes scalars in any place; for the others the lowering spreads them first."""
    result, *operands = signature.split()
    count = len(operands)
    forms = ["".join(form) for form in product("sv", repeat=count)] if hot else ["s" * count, "v" * count]
    forms = [form for form in forms if not (commutes and form.startswith("sv"))]
    OPERATIONS[name] = Operation(
        name, kind, result, tuple(operands), tuple(forms), expression, masked, commutes
    )


def _by_hand(name: str, kind: str, signature: str = "-", forms: str = "") -> None:
    result, *operands = signature.split()
    natural = "".join("p" if operand == "plan" else "v" for operand in operands)
    chosen = tuple(forms.split()) or (natural,)
    OPERATIONS[name] = Operation(name, kind, result.strip("-"), tuple(operands), chosen, masked=True)


def _comparison(name: str, kind: str, expression: str, commutes: bool = False) -> None:
    _lanewise(f"{name}_{kind}", f"u32 {kind} {kind}", expression, hot=True, commutes=commutes)
    test = OPERATIONS[f"{name}_{kind}"]
    OPERATIONS[f"branch_{test.name}"] = test._replace(name=f"branch_{test.name}", kind="branch", result="")


for _n in (32, 64):
    _u, _i, _f, _single = f"u{_n}", f"i{_n}", f"f{_n}", _n == 32
    _uu, _ii, _ff = (f"{t} {t} {t}" for t in (_u, _i, _f))
    _suffix = "f" if _single else ""

    _lanewise(f"move_{_u}", f"{_u} {_u}", "a", kind="copy")
    _lanewise(f"undefine_{_u}", f"{_u} {_u}", "a", kind="undefine")
    _by_hand(f"spread_{_u}", "copy", f"{_u} {_u}", "s")
    _by_hand(f"blend_{_u}", "copy", f"{_u} {_u}", "s v")
    _lanewise(f"select_{_u}", f"{_u} u32 {_u} {_u}", "a ? b : c", kind="select", hot=True)
    for _name, _sign in (("add", "+"), ("mul", "*")):
        _lanewise(f"{_name}_{_u}", _uu, f"a {_sign} b", hot=True, commutes=True)
    for _name, _sign in (("and", "&"), ("or", "|"), ("xor", "^")):
        _lanewise(f"{_name}_{_u}", _uu, f"a {_sign} b", kind="bits", hot=True, commutes=True)
    _lanewise(f"sub_{_u}", _uu, "a - b", hot=True)
    _lanewise(f"shl_{_u}", _uu, f"a << (b & {_n - 1})", kind="bits", hot=True)
    _lanewise(f"shr_{_u}", _uu, f"a >> (b & {_n - 1})", kind="bits", hot=True)
    _lanewise(f"shr_{_i}", _ii, f"a >> (b & {_n - 1})", kind="bits", hot=True)
    # NVIDIA's shifts run out of bits where AMD's wrap their count.
    _lanewise(f"far_shl_{_u}", _uu, f"b < {_n} ? a << (b & {_n - 1}) : 0", kind="bits", hot=True)
    _lanewise(f"far_shr_{_u}", _uu, f"b < {_n} ? a >> (b & {_n - 1}) : 0", kind="bits", hot=True)
    _lanewise(f"far_shr_{_i}", f"{_i} {_i} {_u}", f"a >> (b < {_n} ? b : {_n - 1})", kind="bits", hot=_single)
    _lanewise(f"funnel_{_u}", f"{_uu} {_u}", f"a << (c & {_n - 1}) | b >> 1 >> (~c & {_n - 1})")
    _lanewise(f"rotate_{_u}", _uu, f"a << (b & {_n - 1}) | a >> (-b & {_n - 1})", hot=True)
    _lanewise(f"abs_{_i}", f"{_u} {_i}", f"a < 0 ? -({_u})a : ({_u})a")
    for _name in ("clz", "ctz", "popcount", "bswap", "bitreverse"):
        _lanewise(f"{_name}_{_u}", f"{_u} {_u}", f"{_name}_{_u}(a)")
    for _t in (_u, _i):
        for _name, _sign in (("min", "<"), ("max", ">")):
            _lanewise(f"{_name}_{_t}", f"{_t} {_t} {_t}", f"a {_sign} b ? a : b", hot=_single, commutes=True)
        _lanewise(f"div_{_t}", f"{_t} {_t} {_t}", f"divide_{_t}(a, b)", hot=_single, masked=not _single)
        _lanewise(f"rem_{_t}", f"{_t} {_t} {_t}", f"modulo_{_t}(a, b)", hot=_single, masked=not _single)
    for _t in (_u, _i, _f):
        _comparison("lt", _t, "a < b")
        _comparison("le", _t, "a <= b")
    for _t in (_u, _f):
        _comparison("eq", _t, "a == b", commutes=True)
        _comparison("ne", _t, "a != b", commutes=True)

    _lanewise(f"unordered_{_f}", f"u32 {_f} {_f}", "(a != a) | (b != b)")
    for _name, _sign in (("add", "+"), ("sub", "-"), ("mul", "*"), ("div", "/")):
        _lanewise(f"{_name}_{_f}", _ff, f"tidy_{_f}(a {_sign} b)", hot=True, commutes=_sign in "+*")
    _lanewise(f"fma_{_f}", f"{_ff} {_f}", f"tidy_{_f}(fma{_suffix}(a, b, c))", hot=True, commutes=True)
    for _name in ("min", "max"):
        _lanewise(f"{_name}_{_f}", _ff, f"{_name}_{_f}(a, b)", hot=True, commutes=True)
    for _name in ("sqrt", "floor", "ceil", "trunc", "rint", "round"):
        _lanewise(f"{_name}_{_f}", f"{_f} {_f}", f"tidy_{_f}({_name}{_suffix}(a))")
    _lanewise(f"ldexp_{_f}", f"{_f} {_f} i32", f"ldexp{_suffix}(a, b)", masked=True)
    _lanewise(f"fraction_{_f}", f"{_f} {_f}", "fraction_of(a)", masked=True)
    _lanewise(f"exponent_{_f}", f"i32 {_f}", "exponent_of(a)", masked=True)
    _lanewise(f"math1_{_f}", f"{_f} {_f}", f"tidy_{_f}(math1_{_f}_table[imm](a))", masked=True)
    _lanewise(f"math2_{_f}", _ff, f"tidy_{_f}(math2_{_f}_table[imm](a, b))", masked=True)
    _lanewise(f"rounded_{_f}", f"{_ff} {_f}", f"tidy_{_f}(round_as_{_f}(imm, a, b, c))", masked=True)
    for _t in ("u32", "i32", "u64", "i64"):
        _lanewise(f"{_f}_from_{_t}", f"{_f} {_t}", "a")
        _lanewise(f"{_t}_from_{_f}", f"{_t} {_f}", f"saturate_{_f}_{_t}(a)")
    for _t in ("half", "bfloat"):
        _lanewise(f"{_t}_from_{_f}", f"u32 {_f}", f"narrow_{_f}_{_t}(a)")

for _t, _from in (("u64", "u32"), ("i64", "i32"), ("u32", "u64")):
    _lanewise(f"{_t}_from_{_from}", f"{_t} {_from}", "a", kind="bits")
# Faster than `math1`, whose result `far_angles` puts in for the lanes that the sines cannot do.
_by_hand("far_angles", "arithmetic", "f32 f32 f32")  # the angle, and the sine of it so far
for _name, _expression in {
    "exp": "power_of_two(a * LOG2E)",
    "exp2": "power_of_two(a)",
    "log": "binary_logarithm(a) * LN2",
    "log2": "binary_logarithm(a)",
    "sin": "sine(a, 0)",
    "cos": "sine(a, 1)",
}.items():
    _lanewise(f"{_name}_f32", "f32 f32", f"tidy_f32({_expression})")
_lanewise("f64_from_f32", "f64 f32", "a")
_lanewise("f32_from_f64", "f32 f64", "tidy_f32(a)")
_lanewise("f32_from_half", "f32 u32", "widen_half(a)")
_lanewise("wide", "u64 u64 u64 u64 u64", "wide_arithmetic(imm, a, b, c, e)", masked=True)
for _t in ("i32", "u32", "u64"):
    _lanewise(f"index_{_t}", f"u64 u64 {_t}", "a + (u64)b * (u64)imm", hot=True)
    _by_hand(f"plan_{_t}", "plan", f"plan {_t}")

# On a vector shifted by a scalar, given as the vector's plan, the scalar and the vector. Mostly the plan's
# bounds decide for all lanes. A test gives the mask of lanes for which it holds against `e`, xor `imm`.
for _t in ("i32", "u32"):
    _by_hand(f"shifted_plan_{_t}", "plan", "plan plan u32 u32", "psv")
for _name in ("lt_i32", "le_i32", "lt_u32", "le_u32", "eq_u32"):
    _by_hand(f"scalar_shifted_{_name}", "other", "u64 plan u32 u32 u32", "psvs")
_by_hand("scalar_lanes", "other", "u64 u32")
_by_hand("branch_lanes", "branch", "- u64", "s")

# outer(inner(a, b), c) as one instruction, where `outer` commutes. The meaning follows from the two.
FUSED: dict[tuple[str, str], str] = {}
for _outer, _inners in {
    "add_u32": "mul_u32 shl_u32 add_u32 xor_u32",
    "xor_u32": "shr_u32 shl_u32 xor_u32 rotate_u32 add_u32",
    "and_u32": "shr_u32",
    "or_u32": "shl_u32",
    "mul_u32": "xor_u32",
    "add_f32": "add_f32",
}.items():
    for _inner in _inners.split():
        _first, _second = OPERATIONS[_inner], OPERATIONS[_outer]
        _expression = re.sub(r"\ba\b", f"({_first.expression})", re.sub(r"\bb\b", "c", _second.expression))
        FUSED[_outer, _inner] = _name = f"{_inner.partition('_')[0]}_{_outer}"
        _forms = ("vvv", "vsv", "vvs", "vss")
        _operands = (*_first.operands, _second.result)
        OPERATIONS[_name] = Operation(
            _name, "arithmetic", _second.result, _operands, _forms, _expression, commutes=_first.commutes
        )

# A lane's address is a scalar base, plus its offset in the plan, plus `imm`.
for _n in (8, 16, 32, 64):
    _t = "u64" if _n == 64 else "u32"
    _by_hand(f"load{_n}", "load", f"{_t} u64 plan", "sp")
    _by_hand(f"scalar_load{_n}", "load", f"{_t} u64 plan", "sp")
    _by_hand(f"store{_n}", "store", f"- u64 plan {_t}", "spv")
    _by_hand(f"atomic{_n}", "atomic", f"{_t} u64 plan {_t} {_t}", "spvv")
_by_hand("copy", "block", "- u64 u64 u64")  # to, from, bytes
_by_hand("fill", "block", "- u64 u32 u64")  # to, byte, bytes
_by_hand("forget", "undefine", "- u64")  # a local object begins its life
_by_hand("readable", "other", "u32 u64 u64", "vs")  # address, bytes
_by_hand("fence", "other")

_by_hand("jump", "control")
_by_hand("call", "control", "u32")  # the result is the return address
_by_hand("return", "control", "- u32")
_by_hand("end", "control")
_by_hand("fault", "control")
# The jump that closes a wait loop. Without WAITING the loop always gets somewhere, and only lets others run.
_by_hand("spin", "control")
_by_hand("observe", "other", "- u64")  # a value whose change tells a wait loop from a working one
_by_hand("barrier", "control", "- u32", "s v")  # the operand is each lane's vote
_by_hand("scalar_votes", "other", "u32")
_by_hand("service", "control")  # printf, malloc and free: done in Python
_by_hand("shuffle", "cross_lane", "u32 u64 u32 u32", "svv vvv")  # members, value, source lane
_by_hand("ballot", "cross_lane", "u64 u64 u32", "sv vv")
_by_hand("match", "cross_lane", "u64 u64 u64", "sv vv")
_by_hand("wave_sync", "cross_lane", "- u64", "s v")
_by_hand("thread_idx", "other", "u32")
_by_hand("lane_id", "other", "u32")
_by_hand("clock", "other", "u64")
_by_hand("nop", "other")
_by_hand("ready", "control")  # ends the prologue
_by_hand("conclude", "control", "- u32")  # ends a probe, with the lanes where it holds

for _name in ("spread_u32", "spread_u64", "thread_idx", "lane_id"):
    OPERATIONS[_name] = OPERATIONS[_name]._replace(masked=False)

OPCODES = {
    key: number
    for number, key in enumerate((op.name, form) for op in OPERATIONS.values() for form in op.forms)
}


def has_scalar_result(name: str, form: str) -> bool:
    return name.startswith("scalar_") or (bool(OPERATIONS[name].expression) and "v" not in form)
