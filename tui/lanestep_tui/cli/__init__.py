"""The command line: finds the subcommand, and turns its failure into a message and an exit status."""

import atexit
import contextlib
import gc
import importlib
import os
import signal
import sys
lazy import difflib
lazy import errno
lazy import resource
lazy from importlib.metadata import version

from lanestep.errors import BuildError, LanestepError, UsageError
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
    _fill_closed_streams()
    try:
        status = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except LanestepError as error:
        _complain(str(error))
        return error.status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE  # The reader has left, as `head` does.
    except (OSError, MemoryError) as error:
        _complain(_describe_refusal(error))
        return BuildError.status
    finally:
        _drop_unwritable_output()
    return status


def _fill_closed_streams() -> None:
    """Else the next file to be opened would get a standard stream's number, and be read or written as it."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            os.set_inheritable(number := os.open(os.devnull, os.O_RDWR), True)
            setattr(sys, name, os.fdopen(number, "r" if name == "stdin" else "w"))


def _drop_unwritable_output() -> None:
    """Python would fail again when it flushes at exit."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _complain(message: str) -> None:
    with contextlib.suppress(OSError):
        print(f"lanestep: {printable(message)}", file=sys.stderr)


def _describe_refusal(error: OSError | MemoryError) -> str:
    """What the system has denied us. Device memory is one huge sparse file, which two limits forbid."""
    number = error.errno if isinstance(error, OSError) else errno.ENOMEM
    text = os.strerror(number) if number else str(error)
    if name := getattr(error, "filename", None):
        return f"{name}: {text}"
    limits = {errno.ENOMEM: (resource.RLIMIT_AS, "-v"), errno.EFBIG: (resource.RLIMIT_FSIZE, "-f")}
    if number in limits and resource.getrlimit(limits[number][0])[0] != resource.RLIM_INFINITY:
        option = limits[number][1]
        return (
            f"{text}: the simulator reserves far more than it uses, so it needs `ulimit {option} unlimited`"
        )
    return text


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
        print(f"lanestep {version('lanestep')}")
        return 0
    if first not in COMMANDS:
        _refuse_mistyped_command(first)
        first, rest = "debug", argv
    status: int = importlib.import_module(f"{__name__}.{first}").main(rest)
    return status


def _refuse_mistyped_command(word: str) -> None:
    if word.isalpha() and not os.path.exists(word):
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
