"""Registers and instructions: the simulator's, and the real back end's assembly."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.locations import complete_location, current_line, kernel_with, parse_location, resolve
from lanestep.debugger.sources import SourceLine, file_label
from lanestep.debugger.views.code import RegisterRow, focused_function, instruction_line, register_rows
from lanestep.ir.types import signed

if TYPE_CHECKING:
    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.session import Session
    from lanestep.lowering.program import Function
    from lanestep.machine.image import Kernel

_REPEATS = 10
_GROUPS = ("general", "scalar", "vector", "system", "all")


@command(
    "info registers",
    group="Data",
    usage="[general | scalar | vector | system | NAME...]",
    aliases=("info r", "info all-registers"),
    complete=lambda *_: _GROUPS,
    host=True,
)
def info_registers(session: Session, text: str) -> None:
    """Show the focused wave's registers, each labelled with the variable that it holds.
    They are the simulator's registers, not the hardware's. A vector register has a value for each lane."""
    if not session.is_live:
        raise CommandError("The program has no registers now.")
    wave = session.focus.require_wave()
    code = session.code_of(wave)
    rows = register_rows(session, wave, focused_function(session, wave)[0])
    rows.sort(key=lambda row: (row.name[0], int(row.name[1:])))
    function = code.program.function_at(wave.pc)
    system = {
        "pc": f"{wave.pc:<#19x}{wave.pc} <{code.function_name(function)}+{wave.pc - function.entry}>",
        "exec": f"{wave.exec:<#19x}{wave.exec}",
    }
    vector = {row.name: _register_text(row) for row in rows if row.is_vector}
    scalar = {row.name: _register_text(row) for row in rows if not row.is_vector}
    every = vector | scalar | system
    groups = dict(zip(_GROUPS, (every, scalar, vector, system, every), strict=True))
    for word in text.replace("$", "").split() or ["general"]:
        if word not in groups and word not in every:
            raise CommandError(f"Invalid register `{word}'")
        for name, value in groups.get(word, {word: every.get(word)}).items():
            session.console.say(f"{name:<15}{value}")


def _register_text(row: RegisterRow) -> str:
    values = row.values.tolist()
    label = f"  ({row.variable})" if row.variable else ""
    if row.is_vector:
        runs = [(hex(value), len(list(run))) for value, run in groupby(values)]
        parts = (
            f"{text} <repeats {n} times>" if n >= _REPEATS else ", ".join([text] * n) for text, n in runs
        )
        return f"{{{', '.join(parts)}}}{label}"
    return f"{values[0]:<#19x}{signed(values[0], row.bits)}{label}"


@command(
    "disassemble",
    group="Source",
    usage="[/gpu] [LOCATION]",
    aliases=("disas",),
    complete=complete_location,
    host=True,
)
def disassemble(session: Session, text: str) -> None:
    """Show a function's wave instructions beside their source.
    `/gpu` shows instead the real AMDGPU assembly for the current line, or for a given line or function,
    from the optimised build."""
    found = re.fullmatch(r"(?:/(gpu|[msr]+)(?:\s+|$))?(?!/\w*(?:\s|$))(.*)", text)
    if not found:
        raise CommandError("The only modifier of disassemble is /gpu.")
    modifier, where = found.groups()
    wave = session.focus.wave
    if where:
        location = parse_location(session, where)
        site = resolve(session, location)[0]
        kernel = kernel_with(session, site)
        if kernel is None:
            raise CommandError(f"No kernel runs {site.function}.")
        code = session.code(kernel.program)
        function, place = code.function_of(site), None if location.function else site.place
        assert function
    else:
        wave = session.focus.require_wave()
        kernel, code = wave.dispatch.launch.kernel, session.code_of(wave)
        function, place = focused_function(session, wave)[0], current_line(session)
    if modifier == "gpu":
        _show_assembly(session, kernel, code, function, place)
    else:
        at = focused_function(session, wave)[1] if wave and session.code_of(wave) is code else None
        session.console.say(f"Dump of wave instructions for function {code.function_name(function)}:")
        marks = ((pc, "=>" if pc == at else "") for pc in code.pcs(function))
        _show_beside_source(
            session, ((code.places[pc], instruction_line(code, pc, mark)) for pc, mark in marks)
        )
        session.console.say("End of assembler dump.")


def _show_beside_source(session: Session, lines: Iterable[tuple[SourceLine | None, str]]) -> None:
    last = None
    for place, text in lines:
        if place and place != last:
            if last is None or last.file != place.file:
                session.console.say(f"{file_label(place.file)}:")
            session.console.say(session.sources.numbered(place))
            last = place
        session.console.say(text)


def _show_assembly(
    session: Session, kernel: Kernel, code: CodeMap, function: Function, place: SourceLine | None
) -> None:
    unit = session.machine.image.build.units[kernel.unit]
    lines = [
        (SourceLine(line.file, line.line) if line.file and line.line else None, line.text)
        for line in unit.assembly(kernel.symbol)
    ]
    if not lines:
        raise CommandError(f"The AMDGPU back end could not compile {kernel_name(kernel)}.")
    if place or function.symbol != kernel.symbol:
        wanted = {place} if place else set(code.statements_of(function).values())
        lines = [line for line in lines if line[0] in wanted]
    what = place or code.function_name(function)
    if not lines:
        session.console.say(
            f'The optimiser left no code for {what}. "disassemble /gpu {kernel_name(kernel)}" shows it all.'
        )
        return
    if session.profile.vendor == "nvidia":
        session.console.say(
            f"lanestep has no NVIDIA back end, so this is AMD's code, not {session.profile.target}'s."
        )
    session.console.say(
        f"Dump of AMDGPU assembly for {what}, in the optimised build of {kernel_name(kernel)}:"
    )
    _show_beside_source(session, ((at, f"    {text.strip()}") for at, text in lines))
    session.console.say("End of assembler dump.")
