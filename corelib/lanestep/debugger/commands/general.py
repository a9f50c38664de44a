"""Help, scripts, history and leaving."""

import os
import re
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import integer, search_pattern
from lanestep.debugger.commands.registry import (
    GROUPS,
    Command,
    CommandError,
    all_commands,
    command,
    commands_under,
    complete_line,
)
from lanestep.debugger.expressions.tokens import unescape

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

_HELP_WIDTH = 76
#: Settings that ROCgdb and cuda-gdb scripts often make, and that change nothing here.
_WITHOUT_EFFECT = (
    "pagination",
    "confirm",
    "width",
    "height",
    "breakpoint pending",
    "language",
    "verbose",
    "debuginfod enabled",
    "print demangle",
    "print asm-demangle",
    "print inferior-events",
    "print thread-events",
    "amdgpu precise-memory",
    "amdgpu precise-alu-exceptions",
    "amdgpu lds-exception",
    "cuda memcheck",
    "style enabled",
)


def _summaries(commands: list[Command]) -> str:
    return "\n".join(f"{entry.name} -- {entry.summary}" for entry in commands if entry.help)


def _complete_command(session: Session, text: str) -> list[str]:
    return [line.split()[-1] for line in complete_line(session, text)]


@command(
    "help", group="Session", usage="[COMMAND | GROUP | all]", aliases=("h", "?"), complete=_complete_command
)
def help_(session: Session, text: str) -> None:
    """List the commands, or explain one."""
    commands, say = [entry for entry in all_commands() if entry.help], session.console.say
    if not text:
        for group, members in groupby(commands, lambda entry: entry.group):
            line = f"{group:<12}"
            for name in dict.fromkeys(re.sub("^info cuda .*", "info cuda", entry.name) for entry in members):
                if len(line) + len(name) > _HELP_WIDTH:
                    say(line)
                    line = " " * 12
                line += f" {name},"
            say(line.rstrip(","))
        say('\n"help COMMAND" explains one, "help GROUP" sums up a group, and "apropos WORD" searches.')
        say("Any unambiguous start of a command works, and an empty line repeats the last step.")
    elif text == "all" or text in GROUPS or (text.capitalize() in GROUPS and text != "source"):
        say(_summaries([entry for entry in commands if text.capitalize() in ("All", entry.group)]))
    else:
        first, *others = found = commands_under(text)
        if all(other.name.startswith(f"{first.name} ") for other in others):
            aliases = f"\nAlso: {', '.join(first.aliases)}" if first.aliases else ""
            say(f"{first.synopsis}\n{first.help}".rstrip() + aliases + "\n" * bool(others))
            found = others
        if summaries := _summaries(found):
            say(summaries)


@command("apropos", group="Session", usage="REGEX")
def apropos(session: Session, text: str) -> None:
    """List the commands whose name or help matches."""
    pattern = search_pattern(text.lower())
    found = [entry for entry in all_commands() if pattern.search(f"{entry.name} {entry.help}".lower())]
    session.console.say(_summaries(found) or f"No commands match '{text}'.")


@command("complete", group="Session", usage="TEXT")
def complete(session: Session, text: str) -> None:
    """List the ways in which a line could be completed."""
    for line in session.complete(text):
        session.console.say(line)


@command("source", group="Session", usage="FILE")
def source(session: Session, text: str) -> None:
    """Run the commands in a file. `#` starts a comment, and the first failure ends the script."""
    if not text:
        raise CommandError("source command requires file name of file to source.")
    name = text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
    session.interpreter.run_script(Path(os.path.expanduser(name)))


@command("echo", group="Session", usage="TEXT")
def echo(session: Session, text: str) -> None:
    """Print text, with C's escapes such as `\\n`."""
    # As in GDB, a last backslash only protects the spaces before it.
    text = re.sub(r"(\\.)|\\$", r"\1", text)
    session.console.show(unescape(text).decode(errors="replace"))


@command("show commands", group="Session", aliases=("history",))
def show_commands(session: Session, text: str) -> None:
    """List the lines that you have typed."""
    for number, line in enumerate(session.interpreter.history, 1):
        session.console.say(f"{number:5}  {line}")


@command("quit", group="Session", usage="[STATUS]", aliases=("q", "exit"))
def quit_(session: Session, text: str) -> None:
    """End the program and leave."""
    session.quit_status = integer(session, text) & 0xFF if text else session.control.outcome


def _accept(session: Session, text: str) -> None:
    pass


for _name in _WITHOUT_EFFECT:
    command(f"set {_name}", group="Session")(_accept)
