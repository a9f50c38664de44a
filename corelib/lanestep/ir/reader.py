"""A module of textual IR. Each part is parsed when it is first asked for: most never are."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from lanestep.errors import BuildError, UnsupportedError
from lanestep.ir.model import Function, Global, Instruction
from lanestep.ir.syntax import Line, debug_number, symbol_name
from lanestep.ir.types import VOID, Type

_NAME = r'(?:"[^"\n]*"|[-\w.$]+)'
_STRUCT = re.compile(rf"\n(%{_NAME}) = type ")
_GLOBAL = re.compile(rf"\n(?=(@{_NAME}) = )")
_FUNCTION = re.compile(rf"\n(?=(?:define|declare) [^@\n]*(@{_NAME})\()")
_LABEL = re.compile(rf"({_NAME}):")
_ATTRIBUTE = re.compile(r'"([^"]+)"="([^"]*)"')


def _parsed[T](line: Line, parse: Callable[[Line], T]) -> T:
    try:
        return parse(line)
    except (LookupError, ValueError, OverflowError, RecursionError) as error:
        raise BuildError(f"cannot read this line of LLVM IR: {line.text.strip()[:200]}") from error


class _Index[T](Mapping[str, T]):
    """Parses the text at a remembered position on first use."""

    def __init__(self, positions: dict[str, int], parse: Callable[[int], T]) -> None:
        self.positions = positions
        self._parse = parse
        self._known: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self._known:
            self._known[name] = self._parse(self.positions[name])
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.positions)

    def __len__(self) -> int:
        return len(self.positions)


def read_instructions(lines: Iterable[str], structs: Mapping[str, Type]) -> Iterator[Instruction]:
    """What cannot be represented becomes an `unsupported` instruction, so that its line is known."""
    for text in lines:
        try:
            yield _parsed(Line(text, structs), Line.instruction)
        except UnsupportedError as error:
            yield Instruction("unsupported", VOID, words=[str(error)], dbg=debug_number(text))


class Module:
    def __init__(self, text: str) -> None:
        self.text = f"\n{text}\n"
        metadata_at = self.text.find("\n!0 = ")
        self._code_end = metadata_at if metadata_at >= 0 else len(self.text)
        self.structs: _Index[Type] = _Index(self._find(_STRUCT, str), lambda at: self._line(at, Line.type))
        self.globals: _Index[Global] = _Index(
            self._find(_GLOBAL, symbol_name), lambda at: self._line(at, Line.variable)
        )
        starts = self._find(_FUNCTION, symbol_name)
        # The same functions without their bodies.
        self.signatures: _Index[Function] = _Index(starts, lambda at: self._line(at, Line.function))
        self.functions: _Index[Function] = _Index(starts, self._function)

    def _find(self, pattern: re.Pattern[str], name: Callable[[str], str]) -> dict[str, int]:
        return {name(match[1]): match.end() for match in pattern.finditer(self.text, 0, self._code_end)}

    def _text_at(self, start: int) -> str:
        return self.text[start : self.text.index("\n", start)]

    def _line[T](self, start: int, parse: Callable[[Line], T]) -> T:
        return _parsed(Line(self._text_at(start), self.structs), parse)

    def _function(self, start: int) -> Function:
        function = self._line(start, Line.function)
        if function.words[0] == "declare":
            return function
        body = self.text[self.text.index("\n", start) : self.text.find("\n}\n", start)]
        body = re.sub(r"\[\n(?:    .*\n)*  \]", lambda switch: switch[0].replace("\n", " "), body)
        # An unnamed entry block takes the number after the unnamed parameters.
        label = f"%{sum(parameter.name[1:].isdigit() for parameter in function.parameters)}"
        lines: dict[str, list[str]] = {}
        for text in body.split("\n"):
            if match := _LABEL.match(text):
                label = f"%{match[1]}"
            elif text.strip() and not text.startswith(
                ("    #dbg_value", "    #dbg_label", "    #dbg_assign")
            ):
                lines.setdefault(label, []).append(text)
        function.blocks = {
            label: list(read_instructions(block, self.structs)) for label, block in lines.items()
        }
        return function

    def defines(self, name: str) -> bool:
        """Whether the function has a body here."""
        start = self.functions.positions.get(name)
        return start is not None and self.text.startswith("define", start)

    def kernel_names(self) -> list[str]:
        starts = self.functions.positions.items()
        return [name for name, at in starts if self.defines(name) and " ptx_kernel " in self._text_at(at)]

    def attributes(self, function: Function) -> dict[str, str]:
        """The function's `"key"="value"` attributes."""
        start = self.text.rfind(f"\nattributes {function.attribute_group} = ", 0, self._code_end)
        return dict(_ATTRIBUTE.findall(self._text_at(start + 1))) if start >= 0 else {}

    @cached_property
    def address_taken(self) -> list[str]:
        """The functions that are mentioned other than by calling them."""
        mentions = re.findall(rf"ptr [^@%\n]*?(@{_NAME})(?![-\w.$(])|\[ (@{_NAME}),|, (@{_NAME})", self._code)
        names = dict.fromkeys(symbol_name("".join(mention)) for mention in mentions)
        return [name for name in names if name in self.functions]

    @property
    def _code(self) -> str:
        return self.text[: self._code_end]

    @cached_property
    def _metadata(self) -> list[str]:
        return self.text[self._code_end :].strip().splitlines()

    def metadata(self, number: int) -> str:
        """The text of `!number`. The compiler numbers its nodes from 0, without gaps, a line each."""
        return self._metadata[number].partition(" = ")[2]
