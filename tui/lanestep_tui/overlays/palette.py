"""Every key and every command, found by name."""

from functools import partial
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import all_commands
from lanestep_tui.keys import all_keys_of, keys_of
from lanestep_tui.overlays.picker import Choice, Picker
from lanestep_tui.panes.console import ConsolePane

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


def open_palette(bench: Workbench) -> None:
    pane, console = bench.panes[bench.focused], bench.pane(ConsolePane)
    keys = [(pane, each) for each in keys_of(type(pane))]
    bound: list[Choice] = [
        Choice(each.help.replace("`", ""), "", each.shown[0], partial(bench.use, owner, each))
        for owner, each in [*keys, *((bench.actions, each) for each in all_keys_of(type(bench.actions)))]
    ]
    typed = [
        Choice(command.synopsis, command.summary, "", partial(console.begin, f"{command.name} "))
        for command in all_commands()
        if command.summary
    ]
    Picker(bench, "Keys and commands", bound + typed).open()
