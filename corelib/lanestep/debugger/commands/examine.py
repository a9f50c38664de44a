"""`x`: memory as raw units."""

import re
from typing import TYPE_CHECKING

from lanestep.debugger.commands.data import complete_expression
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.expressions.emitter import bits_type
from lanestep.debugger.extensions import Extension
from lanestep.debugger.values.formats import LETTERS, format_address, format_number, quoted, read_c_string
from lanestep.debugger.values.scalars import Scalar, decode, scalar_of
from lanestep.debugger.views.code import instruction_line
from lanestep.ir.source_types import CHAR, DOUBLE, FLOAT, HALF, Array, Float, Pointer, SourceType

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.values.value import Value
    from lanestep.debugger.values.viewpoint import Viewpoint

MOST_UNITS = 65536
_SIZES = {"b": 1, "h": 2, "w": 4, "g": 8}
_PER_LINE = {1: 8, 2: 8, 4: 4, 8: 2}
_FLOATS = {2: HALF, 4: FLOAT, 8: DOUBLE}


class Examiner(Extension):
    """Remembers the format and the place, so that a bare `x` goes on."""

    letter = "x"
    size = 4
    count = 1
    next_address: int | None = None

    def examine(self, text: str) -> None:
        found = re.match(r"/(-?[0-9]{1,18})?([a-z]*)\s*", text)
        count, letters, expression = (found[1], found[2], text[found.end() :]) if found else (None, "", text)
        for letter in letters:
            if letter not in (*LETTERS, *_SIZES, "i"):
                raise CommandError(f'Undefined output format "{letter}".')
        units = int(count) if count else 1 if text else self.count
        if abs(units) > MOST_UNITS:
            raise CommandError(f"x shows at most {MOST_UNITS} units at a time.")
        if "i" in letters:
            self._instructions(self.session.evaluator.integer(expression or "$pc"), units)
            return
        address, item = self._start(expression)
        self.count, self.letter = units, next((each for each in letters if each in LETTERS), self.letter)
        unit = self._unit(next((_SIZES[each] for each in letters if each in _SIZES), None), item)
        at = self.session.evaluator.here()
        if self.letter == "s":
            self._strings(at, address, units)
        else:
            self._numbers(at, (address + min(units, 0) * unit.size) % 2**64, abs(units), unit)

    def _start(self, expression: str) -> tuple[int, SourceType | None]:
        if expression:
            return _pointed_at(self.session.evaluator.evaluate(expression).referent)
        if self.next_address is None:
            raise CommandError("Argument required (starting display address).")
        return self.next_address, None

    def _unit(self, size: int | None, item: SourceType | None) -> Scalar:
        """With no size letter, the size is that of the number pointed to, or else the last one."""
        natural = scalar_of(item) if item else None
        if self.letter in "ac" and not size:
            return CHAR if self.letter == "c" else bits_type(8)
        self.size = size or (natural.size if natural and natural.size in _PER_LINE else self.size)
        if self.letter == "f" and isinstance(natural, Float) and natural.size == self.size:
            return natural
        return _FLOATS.get(self.size, CHAR) if self.letter == "f" else bits_type(self.size)

    def _numbers(self, at: Viewpoint, address: int, count: int, unit: Scalar) -> None:
        per_line = _PER_LINE[unit.size]
        for first in range(0, count, per_line):
            start = address + first * unit.size
            cells: list[str] = []
            try:
                for index in range(min(per_line, count - first)):
                    cells.append(self._cell(at, unit, at.read(start + index * unit.size, unit.size, at.lane)))
            finally:
                if cells:
                    self.session.console.say("\t".join([f"{format_address(at, start)}:", *cells]))
            self.next_address = start + len(cells) * unit.size

    def _cell(self, at: Viewpoint, unit: Scalar, data: bytes) -> str:
        number = decode(unit, data)
        if self.letter == "a":
            return format_address(at, int(number))
        text = format_number(unit, number, "z" if self.letter == "x" else self.letter)
        return text.zfill(8 * unit.size) if self.letter == "t" else text

    def _instructions(self, first: int, count: int) -> None:
        wave = self.session.focus.require_wave()
        code = self.session.code_of(wave)
        if not 0 <= first < len(code.places):
            raise CommandError(f"This kernel has no instruction {first}.")
        for pc in range(max(first + min(count, 0), 0), min(first + max(count, 0), len(code.places))):
            self.session.console.say(instruction_line(code, pc, "=>" * (pc == wave.pc)))

    def _strings(self, at: Viewpoint, address: int, count: int) -> None:
        for _ in range(count):
            data, complete = read_c_string(at, address, at.lane)
            self.session.console.say(
                f"{format_address(at, address)}:\t{quoted(data)}{'...' * (not complete)}"
            )
            self.next_address = address = address + len(data) + complete


def _pointed_at(value: Value) -> tuple[int, SourceType | None]:
    type_ = value.type.resolved
    if not scalar_of(type_) and value.address is not None:
        while isinstance(type_, Array):
            type_ = type_.element.resolved
        return value.address, type_
    number = value.number()
    if isinstance(number, float):
        raise CommandError(f"A {value.type} is not an address.")
    return number % 2**64, type_.target if isinstance(type_, Pointer) else None


@command("x", group="Data", usage="[/NFU] [ADDRESS]", complete=complete_expression, host=True)
def examine(session: Session, text: str) -> None:
    """Show N units of memory, in format F (as for "print") and of size U (b, h, w or g: 1, 2, 4 or 8 bytes).

    ADDRESS is a pointer, an array, or SPACE#OFFSET: local#16 is 16 bytes into the workgroup's shared
    memory, private_lane#0 the start of the lane's own. With no address, it goes on from the last.
    `x/4i $pc` shows wave instructions.
    """
    session.extension(Examiner).examine(text)
