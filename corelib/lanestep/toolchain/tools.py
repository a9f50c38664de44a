"""Runs the compiler and the linker, several at a time."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple
lazy import subprocess  # A cached build starts no tool, and this import would be a third of its time.
lazy from concurrent.futures import ThreadPoolExecutor

from lanestep.errors import BuildError
from lanestep.toolchain.paths import INCLUDE, zig_directory
from lanestep.toolchain.unsupported import refusals

Argument = str | os.PathLike[str]

_processors = threading.Semaphore(len(os.sched_getaffinity(0)) + 1)


class Outcome(NamedTuple):
    """What a tool printed, and whether it ended well."""

    succeeded: bool
    output: bytes
    messages: str

    def checked(self) -> Outcome:
        """Itself, or a BuildError that holds the tool's messages."""
        if not self.succeeded:
            raise BuildError(
                "\n".join(["the build failed:", _tidied(self.messages), *refusals(self.messages)])
            )
        return self


def _tidied(messages: str) -> str:
    """Without the notes on how our headers' macros expand, or the processor that stood in for the device."""
    ours = rf"(?:{re.escape(str(INCLUDE))}/.*|<scratch space>):\d+:\d+"
    messages = re.sub(rf"(?m)^{ours}: note: (?:expanded from|\(skipping).*\n(?:[ \d]+\|.*\n)*", "", messages)
    messages = re.sub(r"(?m)^zig: ", "clang: ", messages)
    return re.sub(r" when compiling for (?:gfx\w+|host)", "", messages).rstrip()


def run_tool(command: Sequence[Argument], *, stdin: bytes = b"", cwd: str | None = None) -> Outcome:
    """Runs a tool to its end. It never reads the terminal, and speaks English, since we read its messages."""
    try:
        with _processors:
            done = subprocess.run(
                command, input=stdin, cwd=cwd, capture_output=True, env=os.environ | {"LC_ALL": "C"}
            )
    except OSError as error:
        raise BuildError(f"cannot start {command[0]}: {error.strerror}") from None
    messages = done.stderr.decode(errors="replace")
    if done.returncode < 0:
        messages += f"{os.path.basename(command[0])} was ended by signal {-done.returncode}\n"
    return Outcome(done.returncode == 0, done.stdout, messages)


def clang(*arguments: Argument) -> list[Argument]:
    """The command line that gives `arguments` to the pinned clang."""
    zig = zig_directory()
    return [zig / "zig", "clang", "-resource-dir", zig / "lib", "-fno-crash-diagnostics", *arguments]


def side_by_side[Result](tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """The tasks' results, in order. All have ended before the first one's failure is raised."""
    if len(tasks) < 2:
        return [task() for task in tasks]
    pool = ThreadPoolExecutor(min(len(tasks), 64))
    try:
        return [future.result() for future in [pool.submit(task) for task in tasks]]
    finally:
        pool.shutdown(cancel_futures=True)
