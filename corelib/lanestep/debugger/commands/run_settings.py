"""The settings that steer running and stopping."""

from lanestep.debugger.settings import setting

LOCKING = setting(
    "scheduler-locking",
    "off",
    "Whether other waves may run.\n"
    "`off`: all run on `continue`, and during a step those that the focused wave waits for.\n"
    "`step`: none during a step. `on`: none on `continue` either.",
    group="Running",
    choices=("off", "step", "on"),
)
KEEP_GOING = setting(
    "keep-going",
    "off",
    "Whether the program can go on after a fault, with the bad access left out.",
    group="Running",
)
GATHERING = setting(
    "gathering",
    "on",
    "Whether a breakpoint waits for other resident waves to arrive, and reports them in one stop.",
    group="Breakpoints",
)
BREAK_ON_LAUNCH = setting(
    "cuda break_on_launch",
    "none",
    "cuda-gdb's way to stop at every launch, like `catch dispatch`.",
    group="Breakpoints",
    choices=("none", "application", "all"),
)
