"""Parses one line of the pinned compiler's textual IR."""

import re
import struct
from collections.abc import Callable, Mapping

from lanestep.errors import UnsupportedError
from lanestep.ir import types
from lanestep.ir.model import Function, Global, Instruction, Parameter, Value
from lanestep.ir.types import I1, POINTER, VOID, Type
from lanestep.toolchain.flatten import unescaped_bytes

_TOKEN = re.compile(r'[%@c$]?"[^"]*"|[%@!#$]?[-+\w.$]+|\S')
_DBG = re.compile(r"!dbg !(\d+)")
_CLOSER = {"(": ")", "[": "]", "{": "}", "<": ">"}
_TYPE_STARTS = {*types.NAMED, "[", "{", "<", "fp128", "x86_fp80", "ppc_fp128"}
_LITERALS = {"true": 1, "false": 0, "null": 0}
_UNSPECIFIED = {"undef": "undef", "poison": "undef", "zeroinitializer": "zero"}

CASTS = frozenset((
    "trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp",
    "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast",
))  # fmt: skip
BINARY = frozenset((
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem",
))  # fmt: skip
_VALUE_STARTS = {*_LITERALS, *_UNSPECIFIED, *CASTS, *BINARY, "getelementptr", "splat", "asm", "blockaddress"}


def _string_bytes(quoted: str) -> bytes:
    """The bytes of a string token, quotes and prefix included."""
    return unescaped_bytes(quoted[quoted.index('"') + 1 : -1])


def symbol_name(token: str) -> str:
    return _string_bytes(token).decode(errors="replace") if token.endswith('"') else token[1:]


def debug_number(line: str) -> int | None:
    match = _DBG.search(line, line.rfind('"') + 1)
    return int(match[1]) if match else None


def _float_bits(token: str, kind: Type) -> int:
    if token.startswith(("0xH", "0xR")):
        return int(token[3:], 16)
    double = (
        int(token, 16).to_bytes(8, "little") if token.startswith("0x") else struct.pack("<d", float(token))
    )
    bits = int.from_bytes(double, "little")
    if kind is types.DOUBLE:
        return bits
    if bits >> 52 & 0x7FF == 0x7FF:  # by hand, so that a NaN keeps its payload
        return bits >> 32 & 0x8000_0000 | 0x7F80_0000 | bits >> 29 & 0x7F_FFFF
    return int.from_bytes(struct.pack("<f", *struct.unpack("<d", double)), "little")


class Line:
    """A cursor over the tokens of one line."""

    def __init__(self, text: str, structs: Mapping[str, Type]) -> None:
        self.text = text
        self.structs = structs
        self.tokens: list[str] = _TOKEN.findall(text)
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        position = self.at + ahead
        return self.tokens[position] if position < len(self.tokens) else ";"

    def take(self) -> str:
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.at += found
        return found

    def listed[T](self, item: Callable[[], T]) -> list[T]:
        """The items between the bracket at the cursor and its partner."""
        closer, items = _CLOSER[self.take()], []
        while not self.accept(closer):
            items.append(item())
            self.accept(",")
        return items

    def _skip(self) -> str:
        """Passes one token or one parenthesised group."""
        if self.peek() != "(":
            return self.take()
        self.listed(self._skip)
        return ""

    def _at_type(self) -> bool:
        token = self.tokens[self.at]
        return token in _TYPE_STARTS or token[0] == "%" or (token[0] == "i" and token[1:].isdigit())

    def words(self) -> list[str]:
        """The keywords up to the next type."""
        words = []
        while not self._at_type():
            words.append(self._skip())
        return words

    def type(self) -> Type:
        token = self.peek()
        if token == "{":
            return Type("struct", members=tuple(self.listed(self.type)))
        self.at += 1
        if token == "<" and self.peek() == "{":
            members = tuple(self.listed(self.type))
            self.at += 1
            return Type("struct", members=members, packed=True)
        if token in ("[", "<"):
            count = int(self.take())
            self.at += 1
            element = self.type()
            self.at += 1
            return types.sequence("array" if token == "[" else "vector", count, element)
        if token in types.NAMED:
            return types.NAMED[token]
        if token[0] == "%":
            return self.structs[token]
        if token[0] == "i":
            return types.integer(int(token[1:]))
        raise UnsupportedError(f"the type {token} is not supported")

    def typed_value(self) -> Value:
        kind, alignment = self.type(), 1
        while (
            (token := self.tokens[self.at])[0].isalpha() and token not in _VALUE_STARTS and token[-1] != '"'
        ):
            self.at += 1
            if token == "align":
                alignment = int(self.take())
            elif self.peek() == "(":
                self._skip()
        return self.value(kind) if alignment == 1 else self.value(kind)._replace(alignment=alignment)

    def value(self, kind: Type) -> Value:
        token = self.peek()
        if token == "<" and self.peek(1) == "{":
            self.at += 1
            packed = self.value(kind)
            self.at += 1
            return packed
        if token in ("[", "{", "<"):
            return Value("aggregate", kind, self.listed(self.typed_value))
        self.at += 1
        if token[0] == "%":
            return Value("local", kind, token)
        if token[0] == "@":
            return Value("global", kind, symbol_name(token))
        if token[0].isdigit() or token[0] == "-":
            bits = _float_bits(token, kind) if kind.is_float else int(token) & (1 << kind.bits) - 1
            return Value("number", kind, bits)
        if token in _LITERALS:
            return Value("number", kind, _LITERALS[token])
        if token in _UNSPECIFIED:
            return Value(_UNSPECIFIED[token], kind)
        if token[0] == "!":
            return Value("undef", kind)
        if token[-1] == '"':
            return Value("string", kind, _string_bytes(token))
        if token == "splat":
            return Value("aggregate", kind, self.listed(self.typed_value) * kind.count)
        if token == "asm":
            return self._assembly()
        if token == "blockaddress":
            raise UnsupportedError("the addresses of labels (computed goto) are not supported")
        if token not in _VALUE_STARTS:
            raise UnsupportedError(f"the constant {token} is not supported")
        return Value("expression", kind, self._expression(token))

    def _assembly(self) -> Value:
        while self.peek()[0] != '"':
            self.at += 1
        template = _string_bytes(self.take())
        self.at += 2
        return Value("assembly", POINTER, template)

    def _expression(self, opcode: str) -> Instruction:
        while self.peek() != "(":
            if self.take() == "inrange":
                self._skip()
        self.at += 1
        if opcode in BINARY:
            self.at -= 1
            operands = self.listed(self.typed_value)
            return Instruction(opcode, operands[0].type, operands)
        expression = self._operation(opcode)
        self.at += 1
        return expression

    def _operands(self) -> list[Value]:
        """Comma-separated typed values, up to the trailing attributes."""
        operands = [self.typed_value()]
        while self.accept(",") and self._at_type():
            operands.append(self.typed_value())
        return operands

    def _label(self) -> str:
        self.at += 1
        return self.take()

    def instruction(self) -> Instruction:
        result = None
        if self.peek(1) == "=":
            result = self.take()
            self.at += 1
        opcode = self.take()
        if opcode in ("tail", "musttail", "notail"):
            opcode = self.take()
        instruction = self._operation(opcode)
        instruction.result = result
        if instruction.dbg is None:
            instruction.dbg = debug_number(self.text)
        return instruction

    def _operation(self, opcode: str) -> Instruction:
        if opcode in ("load", "store", "atomicrmw", "cmpxchg", "alloca", "fence"):
            return self._memory(opcode)
        if opcode in ("br", "switch", "ret", "unreachable"):
            return self._terminator(opcode)
        if opcode == "#dbg_declare":
            self.at += 1
            address = self.typed_value() if self._at_type() else Value("undef", POINTER)
            variable, location = int(self.peek(1)[1:]), int(self.tokens[-2][1:])
            expression = self.text.partition("!DIExpression(")[2].partition(")")[0]
            return Instruction(
                "declare", VOID, [address], words=[expression], indices=[variable], dbg=location
            )
        words = self.words()
        if opcode in BINARY or opcode in ("icmp", "fcmp"):
            left = self.typed_value()
            self.at += 1
            kind = left.type
            if opcode not in BINARY:
                kind = types.sequence("vector", kind.count, I1) if kind.kind == "vector" else I1
            return Instruction(opcode, kind, [left, self.value(left.type)], words=words)
        if opcode in CASTS:
            operand = self.typed_value()
            self.at += 1
            return Instruction(opcode, self.type(), [operand], words=words)
        if opcode == "getelementptr":
            pointee = self.type()
            self.at += 1
            return Instruction(opcode, POINTER, self._operands(), pointee=pointee)
        if opcode == "call":
            kind = self.type()
            if self.peek() == "(":
                self._skip()
            return Instruction(opcode, kind, [self.value(POINTER), *self.listed(self.typed_value)])
        if opcode == "phi":
            return self._phi()
        return self._rearrangement(opcode)

    def _phi(self) -> Instruction:
        phi = Instruction("phi", self.type())
        while self.accept("["):
            phi.operands.append(self.value(phi.type))
            phi.labels.append(self._label())
            self.at += 2
        return phi

    def _rearrangement(self, opcode: str) -> Instruction:
        if opcode in ("extractvalue", "insertvalue"):
            operands = [self.typed_value()]
            if opcode == "insertvalue":
                self.at += 1
                operands.append(self.typed_value())
            indices, kind = [], operands[0].type
            while self.accept(",") and self.peek().isdigit():
                indices.append(int(self.take()))
                kind = kind.part(indices[-1])[1] if opcode == "extractvalue" else kind
            return Instruction(opcode, kind, operands, indices=indices)
        if opcode not in ("select", "fneg", "freeze", "extractelement", "insertelement", "shufflevector"):
            raise UnsupportedError(f"the instruction {opcode} is not supported")
        operands = self._operands()
        kind = operands[opcode == "select"].type
        if opcode == "extractelement":
            kind = kind.element
        elif opcode == "shufflevector":
            kind = types.sequence("vector", operands[2].type.count, kind.element)
        return Instruction(opcode, kind, operands)

    def _terminator(self, opcode: str) -> Instruction:
        terminator = Instruction(opcode, VOID)
        while self.peek() != ";" and self.peek()[0] != "!" and self.peek() != "void":
            if self.peek() == "label":
                terminator.labels.append(self._label())
            elif self.peek() in (",", "]") or (self.peek() == "[" and opcode == "switch"):
                self.at += 1
            else:
                terminator.operands.append(self.typed_value())
        return terminator

    def _memory(self, opcode: str) -> Instruction:
        access = Instruction(opcode, VOID)
        if opcode != "fence":
            access.words = self.words()
            if opcode in ("load", "alloca"):
                access.type = access.pointee = self.type()
                self.at += 1
            if self._at_type():
                access.operands = self._operands()
        while (token := self.peek()) != ";" and token[0] != "!":
            self.at += 1
            if token == "align":
                access.alignment = int(self.take())
            elif token == "syncscope":
                access.scope = _string_bytes(self.listed(self.take)[0]).decode()
            elif token != ",":
                access.words.append(token)
        if opcode == "alloca":
            access.type = POINTER
        elif opcode == "atomicrmw":
            access.type = access.operands[1].type
        elif opcode == "cmpxchg":
            access.type = Type("struct", members=(access.operands[1].type, I1))
        return access

    def _parameter(self) -> Parameter | None:
        if self.accept("..."):
            return None
        parameter = Parameter("", self.type())
        while (token := self.peek()) not in (",", ")"):
            self._skip()
            if token in ("byref", "byval"):
                parameter = parameter._replace(passing=token, pointee=self.listed(self.type)[0])
            elif token == "align":
                parameter = parameter._replace(alignment=int(self.take()))
            elif token[0] == "%":
                parameter = parameter._replace(name=token)
        return parameter

    def function(self) -> Function:
        """A `define` or `declare` line, without the body."""
        words = self.words()
        kind, name = self.type(), symbol_name(self.take())
        parameters = [parameter for parameter in self.listed(self._parameter) if parameter]
        group = next((token for token in self.tokens[self.at :] if token[0] == "#"), None)
        return Function(name, kind, parameters, words, group, debug_number(self.text), {})

    def variable(self) -> Global:
        name = symbol_name(self.take())
        words = self.words()
        variable = Global(name, self.type(), words, None, "", debug_number(self.text))
        if self.peek() not in (",", ";") and self.peek()[0] != "#":
            variable.initializer = self.value(variable.type)
        while self.peek() != ";":
            if self.take() == "section":
                variable.section = _string_bytes(self.take()).decode()
        return variable
