"""Commands that show and change values."""

import re
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import search_pattern
from lanestep.debugger.commands.print_settings import print_style
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.formats import LETTERS, format_bare, format_value
from lanestep.debugger.values.type_text import spelled_out
from lanestep.ir.source_types import Typedef

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.values.value import Value


def complete_expression(session: Session, text: str) -> list[str]:
    return session.evaluator.complete(text)


def take_letter(text: str) -> tuple[str, str]:
    """The format letter of `/x EXPR`, if there is one, and the expression."""
    found = re.match(r"/(\w*)\s*", text)
    if found is None:
        return "", text
    if len(found[1]) != 1 or found[1] not in LETTERS:
        raise CommandError(
            f'Undefined output format "{found[1]}". Choose one letter of: {" ".join(LETTERS)}.'
        )
    return found[1], text[found.end() :]


def required(text: str) -> str:
    if not text:
        raise CommandError("Argument required (expression to compute).")
    return text


@command(
    "print",
    group="Data",
    usage="[/FMT] [EXPR]",
    aliases=("p", "inspect", "call"),
    complete=complete_expression,
    host=True,
)
def print_(session: Session, text: str) -> None:
    """Show an expression's value in the focused lane, and keep it as $1, $2, ...

    a[i]@n is n elements from a[i]. FMT is x (hex), z (padded hex), o (octal), t (binary), d (signed),
    u (unsigned), c (character), a (address), f (float) or s (string). "lanes" shows all the lanes.
    """
    letter, expression = take_letter(text)
    value = session.evaluator.execute(expression or "$")
    session.console.say(session.evaluator.record(value, letter))


@command("output", group="Data", usage="[/FMT] EXPR", complete=complete_expression, host=True)
def output(session: Session, text: str) -> None:
    """Show a value as "print" does, but with no number and no newline."""
    letter, expression = take_letter(text)
    value = session.evaluator.execute(required(expression))
    session.console.show(format_value(value, letter, style=print_style(session)))


@command("printf", group="Data", usage='"FORMAT", EXPR...', complete=complete_expression, host=True)
def printf(session: Session, text: str) -> None:
    """Show values by a C format string."""
    session.console.show(session.evaluator.printf(text))


@command(
    "set variable",
    group="Data",
    usage="LVALUE = EXPR",
    aliases=("set var",),
    complete=complete_expression,
    host=True,
)
def set_variable(session: Session, text: str) -> None:
    """Change a variable, memory or a register, in the focused lane.

    "lane apply all set var x = 0" changes it in every lane. $name makes a variable of your own.
    """
    session.evaluator.execute(required(text))


@command("set", group="Data", usage="LVALUE = EXPR", complete=complete_expression, host=True)
def set_(session: Session, text: str) -> None:
    """Change a setting, or else a value as "set variable" does."""
    if not re.search(r"=|\+\+|--", text):
        raise CommandError(f'Undefined set command: "{text}".  Try "help set".')
    set_variable(session, text)


@command("whatis", group="Data", usage="EXPR|TYPE", complete=complete_expression, host=True)
def whatis(session: Session, text: str) -> None:
    """Name an expression's type, or what a typedef stands for."""
    type_, is_named = session.evaluator.type_of(text or "$")
    session.console.say(f"type = {type_.target if is_named and isinstance(type_, Typedef) else type_}")


@command("ptype", group="Data", usage="[/o] EXPR|TYPE", complete=complete_expression, host=True)
def ptype(session: Session, text: str) -> None:
    """Show a type in full, with its members; /o adds their offsets and sizes."""
    offsets = text.startswith("/o")
    type_, _ = session.evaluator.type_of(text.removeprefix("/o").strip() or "$")
    session.console.say(f"type = {spelled_out(type_, offsets)}")


def _shown(session: Session, value: Value) -> str:
    try:
        return format_bare(value, style=print_style(session))
    except ExpressionError as error:
        return f"<error: {error}>"


def _list_variables(session: Session, text: str, things: str) -> None:
    pattern = search_pattern(text or ".")
    lines = [
        f"{symbol.name} = {_shown(session, value)}"
        for symbol, value in session.evaluator.variables()
        if (symbol.role == "argument") == (things == "arguments") and pattern.search(symbol.name)
    ]
    session.console.say("\n".join(lines) or f"No {'matching ' * bool(text)}{things}.")


@command("info locals", group="Data", usage="[REGEX]", host=True)
def info_locals(session: Session, text: str) -> None:
    """Show the frame's variables in the focused lane, innermost block first, and a lambda's captures."""
    _list_variables(session, text, "locals")


@command("info args", group="Data", usage="[REGEX]", host=True)
def info_args(session: Session, text: str) -> None:
    """Show the frame's arguments in the focused lane."""
    _list_variables(session, text, "arguments")


@command("info variables", group="Data", usage="[REGEX]")
def info_variables(session: Session, text: str) -> None:
    """List the program's `__device__`, `__constant__` and `__managed__` variables."""
    session.build()
    pattern, evaluator = search_pattern(text or "."), session.evaluator
    symbols = evaluator.scope(evaluator.here()).global_variables()
    lines = [f"{symbol.type.declare(symbol.name)};" for symbol in symbols if pattern.search(symbol.name)]
    session.console.say("\n".join(lines) or f"No device variables match '{text}'.")
