"""Formats a device printf."""

import re
import struct
from collections.abc import Callable, Iterable

from lanestep.ir.types import signed
from lanestep.machine._core import ffi, lib

CONVERSION = re.compile(rb"%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|j|z|t|L|)([diouxXcspfFeEgGaA%])")
_WIDTHS = {b"hh": 8, b"h": 16, b"": 32}
_WIDEST_FIELD = 4096
# The size of CUDA's whole printf buffer.
LONGEST_STRING = 1 << 20


def format_printf(
    template: bytes, arguments: Iterable[int], read_string: Callable[[int, int], bytes]
) -> bytes:
    """`arguments` are raw bits; one that is missing counts as zero. `read_string` takes one and the most
    bytes to read, since a string with a precision needs no NUL."""
    remaining = iter(arguments)

    def amount(text: bytes) -> int:
        value = signed(next(remaining, 0) & 0xFFFF_FFFF, 32) if text == b"*" else int(text[:9] or 0)
        return max(-_WIDEST_FIELD, min(value, _WIDEST_FIELD))

    def convert(match: re.Match[bytes]) -> bytes:
        flags, width_text, precision_text, length, letter = match.groups()
        if letter == b"%":
            return b"%"
        width, precision = amount(width_text), -1 if precision_text is None else amount(precision_text)
        bits = next(remaining, 0)
        if letter in b"csp":
            if letter == b"s":
                limit = precision if precision >= 0 else LONGEST_STRING
                text = read_string(bits, limit) if bits else b"(null)"[:limit]
            else:
                text = bytes([bits & 0xFF]) if letter == b"c" else b"%#x" % bits if bits else b"(nil)"
            return text.ljust(abs(width)) if b"-" in flags or width < 0 else text.rjust(width)
        # Numbers go through the C library, so that they come out exactly as on the host.
        buffer = ffi.new("char[]", 2 * _WIDEST_FIELD)
        if letter in b"diouxX":
            size = _WIDTHS.get(length, 64)
            bits &= (1 << size) - 1
            whole = signed(bits, size) % (1 << 64) if letter in b"di" else bits
            count = lib.ls_format_integer(
                buffer, len(buffer), b"%" + flags + b"*.*ll" + letter, width, precision, whole
            )
        else:
            (real,) = struct.unpack("<d", bits.to_bytes(8, "little"))
            count = lib.ls_format_real(
                buffer, len(buffer), b"%" + flags + b"*.*" + letter, width, precision, real
            )
        return bytes(ffi.buffer(buffer, count))

    return CONVERSION.sub(convert, template)
