"""Parses C expressions, with C++'s names and casts and GDB's `@`, `{type}`, `$` and `space#`."""

from typing import NoReturn, Protocol

from lanestep.debugger.expressions import syntax
from lanestep.debugger.expressions.stock_types import KEYWORDS, from_keywords
from lanestep.debugger.expressions.syntax import Expression
from lanestep.debugger.expressions.tokens import Token, character_literal, number_literal, tokenize, unquote
from lanestep.debugger.values.errors import ExpressionError, UnknownNameError
from lanestep.ir.source_types import (
    BOOL,
    INT,
    UNSIGNED_LONG,
    VOID,
    Array,
    Pointer,
    Qualified,
    Reference,
    SourceType,
)

#: Compiling recurses as deeply as the tree goes, and must stay within Python's own limit.
MAX_DEPTH = 100

_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "@", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_COMPOUND = {f"{operator}=" for operator in ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")}
_QUALIFIERS = ("const", "volatile", "__restrict__", "__restrict")
_CASTS = ("static_cast", "reinterpret_cast", "const_cast")
#: cuda-gdb's `(@shared int *)`, in ROCgdb's words.
_CUDA_SPACES = {"shared": "local", "local": "private_lane", "global": "global", "generic": "generic"}
_WORDS = {
    "true": syntax.Literal(BOOL, 1),
    "false": syntax.Literal(BOOL, 0),
    "nullptr": syntax.Literal(Pointer(VOID), 0),
    "NULL": syntax.Literal(Pointer(VOID), 0),
}
_ONE = syntax.Literal(INT, 1)


class TypeNames(Protocol):
    """What the grammar must know of the program: `(T) - x` is a cast only if T is a type."""

    def find_type(self, name: syntax.Name) -> SourceType | None: ...

    def is_template(self, name: str) -> bool: ...


def parse(text: str, names: TypeNames) -> Expression:
    parser = _Parser(text, names)
    expression = parser.sequence()
    parser.expect("")
    return expression


def parse_list(text: str, names: TypeNames) -> list[Expression]:
    """Expressions between commas."""
    parser = _Parser(text, names)
    return parser.list_until("")


def parse_type(text: str, names: TypeNames) -> SourceType | None:
    """The type that the whole text names, if it does."""
    parser = _Parser(text, names)
    type_ = parser.type_name()
    return type_ if parser.accept("") else None


class _Parser:
    def __init__(self, text: str, names: TypeNames) -> None:
        self._text = text
        self._names = names
        self._tokens = tokenize(text)
        self._position = 0
        self._depth = 0

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def _take(self) -> Token:
        self._position += 1
        return self._peek(-1)

    def accept(self, *texts: str) -> bool:
        found = self._peek().text in texts
        self._position += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self._fail()

    def _fail(self) -> NoReturn:
        raise ExpressionError(f"A syntax error in expression, near `{self._text[self._peek().start :]}'.")

    def _identifier(self) -> str:
        if self._peek().kind != "name":
            self._fail()
        return self._take().text

    def _deepen(self) -> int:
        """Note one more level of the tree, and give the depth to go back to."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ExpressionError(f"An expression may nest at most {MAX_DEPTH} operators deep.")
        return self._depth - 1

    def list_until(self, closer: str) -> list[Expression]:
        if self.accept(closer):
            return []
        items = [self._assignment()]
        while self.accept(","):
            items.append(self._assignment())
        self.expect(closer)
        return items

    def sequence(self) -> Expression:
        depth, left = self._depth, self._assignment()
        while self.accept(","):
            self._deepen()
            left = syntax.Binary(",", left, self._assignment())
        self._depth = depth
        return left

    def _assignment(self) -> Expression:
        depth, left = self._deepen(), self._binary(0)
        if self.accept("?"):
            if_true = self.sequence()
            self.expect(":")
            left = syntax.Conditional(left, if_true, self._assignment())
        elif self.accept("="):
            left = syntax.Assignment(left, self._assignment())
        elif self._peek().text in _COMPOUND:
            left = syntax.Assignment(left, syntax.Binary(self._take().text[:-1], left, self._assignment()))
        self._depth = depth
        return left

    def _binary(self, lowest: int) -> Expression:
        depth, left = self._depth, self._unary()
        while (level := _PRECEDENCE.get(self._peek().text, -1)) >= lowest:
            self._deepen()
            left = syntax.Binary(self._take().text, left, self._binary(level + 1))
        self._depth = depth
        return left

    def _operand(self) -> Expression:
        depth, operand = self._deepen(), self._unary()
        self._depth = depth
        return operand

    def _unary(self) -> Expression:
        token = self._peek()
        if self.accept("-", "+", "!", "~", "*", "&"):
            return syntax.Unary(token.text, self._operand())
        if self.accept("++", "--"):
            target = self._operand()
            return syntax.Assignment(target, syntax.Binary(token.text[0], target, _ONE))
        if self.accept("sizeof"):
            if type_ := self._enclosed_type("(", ")"):
                return syntax.Literal(UNSIGNED_LONG, type_.size)
            return syntax.Unary("sizeof", self._operand())
        if type_ := self._enclosed_type("(", ")"):
            return syntax.Cast(type_, self._operand())
        if (token.text, self._peek(1).text) == ("(", "@") and (space := _CUDA_SPACES.get(self._peek(2).text)):
            self._position += 2
            type_ = self._enclosed_type(self._peek().text, ")") or self._fail()
            return syntax.InSpace(space, syntax.Cast(type_, self._operand()))
        if type_ := self._enclosed_type("{", "}"):
            return syntax.Unary("*", syntax.Cast(Pointer(type_), self._operand()))
        if token.kind == "name" and self._peek(1).text == "#":
            self._position += 2
            return syntax.InSpace(token.text, self._operand())
        return self._postfix()

    def _postfix(self) -> Expression:
        depth, operand = self._depth, self._primary()
        while True:
            token = self._peek()
            if self.accept("["):
                operand = syntax.Index(operand, self.sequence())
                self.expect("]")
            elif self.accept(".", "->"):
                operand = syntax.Field(operand, self._identifier())
            elif self.accept("++", "--"):
                operand = syntax.Assignment(operand, syntax.Binary(token.text[0], operand, _ONE), True)
            elif self.accept("("):
                if not isinstance(operand, syntax.Name | syntax.Dollar):
                    raise ExpressionError("Expressions cannot call the program's functions.")
                name = f"${operand.name}" if isinstance(operand, syntax.Dollar) else str(operand)
                operand = syntax.Call(name, tuple(self.list_until(")")))
            else:
                self._depth = depth
                return operand
            self._deepen()

    def _primary(self) -> Expression:
        token = self._peek()
        if token.text == "(":
            return self._parenthesised()
        if self.accept(*_CASTS):
            return syntax.Cast(self._enclosed_type("<", ">") or self._fail(), self._parenthesised())
        if self.accept(*_WORDS):
            return _WORDS[token.text]
        match token.kind:
            case "number":
                return number_literal(self._take().text)
            case "character":
                return character_literal(self._take().text)
            case "string":
                return syntax.String(unquote(self._take().text))
            case "dollar":
                return syntax.Dollar(self._take().text[1:])
        if token.text in KEYWORDS:
            return syntax.Cast(from_keywords([self._take().text]), self._parenthesised())
        name = self._name()
        if self._peek().text == "(" and (type_ := self._names.find_type(name)):
            return syntax.Cast(type_, self._parenthesised())
        return name

    def _parenthesised(self) -> Expression:
        self.expect("(")
        inner = self.sequence()
        self.expect(")")
        return inner

    def _name(self) -> syntax.Name:
        path = [""] if self.accept("::") else []
        while True:
            word = self._identifier()
            if self._peek().text == "<" and self._names.is_template(word):
                word += self._template_arguments()
            path.append(word)
            if not self.accept("::"):
                return syntax.Name(tuple(path))

    def _template_arguments(self) -> str:
        """They are matched as text against the compiler's own spelling."""
        text = self._take().text
        while text.count("<") > text.count(">"):
            if self._peek().kind == "end":
                self._fail()
            text += self._take().text
        return text

    def _enclosed_type(self, opener: str, closer: str) -> SourceType | None:
        start = self._position
        if self.accept(opener) and (type_ := self.type_name()) and self.accept(closer):
            return type_
        self._position = start
        return None

    def type_name(self) -> SourceType | None:
        qualifiers, keywords, named = [], [], None
        while True:
            token = self._peek()
            if token.text in _QUALIFIERS:
                qualifiers.append(self._take().text)
            elif named is None and token.text in KEYWORDS:
                keywords.append(self._take().text)
            elif named is None and not keywords and (token.kind == "name" or token.text == "::"):
                if (named := self._named_type()) is None:
                    return None
            else:
                break
        type_ = from_keywords(keywords) if keywords else named
        if type_ is None:
            return None
        for qualifier in sorted(set(qualifiers), reverse=True):
            type_ = Qualified(qualifier, type_.size, type_)
        depth = self._depth
        type_ = self._declarator(type_)
        self._depth = depth
        return type_

    def _named_type(self) -> SourceType | None:
        tagged = self.accept("struct", "class", "union", "enum")
        name = self._name()
        type_ = self._names.find_type(name)
        if tagged and type_ is None:
            raise UnknownNameError(str(name))
        return type_

    def _declarator(self, type_: SourceType) -> SourceType:
        """`*`, `&`, `[4][8]` and `(*)[8]`."""
        while self.accept("*"):
            self._deepen()
            type_ = Pointer(type_)
            while self.accept(*_QUALIFIERS):
                pass
        if self.accept("&"):
            return Reference(type_)
        to_array = [self._peek(ahead).text for ahead in range(3)] == ["(", "*", ")"]
        self._position += 3 * to_array
        counts = []
        while self._peek().text == "[" and self._peek(1).kind == "number" and self._peek(2).text == "]":
            self._deepen()
            counts.append(int(min(number_literal(self._peek(1).text).value, 2**62)))
            self._position += 3
        for count in reversed(counts):
            type_ = Array.of(type_, count)
        return Pointer(type_) if to_array else type_
