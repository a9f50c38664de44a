"""Every pane. Of those that share a slot, the first is in front when the screen opens."""

from lanestep_tui.panes.assembly import AssemblyPane
from lanestep_tui.panes.base import Pane
from lanestep_tui.panes.breakpoints import BreakpointsPane
from lanestep_tui.panes.console import ConsolePane
from lanestep_tui.panes.dispatches import DispatchesPane
from lanestep_tui.panes.findings import FindingsPane
from lanestep_tui.panes.memory import MemoryPane
from lanestep_tui.panes.occupancy import OccupancyPane
from lanestep_tui.panes.registers import RegistersPane
from lanestep_tui.panes.source import SourcePane
from lanestep_tui.panes.stack import StackPane
from lanestep_tui.panes.threads import ThreadsPane
from lanestep_tui.panes.variables import VariablesPane

PANES: tuple[type[Pane], ...] = (
    SourcePane,
    VariablesPane,
    ThreadsPane,
    OccupancyPane,
    DispatchesPane,
    RegistersPane,
    MemoryPane,
    StackPane,
    BreakpointsPane,
    AssemblyPane,
    ConsolePane,
    FindingsPane,
)
