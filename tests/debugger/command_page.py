"""Writes docs/commands.md from the command registry: `python -m tests.debugger.command_page`."""

import re
from itertools import groupby

from lanestep.debugger.commands.registry import all_commands
from tests.support import DOCS

PAGE = DOCS / "commands.md"

OPENING = """\
# Commands

The same commands work in the screen's console, after `-ex`, and in scripts (`-x`, `source`). Any
unambiguous start of a name works, Tab completes, and an empty line repeats the last step. `help NAME`
shows the text below. `show NAME` prints a setting.
"""

CLOSING = '''\
## Adding a command

Every module in `corelib/lanestep/debugger/commands/` is loaded, and registers its own commands. The
docstring is the help. Raise `registry.CommandError` to fail.

```python
from lanestep.debugger.commands.registry import command
from lanestep.debugger.session import Session


@command("info clock", group="Device")
def info_clock(session: Session, text: str) -> None:
    """Show how many wave instructions have run."""
    session.console.say(str(session.clock))
```

`settings.setting` makes a `set` and `show` pair, and a subclass of `extensions.Extension` keeps state for
each session. Run the program only through `session.control`. Then write this page again with
`python -m tests.debugger.command_page`.
'''


def _prose(text):
    """On one line, with what Markdown would take for a table's edge or a tag made plain."""
    pieces = re.split(r"(`[^`]*`)", " ".join(text.split()))
    plain = (piece if piece.startswith("`") else re.sub(r"([<*])", r"\\\1", piece) for piece in pieces)
    return "".join(plain).replace("|", r"\|")


def command_page():
    sections = [OPENING]
    for group, commands in groupby((each for each in all_commands() if each.help), lambda each: each.group):
        rows = [f"## {group}\n", "| Command | Also | Does |", "|---|---|---|"]
        for command in commands:
            cells = (
                f"`{command.synopsis}`",
                ", ".join(f"`{alias}`" for alias in command.aliases),
                command.help,
            )
            rows.append(f"| {' | '.join(map(_prose, cells))} |")
        sections.append("\n".join(rows) + "\n")
    return "\n".join([*sections, CLOSING])


if __name__ == "__main__":
    PAGE.write_text(command_page())
