"""The command line: finds the subcommand, and turns its failure into a message and an exit status."""

import atexit
import gc
import importlib
import os
import signal
import sys

from lanestep.errors import LanestepError, UsageError
from lanestep.text import printable

# Each is a module of this package with `main(argv) -> int`.
COMMANDS = {
    "debug": "open a program in the debugger (also just `lanestep FILE`)",
    "run": "run a program at full speed, stopping at a fault or hang",
    "check": "run with every check on: races, uninitialised values, barriers",
    "occupancy": "say what fits on a compute unit, and what limits it",
    "devices": "list the simulated devices",
    "demo": "open a bundled program in the debugger",
    "cc": "stand in for hipcc or nvcc in a Makefile or CMake build",
}


def main(argv: list[str] | None = None) -> int:
    """Runs `lanestep ARGV`, and returns its exit status."""
    # Looking for cycles among the modules' objects, as they load and at exit, is a fifth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        status = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except LanestepError as error:
        print(f"lanestep: {printable(str(error))}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    return status


def _dispatch(argv: list[str]) -> int:
    if not argv:
        print(_usage(), file=sys.stderr)
        return UsageError.status
    first, *rest = argv
    if first == "help" and rest and rest[0] in COMMANDS:
        first, rest = rest[0], ["--help"]
    if first in ("-h", "--help", "help"):
        print(_usage())
        return 0
    if first == "--version":
        from importlib.metadata import version

        print(f"lanestep {version('lanestep')}")
        return 0
    if first not in COMMANDS:
        _refuse_mistyped_command(first)
        first, rest = "debug", argv
    status: int = importlib.import_module(f"{__name__}.{first}").main(rest)
    return status


def _refuse_mistyped_command(word: str) -> None:
    if word.isalpha() and not os.path.exists(word):
        import difflib

        near = difflib.get_close_matches(word, COMMANDS, n=1)
        hint = f"did you mean `lanestep {near[0]}`?" if near else f"the commands are {', '.join(COMMANDS)}"
        raise UsageError(f"{word} is neither a command nor a file; {hint}")


def _usage() -> str:
    commands = "".join(f"  {name:<11}{summary}\n" for name, summary in COMMANDS.items())
    return (
        "usage: lanestep [COMMAND] [OPTIONS] FILE... [-- PROGRAM ARGUMENTS]\n\n"
        "Debugs HIP and CUDA programs on a simulated GPU. Try `lanestep demo`.\n\n"
        f"commands:\n{commands}\n"
        "`lanestep COMMAND --help` lists a command's options."
    )
