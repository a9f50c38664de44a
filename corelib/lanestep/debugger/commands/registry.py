"""The table of commands, and how a typed line finds one.

Every module in this package is imported once and registers its own commands with `@command`.
"""

import importlib
import inspect
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from lanestep.errors import LanestepError
from lanestep.wording import did_you_mean

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

Handler = Callable[["Session", str], None]
Completer = Callable[["Session", str], Iterable[str]]

GROUPS = (
    "Running",
    "Going back",
    "Breakpoints",
    "Focus",
    "Stack",
    "Data",
    "Device",
    "Checks",
    "Source",
    "Session",
)

#: What to do instead of some commands of GDB's that lanestep lacks.
_INSTEAD = {
    **dict.fromkeys(
        ("define", "if", "while", "python", "py"), "For logic, use the Python API (lanestep.debug)."
    ),
    **dict.fromkeys(
        ("jump", "return"), 'A lane keeps to its code. "set var" can change the way that it takes.'
    ),
    **dict.fromkeys(("layout", "tui"), '"lanestep FILE" opens the screen, where digits pick the panes.'),
    **dict.fromkeys(("file", "attach", "target"), "Name the program on lanestep's command line."),
    "rbreak": '"info functions REGEX" lists functions, and "break NAME" covers all instances of a template.',
    "skip": '"step" skips all code but your own, and "finish" leaves a function.',
    "shell": "lanestep runs no shell commands.",
}
_WORD = re.compile(r"\s*([A-Za-z_?][A-Za-z0-9_-]*)")


class CommandError(LanestepError):
    """A command that cannot be carried out. The session stays usable."""


@dataclass(frozen=True)
class Command:
    name: str
    handler: Handler
    group: str
    usage: str
    aliases: tuple[str, ...]
    complete: Completer | None
    repeats: bool
    host: bool

    @property
    def help(self) -> str:
        return inspect.cleandoc(self.handler.__doc__ or "")

    @property
    def summary(self) -> str:
        return self.help.partition("\n")[0]

    @property
    def synopsis(self) -> str:
        return f"{self.name} {self.usage}".rstrip()


class _Node:
    """A word of a command's name. `info` has children; `thread` has children and a command."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.command: Command | None = None
        self.children: dict[str, _Node] = {}

    def reach(self, words: Iterable[str]) -> _Node:
        node = self
        for word in words:
            node = node.children.setdefault(word, _Node(f"{node.name} {word}".lstrip()))
        return node

    def matches(self, word: str) -> list[_Node]:
        if word in self.children:
            return [self.children[word]]
        found = (child for name, child in self.children.items() if name.startswith(word))
        return sorted(set(found), key=lambda child: child.name)


_root = _Node("")
_root.children["i"] = _root.children["inf"] = _root.reach(["info"])
_commands: list[Command] = []


def command[AnyHandler: Handler](
    name: str,
    *,
    group: str,
    usage: str = "",
    aliases: tuple[str, ...] = (),
    complete: Completer | None = None,
    repeats: bool = False,
    host: bool = False,
) -> Callable[[AnyHandler], AnyHandler]:
    """Register `handler(session, text)`, whose docstring is the help (first line: the summary).

    `name` and `aliases` may have several words (`info locals`), and any unambiguous prefix of a
    word works. `text` is the rest of the line, stripped, `/x` included. `complete(session, text)`
    offers words, which are then filtered by the word being typed. An empty line runs a command
    that `repeats` again. While the focus is on the host, a `host` command goes to GDB instead.
    """

    def register(handler: AnyHandler) -> AnyHandler:
        node = _root.reach(name.split())
        node.command = Command(name, handler, group, usage, aliases, complete, repeats, host)
        _commands.append(node.command)
        for alias in aliases:
            *parents, last = alias.split()
            _root.reach(parents).children[last] = node
        return handler

    return register


@cache
def load_commands() -> None:
    """Import every module of this package."""
    for file in sorted(os.listdir(os.path.dirname(__file__))):
        if file.endswith(".py") and not file.startswith("_"):
            importlib.import_module(f"{__package__}.{file.removesuffix('.py')}")


def all_commands() -> list[Command]:
    """Every command, by group and then by name."""
    load_commands()
    return sorted(_commands, key=lambda entry: (GROUPS.index(entry.group), entry.name))


def _descend(line: str) -> tuple[_Node, str]:
    """The deepest node that the line's first words name, and the rest of the line."""
    load_commands()
    node = _root
    while node.children and (found := _WORD.match(line)):
        matches = node.matches(found[1])
        if len(matches) != 1 or (node.command and _is_variable(node, found[1], line[found.end() :])):
            break
        node, line = matches[0], line[found.end() :]
    return node, line.strip()


def _is_variable(node: _Node, word: str, rest: str) -> bool:
    """`lane a` and `set width = 1` hold an expression, not a subcommand's name or the start of one."""
    if re.match(r"\s*[-+*/%&|^<>]*=|[.\[]", rest):
        return True
    return word not in node.children and not re.match(r"\s+(?![-+*/%&|^<>]+\s|[.\[])", rest)


def find_command(line: str) -> tuple[Command, str]:
    """The command that `line` names and its argument text, or a CommandError that helps."""
    node, rest = _descend(line)
    if node.command:
        return node.command, rest
    if not rest:
        raise CommandError(f'"{node.name}" must be followed by one of: {", ".join(_words(node))}.')
    found = _WORD.match(rest)
    word = found[1] if found else rest.split()[0]
    what = f"{node.name} command".lstrip()
    if node.matches(word):
        names = ", ".join(name for name in _words(node) if name.startswith(word))
        raise CommandError(f'Ambiguous {what} "{word}": {names}.')
    if instead := _INSTEAD.get(f"{node.name}{word}"):
        raise CommandError(f'Undefined {what}: "{word}".  {instead}')
    advice = did_you_mean(word.lower(), _words(node), lambda close: node.children[close].name)
    advice = advice or f'  Try "{f"help {node.name}".rstrip()}".'
    raise CommandError(f'Undefined {what}: "{word}".{advice}')


def commands_under(line: str) -> list[Command]:
    """The command that `line` names and those that extend its name: all of `info`, say."""
    node, rest = _descend(line)
    if rest and not node.command:
        find_command(line)
    return [entry for entry in all_commands() if f"{entry.name} ".startswith(f"{node.name} ")]


def _words(node: _Node) -> list[str]:
    return sorted(word for word, child in node.children.items() if len(word) > 2 or child.name.endswith(word))


def complete_line(session: Session, line: str) -> list[str]:
    """Whole lines that `line` could become by finishing its last word."""
    head = re.sub(r"[^\s,(\[*&=!<>+]*$", "", line)
    word = line[len(head) :]
    try:
        node, rest = _descend(head)
        offers = [] if rest else _words(node)
        if node.command and node.command.complete:
            offers += node.command.complete(session, f"{rest} {word}".lstrip())
    except LanestepError:
        return []
    return sorted({head + offer for offer in offers if offer.startswith(word)})
