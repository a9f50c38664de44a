"""The host program under GDB: its threads, stacks and breakpoints.

GDB runs in non-stop mode. A thread at a breakpoint must not freeze another that is halfway through a runtime
call, or lanestep would wait for that one forever. The rest are halted only once lanestep has stopped too.
"""

import contextlib
import glob
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lanestep.host.gdb_mi import GdbError, MachineInterface, Record, quoted
from lanestep.host.origins import LAUNCH_STUB
from lanestep.toolchain.paths import is_user_file, library_directories

MOST_FRAMES = 256

_SETTINGS = (
    "set confirm off",
    "set mi-async on",
    "set non-stop on",
    "set width 0",
    # The C library's own debug information would make `step` enter it.
    "set debug-file-directory /nonexistent",
    "set print thread-events off",
    "set print inferior-events off",
    # A call into the runtime would wait for lanestep, which would be waiting for GDB.
    "set may-call-functions off",
)
_RUNTIME = "lanestep_stub::"
_SIGNAL_FRAME = "<signal handler called>"
_DEEPEST_HEADER = 4


class HostFrame(NamedTuple):
    """`level` is GDB's, which also counts the frames that are not shown. `file` is absolute, or empty."""

    level: int
    function: str
    file: str
    line: int
    arguments: str = ""

    @property
    def is_users(self) -> bool:
        return bool(self.file) and is_user_file(self.file) and LAUNCH_STUB not in self.function


class HostStop(NamedTuple):
    """A thread has stopped by itself. `details` are the fields of GDB's *stopped record."""

    thread: int
    details: Record

    @property
    def reason(self) -> str:
        return str(self.details.get("reason", ""))


class Gdb:
    """`on_stop` is called on another thread. A stopped thread is held until `acknowledge`."""

    def __init__(self, executable: Path, on_stop: Callable[[HostStop], None]) -> None:
        self._on_stop = on_stop
        self._changed = threading.Condition()
        self._threads: dict[int, bool] = {}  # whether each runs
        self._held: set[int] = set()
        self._leaving_runtime: dict[int, HostStop] = {}
        self._stacks: dict[int, list[HostFrame]] = {}
        #: Goes up whenever a thread is let run.
        self.generation = 0
        arguments = [part for setting in _SETTINGS for part in ("-iex", setting)]
        self.mi = MachineInterface([*arguments, f"--se={executable}"], self._notice)
        self.mi.request("-enable-pretty-printing")

    def attach(self, process: int) -> None:
        """Leaves the program halted. Its signals stay its own: the stub reports the fatal ones."""
        self.mi.console("handle all SIGINT nostop noprint pass")
        self.mi.console(f"skip -rfunction {LAUNCH_STUB}")
        for folder in library_directories():
            for depth in range(1, _DEEPEST_HEADER + 1):
                pattern = glob.escape(folder) + "/".join("*" * depth)
                self.mi.console(f"skip -gfile {_argument(pattern)}")
        try:
            self.mi.request(f"-target-attach {process}")
        except GdbError as error:
            raise GdbError(
                f"gdb could not attach to the program, so host code cannot be debugged: {error}"
            ) from None
        self.halt()

    def close(self) -> None:
        self.mi.close()

    @property
    def is_attached(self) -> bool:
        return bool(self._threads)

    def halt(self) -> None:
        """Stops every thread, which cancels any step."""
        while any(self._threads.copy().values()):
            self.mi.request("-exec-interrupt --all")
            with self._changed:
                self._changed.wait_for(lambda: not any(self._threads.values()), timeout=0.2)

    def release(self) -> None:
        """Lets every thread run that is not held."""
        for thread, runs in self._threads.copy().items():
            if not runs and thread not in self._held:
                # It may have been ended by a thread that was released before it.
                with contextlib.suppress(GdbError):
                    self.move(thread, "-exec-continue")

    def acknowledge(self, stop: HostStop) -> None:
        self._held.discard(stop.thread)

    def move(self, thread: int, command: str, level: int = 0) -> None:
        """Sets a stopped thread going with an MI command, such as `-exec-next`."""
        self.generation += 1
        self._stacks.clear()
        self._mark(thread, True)
        try:
            self.mi.request(f"{command} --thread {thread} --frame {level}")
        except GdbError:
            self._mark(thread, False)
            raise

    def threads(self) -> dict[int, str]:
        """Each thread's target id, by GDB's number. The main thread is 1."""
        listed = self.mi.request("-thread-info").results["threads"]
        return {int(each["id"]): f'{each["target-id"]} "{each.get("name", "")}"' for each in listed}

    def frames(self, thread: int) -> list[HostFrame]:
        """From the user's innermost frame outward; after a signal, from where that struck."""
        self.halt()
        if thread not in self._stacks:
            stack = self._stack(thread)
            start = next((frame.level for frame in stack if frame.is_users), 0)
            start = next(
                (frame.level + 1 for frame in stack[:start] if frame.function == _SIGNAL_FRAME), start
            )
            listed = self.mi.request(
                f"-stack-list-arguments --thread {thread} --simple-values 0 {len(stack) - 1}"
            )
            arguments = [
                ", ".join(f"{each['name']}={each.get('value', '...')}" for each in frame["args"])
                for frame in listed.results["stack-args"]
            ]
            self._stacks[thread] = [
                frame._replace(arguments=arguments[frame.level]) for frame in stack[start:]
            ]
        return self._stacks[thread]

    def depth(self, thread: int) -> int:
        """How many frames a stopped thread has, hidden ones included."""
        return int(self.mi.request(f"-stack-info-depth --thread {thread}").results["depth"])

    def thread_in_signal(self) -> int | None:
        """A thread that waits in the stub's handler of fatal signals."""
        self.halt()
        stacks = ((thread, self._stack(thread)) for thread in sorted(self._threads))
        return next(
            (thread for thread, stack in stacks if any(f.function == _SIGNAL_FRAME for f in stack)), None
        )

    def locate(self, location: str) -> list[HostFrame]:
        """Where in the user's code a breakpoint at a `line_at` or `function_named` would go."""
        try:
            point = self.mi.request(f"-break-insert -d {location}").results["bkpt"]
        except GdbError:
            return []
        self.mi.request(f"-break-delete {point['number']}")
        return [place for place in map(_frame, point.get("locations", [point])) if place.is_users]

    def _stack(self, thread: int) -> list[HostFrame]:
        listed = self.mi.request(f"-stack-list-frames --thread {thread} 0 {MOST_FRAMES - 1}")
        return [_frame(record) for record in listed.results["stack"]]

    def _mark(self, thread: int, runs: bool) -> None:
        with self._changed:
            if thread in self._threads:
                self._threads[thread] = runs
            self._changed.notify_all()

    def _notice(self, name: str, details: Record) -> None:
        with self._changed:
            if name == "thread-created":
                self._threads[int(details["id"])] = True
            elif name == "thread-exited":
                self._threads.pop(int(details["id"]), None)
            elif name in ("thread-group-exited", "gone"):
                self._threads.clear()
            self._changed.notify_all()
        if name == "stopped" and "thread-id" in details:
            self._stopped(HostStop(int(details["thread-id"]), details))

    def _stopped(self, stop: HostStop) -> None:
        was_halted = not stop.reason or stop.details.get("signal-name") == "0"
        first = self._leaving_runtime.pop(stop.thread, None if was_halted else stop)
        if first:
            self._held.add(stop.thread)
        self._mark(stop.thread, False)
        if first and "watchpoint" in first.reason and not was_halted:
            threading.Thread(target=self._report_outside_runtime, args=[first], daemon=True).start()
        elif first:
            self._on_stop(first)

    def _report_outside_runtime(self, stop: HostStop) -> None:
        """A copy can trigger a watchpoint while lanestep waits for it, so the call must finish first."""
        with contextlib.suppress(GdbError):
            stack = self._stack(stop.thread)
            caller = next((frame.level for frame in stack if frame.is_users), 0)
            if any(_RUNTIME in frame.function for frame in stack[:caller]):
                self._leaving_runtime[stop.thread] = stop
                self.move(stop.thread, "-exec-finish", caller - 1)
                return
        self._on_stop(stop)


def line_at(file: str, line: int) -> str:
    """A location, as MI's breakpoint commands take it."""
    return f"--source {quoted(file)} --line {line}"


def function_named(name: str, file: str = "") -> str:
    return f"--function {quoted(name)}" + (f" --source {quoted(file)}" if file else "")


def _argument(text: str) -> str:
    """One word for an ordinary GDB command."""
    return "".join(character if character.isalnum() else f"\\{character}" for character in text)


def _frame(record: Record) -> HostFrame:
    file = os.path.normpath(record["fullname"]) if "fullname" in record else ""
    return HostFrame(int(record.get("level", 0)), record.get("func", "??"), file, int(record.get("line", 0)))
