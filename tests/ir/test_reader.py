"""The IR reader on generated text, sound and damaged."""

import ctypes
import struct

from hypothesis import given, settings
from hypothesis import strategies as st

from lanestep.errors import BuildError
from lanestep.ir.reader import Module

SCALARS = {"i8": ctypes.c_int8, "i16": ctypes.c_int16, "i32": ctypes.c_int32, "i64": ctypes.c_int64}
SCALARS |= {"float": ctypes.c_float, "double": ctypes.c_double, "ptr": ctypes.c_void_p}


def array(element, count):
    return f"[{count} x {element[0]}]", element[1] * count


def structure(members, packed):
    fields = {"_fields_": [(f"m{n}", member[1]) for n, member in enumerate(members)]}
    text = "{ " + ", ".join(member[0] for member in members) + " }"
    packing = {"_pack_": 1, "_layout_": "ms"} if packed else {}
    return f"<{text}>" if packed else text, type("Struct", (ctypes.Structure,), packing | fields)


types = st.recursive(
    st.sampled_from(list(SCALARS.items())),
    lambda inner: (
        st.builds(array, inner, st.integers(1, 5))
        | st.builds(structure, st.lists(inner, min_size=1, max_size=4), st.booleans())
    ),
    max_leaves=8,
)

FUNCTION = """\
%pair = type { i32, [2 x float] }
define ptx_kernel void @"a kernel"(ptr noundef align 8 %0, ptr byref(%pair) align 4 %1) #0 !dbg !0 {
  %3 = load atomic volatile i32, ptr %0 syncscope("agent") acquire, align 4, !dbg !1
  %4 = getelementptr inbounds nuw %pair, ptr %1, i64 0, i32 1, i32 %3
  switch i32 %3, label %5 [
    i32 -1, label %"odd label"
  ], !dbg !1

5:                                                ; preds = %2
  %6 = tail call noundef nofpclass(nan) float @llvm.fma.f32(float 1.5, float 0x7FF8000000000000, float poison)
  br label %"odd label"

"odd label":
  %7 = phi <2 x i16> [ splat (i16 3), %2 ], [ <i16 1, i16 2>, %5 ]
  ret void
}

!0 = distinct !DISubprogram(name: "k")
!1 = !DILocation(line: 3, scope: !0)
"""


@given(types)
def test_types_are_laid_out_as_in_c(generated):
    text, twin = generated
    kind = Module(f"@v = global {text} zeroinitializer, align 1").globals["v"].type
    assert (kind.size, kind.alignment) == (ctypes.sizeof(twin), ctypes.alignment(twin))


@given(st.binary(max_size=20), st.floats(width=32, allow_nan=False), st.integers(-(2**63), 2**63 - 1))
def test_constants_keep_their_bits(data, real, whole):
    escaped = "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)
    double = struct.unpack("<Q", struct.pack("<d", real))[0]
    members = f'[{len(data)} x i8] c"{escaped}", float 0x{double:016X}, i64 {whole}'
    value = (
        Module(f"@v = global {{ [{len(data)} x i8], float, i64 }} {{ {members} }}").globals["v"].initializer
    )
    assert [member.data for member in value.data] == [
        data,
        *struct.unpack("<I", struct.pack("<f", real)),
        whole % 2**64,
    ]


def test_a_function_comes_in_blocks():
    module = Module(FUNCTION)
    function = module.functions["a kernel"]
    load, _, switch = function.blocks["%2"]
    assert module.kernel_names() == ["a kernel"]
    assert function.parameters[1].pointee.size == 12
    assert (load.words, load.scope, load.alignment, load.dbg) == (
        ["atomic", "volatile", "acquire"],
        "agent",
        4,
        1,
    )
    assert switch.labels == ["%5", '%"odd label"'] == list(function.blocks)[1:]
    assert module.metadata(1) == "!DILocation(line: 3, scope: !0)"


@given(st.integers(0, len(FUNCTION)), st.integers(0, 12), st.text('%@!"(){}[]<>, =ix0123\n', max_size=4))
@settings(max_examples=500)
def test_damaged_text_is_read_or_refused(start, length, inserted):
    module = Module(FUNCTION[:start] + inserted + FUNCTION[start + length :])
    try:
        blocks = [block for function in module.functions.values() for block in function.blocks.values()]
    except BuildError as error:
        assert "LLVM IR" in str(error) or "not supported" in str(error)
    else:
        assert all(instruction.opcode for block in blocks for instruction in block)
