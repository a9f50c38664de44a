"""The program's own process: starting it, its threads, and leaving nothing of it behind."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lanestep.errors import BuildError
from lanestep.host.stdio import CapturedStreams

_ASK_PERSONALITY, _ADDR_NO_RANDOMIZE = -1, 0x40000
_STOP_SECONDS, _STOP_POLL = 1.0, 0.0002


class Status(NamedTuple):
    stopped: bool  # by a debugger or a signal, so that it would answer no order
    faults: int  # of pages, so far
    threads: int


class Process:
    """A running host program. `on_exit` is called from another thread, once `returncode` is set.

    A `detached` one has its own session, out of reach of the terminal's Ctrl-C, and prints by lines.
    """

    def __init__(
        self,
        executable: Path,
        argv: Sequence[str],
        memory_file: int,
        streams: CapturedStreams | None,
        detached: bool,
        on_exit: Callable[[], None],
    ) -> None:
        self.returncode: int | None = None
        self._is_frozen = False
        self._frozen_descendants: set[int] = set()
        self._terminal = termios.tcgetattr(0) if streams is None and os.isatty(0) else None
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        files = (theirs.fileno(), memory_file)
        stdin, stdout, stderr = streams.program_ends if streams else (None, None, None)
        started = threading.Event()
        failures: list[OSError | ValueError] = []

        # The program is killed when the thread that started it ends, so this one lives as long as it does.
        def accompany() -> None:
            _keep_addresses_fixed()
            try:
                self._child = subprocess.Popen(
                    argv,
                    executable=executable,
                    env=os.environ
                    | {"LANESTEP_CHANNEL": f"{files[0]} {files[1]} {os.getpid()} {detached:d}"},
                    pass_fds=(*files, *_inherited_files()),
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=detached,
                )
            except (OSError, ValueError) as error:
                failures.append(error)
                return
            else:
                # Opened before the process is waited for, and kept: it may be read at each launch.
                self._stat = open(f"/proc/{self._child.pid}/stat", "rb", buffering=0)  # noqa: SIM115
            finally:
                started.set()
            self.returncode = self._child.wait()
            on_exit()

        self._companion = threading.Thread(target=accompany, name="host process", daemon=True)
        self._companion.start()
        started.wait()
        theirs.close()
        if failures:
            self.control.close()
            raise BuildError(f"cannot start {argv[0]}: {getattr(failures[0], 'strerror', failures[0])}")
        self.pid = self._child.pid

    @property
    def status(self) -> Status:
        try:
            fields = os.pread(self._stat.fileno(), 1024, 0).rpartition(b") ")[2].split(maxsplit=18)
        except ProcessLookupError:
            return Status(False, 0, 0)
        return Status(fields[0] in b"tT", int(fields[7]) + int(fields[9]), int(fields[17]))

    def other_threads(self, known: Collection[int]) -> list[int]:
        """The ids of its threads, apart from `known`."""
        return [thread for thread in _threads(self.pid) if thread not in known]

    def waits_for_its_own(self, thread: int) -> bool:
        """Whether a thread has ended or sleeps on a lock, a condition or a join, rather than working."""
        return any(word in _status(f"{self.pid}/task/{thread}/wchan") for word in ("futex", "exit"))

    def freeze(self) -> None:
        """Stops all its threads until `thaw`. This has no hold on a process that GDB traces."""
        if self._is_frozen:
            return
        self._is_frozen, give_up = True, time.monotonic() + _STOP_SECONDS
        self._child.send_signal(signal.SIGSTOP)
        with contextlib.suppress(ChildProcessError):
            flags = os.WSTOPPED | os.WNOHANG | os.WNOWAIT
            while not os.waitid(os.P_PID, self.pid, flags) and time.monotonic() < give_up:
                time.sleep(_STOP_POLL)

    def freeze_descendants(self) -> None:
        """Stops the processes that it has started, until `thaw`."""
        give_up = time.monotonic() + _STOP_SECONDS
        while (running := list(filter(_may_run, _family(self.pid)[1:]))) and time.monotonic() < give_up:
            self._frozen_descendants.update(running)
            _signal_all(running, signal.SIGSTOP)
            time.sleep(_STOP_POLL)

    def thaw(self) -> None:
        if self._frozen_descendants:
            _signal_all(self._frozen_descendants, signal.SIGCONT)
            self._frozen_descendants.clear()
        if self._is_frozen:
            self._is_frozen = False
            self._child.send_signal(signal.SIGCONT)

    def abort(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGABRT)

    def kill(self) -> None:
        """Ends the program, and the processes that it has started. Does not wait."""
        if self.returncode is None:
            _signal_all(_family(self.pid), signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._companion.join()
        self._stat.close()
        # Without this word, the processes that it has forked end when the socket closes.
        if self.returncode is not None and self.returncode >= 0:
            with contextlib.suppress(OSError):
                self.control.send(b"\0", socket.MSG_NOSIGNAL)
        self.control.close()
        # A program that was cut short had no chance to put the terminal back.
        if self._terminal and self.returncode and self.returncode < 0:
            with contextlib.suppress(termios.error, OSError):
                if os.tcgetpgrp(0) == os.getpgrp():
                    termios.tcsetattr(0, termios.TCSANOW, self._terminal)


def _keep_addresses_fixed() -> None:
    """As GDB does, so that host pointers are the same in every run. Only this thread is affected."""
    personality = ctypes.CDLL(None).personality
    personality(personality(_ASK_PERSONALITY) | _ADDR_NO_RANDOMIZE)


def _inherited_files() -> Iterator[int]:
    """Those that a shell has passed, as for `<(command)`. Python's own are not inheritable."""
    for file in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if file > 2 and os.get_inheritable(file):
                yield file


def _status(name: str) -> str:
    try:
        return Path("/proc", name).read_text(errors="replace")
    except OSError:
        return ""


def _threads(process: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{process}/task")]
    except OSError:
        return []


def _may_run(process: int) -> bool:
    """False once all its threads have stopped or ended."""
    lines = (_status(f"{process}/task/{thread}/stat") for thread in _threads(process))
    return any(line.rpartition(") ")[2][:1] not in "tTZX" for line in lines)


def _signal_all(processes: Collection[int], number: int) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(process, number)


def _family(process: int) -> list[int]:
    children = " ".join(_status(f"{process}/task/{thread}/children") for thread in _threads(process))
    return [process, *(member for child in children.split() for member in _family(int(child)))]
