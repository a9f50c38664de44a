"""What the history adds to any program: `python -m tests.bench.history_of FILE... [-I DIR] [-- ARGS]`.

Two sessions take turns, the one that is behind first, and are compared at equal counts of wave instructions.
So the program need not run to its end.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import time

import numpy as np

from lanestep.machine._core import ffi
from lanestep_tui.cli.debug import open_session
from tests.bench.history import TURN

# Of the run without a history: how long it is followed, and its start, in which the other fills its memory.
SECONDS, OPENING = 3.5, 1.0
PATIENCE = 30


def debug(line, record, arguments):
    gc.set_threshold(50_000)  # as the command line has it
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    with open_session(arguments) as session:
        session.output_of(f"set record {record}")
        session.output_of("start")
        clock = ffi.addressof(session.machine.core.state, "clock")
        line.send((int(ffi.cast("uintptr_t", clock)), session.runner.pid))
        line.recv()
        session.output_of("continue")
        line.send(None)
        line.recv()


class FollowedRun:
    def __init__(self, record, arguments):
        self._line, theirs = multiprocessing.Pipe()
        self._debugger = multiprocessing.Process(target=debug, args=(theirs, record, arguments), daemon=True)
        self._debugger.start()
        theirs.close()
        if not self._line.poll(PATIENCE):
            self.close()
            raise EOFError
        self._clock_address, self._host = self._line.recv()
        self.clocks, self.times, self.has_ended = [0], [0.0], False
        self._signal(signal.SIGSTOP)
        self._line.send(None)

    def _signal(self, number):
        for process in (self._debugger.pid, self._host):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, number)

    def take_turn(self):
        started = time.perf_counter()
        self._signal(signal.SIGCONT)
        self.has_ended = self._line.poll(TURN)
        self._signal(signal.SIGSTOP)
        self.times.append(self.times[-1] + time.perf_counter() - started)
        with open(f"/proc/{self._debugger.pid}/mem", "rb", buffering=0) as memory:
            clock = os.pread(memory.fileno(), 8, self._clock_address)
        self.clocks.append(int.from_bytes(clock, sys.byteorder))

    def time_at(self, clock):
        """When it first got that far."""
        after = max(np.searchsorted(self.clocks, clock), 1)
        return np.interp(clock, self.clocks[after - 1 : after + 1], self.times[after - 1 : after + 1])

    def close(self):
        self._debugger.kill()
        self._debugger.join()


def costs(arguments):
    with contextlib.ExitStack() as stack:
        on, off = (
            stack.enter_context(contextlib.closing(FollowedRun(each, arguments))) for each in ("on", "off")
        )
        while off.times[-1] < SECONDS or on.clocks[-1] < off.clocks[-1]:
            running = [run for run in (on, off) if not run.has_ended]
            if not running or max(on.times[-1], off.times[-1]) > PATIENCE:
                break
            min(running, key=lambda run: (run.clocks[-1], run.times[-1])).take_turn()
    start, end = np.interp(OPENING, off.times, off.clocks), min(on.clocks[-1], off.clocks[-1])
    if (later := off.time_at(end) - off.time_at(start)) < OPENING or start == end:
        return "too short to time"
    whole, sustained = on.time_at(end) / off.time_at(end), (on.time_at(end) - on.time_at(start)) / later
    return f"whole {whole - 1:+.0%}, after the first second {sustained - 1:+.0%}"


if __name__ == "__main__":
    try:
        print(costs(sys.argv[1:]))
    except EOFError:
        sys.exit("It did not reach a kernel in time.")
