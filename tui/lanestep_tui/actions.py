"""The keys that work in every pane. Each is a console command, or only changes what is shown."""

from functools import partial
from typing import TYPE_CHECKING

from lanestep.debugger.stops import State
from lanestep.machine.coordinates import parenthesised
from lanestep.machine.masks import lanes_of
from lanestep_tui.drawing.inks import DARK, LIGHT
from lanestep_tui.keys import Key, key
from lanestep_tui.overlays.help import Help
from lanestep_tui.overlays.palette import open_palette
from lanestep_tui.panes.catalog import PANES
from lanestep_tui.panes.console import ConsolePane
from lanestep_tui.panes.source import SourcePane

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


def _command(names: str, line: str, help: str, hint: str = "") -> Key:
    return Key(tuple(names.split()), f"{help} (`{line}`)", lambda keys: keys.bench.run(line), hint)


class _Keys:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench

    def _begin(self, text: str) -> None:
        self.bench.pane(ConsolePane).begin(text, stay=False)


class Running(_Keys):
    """Running"""

    next_key = _command("n f10", "next", "Step over a line, following the focused lane", "next")
    step_key = _command("s f11", "step", "Step into a call", "step")

    @key("c f5", "continue")
    def run_on(self) -> None:
        """Run on, to a breakpoint or the end (`continue`, or at first `run`)."""
        self.bench.run("run" if self.bench.status.state is State.NOT_STARTED else "continue")

    pause_key = Key(("space",), "Pause", lambda keys: keys.bench.pause(), "pause", anytime=True)

    @key("ctrl+c", "interrupt", anytime=True)
    def interrupt(self) -> None:
        """Pause, or leave a prompt."""
        bench = self.bench
        if bench.worker.busy:
            bench.pause()
        elif bench.prompt:
            bench.prompt.close()
        else:
            bench.focus(bench.focused)
            bench.say("Nothing is running. Press q to quit.")

    @key("b f9", "break")
    def toggle_breakpoint(self) -> None:
        """Set or clear a breakpoint at the source cursor."""
        self.bench.pane(SourcePane).toggle_breakpoint()

    @key("B")
    def conditional_breakpoint(self) -> None:
        """Set a breakpoint there that stops only lanes which meet a condition."""
        source = self.bench.pane(SourcePane)
        self.bench.ask("break if ", lambda condition: source.act("break", f" if {condition}"))

    @key("u", "run to cursor")
    def run_to_cursor(self) -> None:
        """Run to the source cursor."""
        self.bench.pane(SourcePane).run_to_cursor()

    finish_key = _command("f", "finish", "Run until this function returns", "finish")
    instruction_key = _command("i", "stepi", "Step one wave instruction")

    @key("h")
    def hold(self) -> None:
        """Hold the focused wave while others run, or release it."""
        lane = self.bench.status.device
        self.bench.run("release" if lane and lane.held else "hold")

    @key("ctrl+r", "restart", anytime=True)
    def restart(self) -> None:
        """Rebuild what was edited and start again, keeping the breakpoints (`restart`)."""
        if self.bench.worker.busy:
            self.bench.say("Pause the program with space first.")
        else:
            self.bench.run("restart")

    @key("!", "input", anytime=True)
    def give_input(self) -> None:
        """Type lines for the program's standard input."""
        self.bench.pane(ConsolePane).begin_input()


class GoingBack(_Keys):
    """Going back"""

    back_next_key = _command("N", "reverse-next", "Back over a line", "back")
    back_step_key = _command("S", "reverse-step", "Back into a call")
    back_continue_key = _command("C", "reverse-continue", "Back to a breakpoint or a watched change")
    back_finish_key = _command("F", "reverse-finish", "Back to where this function was called")
    back_instruction_key = _command("I", "reverse-stepi", "Back one wave instruction")


class Focusing(_Keys):
    """Choosing a lane"""

    def select_lane(self, lane: int) -> None:
        if not self.bench.worker.busy:
            self.bench.select(f"lane {lane}")

    def _turn_lane(self, step: int) -> None:
        if lane := self.bench.status.device:
            used = lanes_of(lane.used)
            self.select_lane(used[(min(lane.lane, len(used) - 1) + step) % len(used)])

    @key("left", "←→:lane")
    def previous_lane(self) -> None:
        """The lane before."""
        self._turn_lane(-1)

    @key("right")
    def next_lane(self) -> None:
        """The lane after."""
        self._turn_lane(1)

    def _turn_wave(self, step: int, whole_group: bool = False) -> None:
        waves, lane = self.bench.session.views.threads(), self.bench.status.device
        if not len(waves):
            self.bench.say("No wave is resident.")
            return
        start = waves.find(lane.wave) if lane else None
        row = 0 if start is None else (start + step) % len(waves)
        while whole_group and start is not None and row != start and waves.share_group(row, start):
            row = (row + step) % len(waves)
        self.bench.select(f"thread {waves.thread[row]}")

    @key("[", "[ ]:wave")
    def previous_wave(self) -> None:
        """The wave before."""
        self._turn_wave(-1)

    @key("]")
    def next_wave(self) -> None:
        """The wave after."""
        self._turn_wave(1)

    @key("{")
    def previous_group(self) -> None:
        """The workgroup before."""
        self._turn_wave(-1, whole_group=True)

    @key("}")
    def next_group(self) -> None:
        """The workgroup after."""
        self._turn_wave(1, whole_group=True)

    @key("<")
    def caller(self) -> None:
        """The calling frame."""
        self.bench.select("up")

    @key(">")
    def callee(self) -> None:
        """The called frame."""
        self.bench.select("down")

    @key("g", "go to")
    def go_to(self) -> None:
        """Go to any work-item, running on until it exists (`goto`)."""
        lane = self.bench.status.device
        block, thread = (lane.block, lane.thread_idx) if lane else ((0, 0, 0), (0, 0, 0))
        self._begin(f"goto block {parenthesised(block)} thread {parenthesised(thread)}")

    @key("e", "find lanes")
    def find_lanes(self) -> None:
        """Search every resident lane for a condition (`lanes where`)."""
        self.bench.pane(ConsolePane).begin("lanes where ")

    next_hit_key = _command("E", "lanes goto", "Go to the next lane that the search found")


class Looking(_Keys):
    """Looking"""

    @key("p", "print")
    def print_value(self) -> None:
        """Print an expression (`print`)."""
        self._begin("print ")

    @key("d")
    def display(self) -> None:
        """Add an expression to Variables (`display`)."""
        self._begin("display ")

    @key("y")
    def why(self) -> None:
        """Say whether work still advances, and where it goes (`why`)."""
        self.bench.pane(ConsolePane).consult("why")

    @key("K", "check for races")
    def toggle_checks(self) -> None:
        """Switch the race, barrier and uninitialised-value checks on or off (`set checks`)."""
        self._toggle("checks")

    @key("H")
    def toggle_heat(self) -> None:
        """Switch profiling, and the heat column in Source, on or off (`set profile`)."""
        self._toggle("profile")

    def _toggle(self, setting: str) -> None:
        value = "off" if self.bench.is_on(setting) else "on"
        self.bench.run(f"set {setting} {value}")

    @key("/", anytime=True)
    def search(self) -> None:
        """Search the source. An empty search finds the next match."""
        self.bench.focus("source")
        self.bench.pane(SourcePane).search()

    @key("o", anytime=True)
    def open_file(self) -> None:
        """Open another of the program's files."""
        self.bench.pane(SourcePane).pick_file()

    @key(".", anytime=True)
    def return_to_stop(self) -> None:
        """Return to the focused lane's line."""
        self.bench.focus("source")
        self.bench.pane(SourcePane).show(self.bench.status.place)


class Arranging(_Keys):
    """The screen"""

    def show(self, name: str) -> None:
        if name == "console":
            self.bench.pane(ConsolePane).begin("")
        else:
            self.bench.focus(name)

    def _cycle(self, step: int) -> None:
        bench = self.bench
        names = [bench.front(slot).title.lower() for slot in bench.slots()]
        bench.focus(names[(names.index(bench.focused) + step) % len(names)])

    @key("tab", "pane", anytime=True)
    def next_pane(self) -> None:
        """The next pane."""
        self._cycle(1)

    @key("shift+tab", anytime=True)
    def previous_pane(self) -> None:
        """The pane before."""
        self._cycle(-1)

    @key("z", "zoom", anytime=True)
    def zoom(self) -> None:
        """Give the whole screen to the focused pane, or take it back."""
        self.bench.zoomed = not self.bench.zoomed

    zoom_at_prompt = Key(("f2",), "The same, also while typing", zoom, "f2:zoom", anytime=True)

    @key("escape", anytime=True)
    def escape(self) -> None:
        """Undo the zoom, or else return to Source."""
        if self.bench.zoomed:
            self.bench.zoomed = False
        else:
            self.bench.focus("source")

    @key("T", anytime=True)
    def toggle_theme(self) -> None:
        """Switch between the dark and the light theme."""
        self.bench.theme = LIGHT if self.bench.theme == DARK else DARK

    @key("ctrl+p", "palette", anytime=True)
    def palette(self) -> None:
        """Find any key or command by name."""
        open_palette(self.bench)

    @key("? f1", "help", anytime=True)
    def help(self) -> None:
        """Show the keys, and what the symbols mean."""
        self.bench.overlay = Help(self.bench)

    @key("q ctrl+q", "quit", anytime=True)
    def quit(self) -> None:
        """End the program and quit."""
        self.bench.leave()


def _show(name: str, keys: Arranging) -> None:
    keys.show(name)


class Showing(_Keys):
    """Panes"""


for _kind in PANES:
    _name = _kind.title.lower()
    _hint = "command" * (_kind is ConsolePane)
    setattr(Showing, _name, Key((_kind.hotkey,), _kind.title, partial(_show, _name), _hint, anytime=True))


class Actions(Running, GoingBack, Focusing, Looking, Showing, Arranging):
    """All of them. Each base is a section of the help, under its docstring."""
