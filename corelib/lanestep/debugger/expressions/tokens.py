"""Splits an expression into tokens, and gives literals their C types."""

import re
from typing import NamedTuple

from lanestep.debugger.expressions.stock_types import INTEGERS
from lanestep.debugger.expressions.syntax import Literal
from lanestep.debugger.values.errors import ExpressionError
from lanestep.ir.source_types import BFLOAT, CHAR, DOUBLE, FLOAT, HALF

MAX_LENGTH = 4096

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>\.?[0-9](?:[eEpP][-+]|'(?=\w)|[\w.])*)
    | (?P<name>[^\W\d][\w$]*)
    | (?P<dollar>\$\$?\w*)
    | (?P<string>"(?:\\.|[^"\\])*")
    | (?P<character>'(?:\\.|[^'\\])+')
    | (?P<operator><<=?|>>=?|\+\+|--|->|&&|\|\||::|[-+*/%&|^<>=!]=?|[~?:,.@#()\[\]{}])
    | (?P<end>\Z)
    )""",
    re.VERBOSE,
)
_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]*)(u?l{0,2}|l{1,2}u)")
_FLOAT = re.compile(
    r"(0x[0-9a-f]*\.?[0-9a-f]*p[-+]?[0-9]+|(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(?:e[-+]?[0-9]+)?)(f16|bf16|f|l|)"
)
_FLOAT_SUFFIXES = {"": DOUBLE, "l": DOUBLE, "f": FLOAT, "f16": HALF, "bf16": BFLOAT}
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)")
_NAMED_ESCAPES = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))


class Token(NamedTuple):
    kind: str
    text: str
    start: int


def tokenize(text: str) -> list[Token]:
    """The tokens, closed by one of kind "end"."""
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"An expression may have at most {MAX_LENGTH} characters.")
    tokens: list[Token] = []
    position = 0
    while not tokens or tokens[-1].kind != "end":
        match = _TOKEN.match(text, position)
        if match is None or match.lastgroup is None:
            stray = text[position:].lstrip()[0]
            if stray in "\"'":
                raise ExpressionError(f"Unmatched {stray} in expression.")
            raise ExpressionError(f"Invalid character {stray!r} in expression.")
        tokens.append(Token(match.lastgroup, match[match.lastgroup], match.start(match.lastgroup)))
        position = match.end()
    return tokens


def number_literal(text: str) -> Literal:
    plain = text.lower().replace("'", "")
    if match := _INTEGER.fullmatch(plain):
        return _integer_literal(match[1], match[2])
    if match := _FLOAT.fullmatch(plain):
        try:
            return Literal(_FLOAT_SUFFIXES[match[2]], (float.fromhex if "x" in plain else float)(match[1]))
        except ValueError, OverflowError:
            pass
    raise ExpressionError(f'Invalid number "{text}".')


def _integer_literal(digits: str, suffix: str) -> Literal:
    """It has the first type that can hold it. A decimal one turns unsigned only as a last resort."""
    value = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
    may_be_unsigned = "u" in suffix or digits[0] == "0"
    for name in ("int", "long", "long long")[suffix.count("l") :]:
        bits = INTEGERS[name].size * 8
        if "u" not in suffix and value < 2 ** (bits - 1):
            return Literal(INTEGERS[name], value)
        if (may_be_unsigned or bits == 64) and value < 2**bits:
            return Literal(INTEGERS[f"unsigned {name}"], value)
    raise ExpressionError("Numeric constant too large.")


def _escaped_byte(match: re.Match[bytes]) -> bytes:
    body = match[1]
    if body[0] in b"01234567":
        return bytes([int(body, 8) % 256])
    return bytes([int(body[1:], 16) if len(body) > 1 else _NAMED_ESCAPES.get(body[0], body[0])])


def unescape(text: str) -> bytes:
    """`text` with C's escapes carried out."""
    return _ESCAPE.sub(_escaped_byte, text.encode(errors="replace"))


def unquote(text: str) -> bytes:
    return unescape(text[1:-1])


def character_literal(text: str) -> Literal:
    data = unquote(text)
    if len(data) != 1:
        raise ExpressionError(f"Invalid character constant {text}.")
    return Literal(CHAR, int.from_bytes(data, signed=True))
