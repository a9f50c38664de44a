"""A GDB process, spoken to over its machine interface."""

import contextlib
import itertools
import os
import queue
import re
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pygdbmi.gdbmiparser import parse_response

from lanestep.errors import LanestepError

Record = dict[str, Any]


class GdbError(LanestepError):
    """GDB refused a command, or is not there."""


class Reply(NamedTuple):
    """A command's results, and what it printed for a person."""

    results: Record
    text: str


def quoted(word: object) -> str:
    """A C string, which GDB takes as one parameter whatever it holds."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(str(word)))
    return f'"{escaped.decode()}"'


def _decoded(line: bytes) -> str:
    """GDB writes bytes past ASCII in octal, and pygdbmi would leave a path's that way if it is not UTF-8."""
    escape = rb"\\(?:\\|([23][0-7]{2}))"
    return os.fsdecode(
        re.sub(escape, lambda found: bytes([int(found[1], 8)]) if found[1] else found[0], line)
    )


class MachineInterface:
    """`on_notice(name, results)` is called on the thread that reads GDB, so it must not make requests."""

    def __init__(self, arguments: Sequence[str], on_notice: Callable[[str, Record], None]) -> None:
        program = shutil.which("gdb")
        if program is None:
            raise GdbError("Debugging host code needs gdb, which is not on the PATH.")
        self._on_notice = on_notice
        self._process = subprocess.Popen(
            [program, "--nx", "--quiet", "--interpreter=mi3", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"LC_ALL": "C.UTF-8", "DEBUGINFOD_URLS": ""},
            start_new_session=True,  # Ctrl-C is for lanestep to handle.
        )
        self._tokens = itertools.count(1)
        self._asking = threading.Lock()
        self._answers: queue.SimpleQueue[Record] = queue.SimpleQueue()
        self._printed: list[str] = []
        self._reader = threading.Thread(target=self._read, name="gdb", daemon=True)
        self._reader.start()

    def request(self, command: str) -> Reply:
        """Sends one MI command, whose parameters are already `quoted`, and waits for its answer."""
        assert self._process.stdin
        with self._asking:
            token, self._printed = next(self._tokens), []
            try:
                os.write(self._process.stdin.fileno(), f"{token}{command}\n".encode())
            except OSError, ValueError:
                raise GdbError("gdb has ended.") from None
            # An earlier request that was interrupted may still have its answer coming.
            while (answer := self._answers.get())["token"] not in (token, None):
                pass
            text, self._printed = "".join(self._printed), []
        if answer["message"] == "error":
            raise GdbError(answer["payload"]["msg"])
        return Reply(answer["payload"] or {}, text)

    def console(self, line: str, options: str = "") -> str:
        """What one of GDB's ordinary commands prints."""
        return self.request(f"-interpreter-exec {options} console {quoted(line)}").text

    def close(self) -> None:
        self._process.kill()
        self._reader.join()

    def _read(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process as process:
            assert process.stdout
            for line in process.stdout:
                if line.endswith(b"\n"):  # else GDB was ended in mid-line
                    self._take(parse_response(_decoded(line[:-1])))
        self._answers.put({"token": None, "message": "error", "payload": {"msg": "gdb has ended."}})
        self._on_notice("gone", {})

    def _take(self, record: Record) -> None:
        if record["type"] == "result" and record["token"] is not None:
            self._answers.put(record)
        elif record["type"] == "notify":
            self._on_notice(record["message"], record["payload"] or {})
        elif record["type"] == "console":
            self._printed.append(record["payload"])
