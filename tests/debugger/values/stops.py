"""Takes the showcase program to its marked lines."""

import lanestep
from tests.support import SHOWCASE, line_with


def line_marked(mark):
    return line_with(SHOWCASE, f"STOP {mark}")


def stopped_at(mark, device="mi300x"):
    """The showcase with every wave at the marked line, and lane 5 of the first in focus."""
    debugger = lanestep.debug(SHOWCASE, device=device)
    debugger.break_at(f"showcase.hip:{line_marked(mark)}")
    debugger.resume()
    debugger.execute("lane 5")
    return debugger


def printed(debugger, expression):
    return debugger.execute(f"print {expression}").partition(" = ")[2].rstrip()
