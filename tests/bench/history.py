"""What the history costs, and how long a step back takes: `python -m tests.bench.history [NAME...]`.

A name is a workload, or `back` for the steps after a minute of running.
"""

import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from lanestep_tui.cli.debug import open_session
from tests.support import LANESTEP, ex_options, line_with

SOURCE = Path(__file__).with_suffix(".hip")
LOOP = line_with(SOURCE, "@loop")
# Each with the rounds that take about two seconds. A long run has eight times as many.
WORKLOADS = {
    "hash": 120,
    "few-waves": 100,
    "scan": 150,
    "product": 60,
    "launches": 100,
    "stream": 400,
    "large": 24,
    "stencil": 200,
    "transpose": 200,
    "scatter": 400,
    "same-copies": 300,
    "new-copies": 300,
    "managed": 400,
    "managed-read": 300,
    "managed-launches": 100,
    "structs": 300,
    "bodies": 40,
    "rows": 200,
    "histogram": 300,
    "memset": 300,
    "fresh": 100,
    "reset": 300,
    "results": 300,
    "pinned-results": 300,
    "managed-write": 300,
    "flag-launches": 100,
    "converge": 200,
    "frontier": 300,
    "bytes": 300,
    "racing": 300,
}
TURN = 0.1
# A virtual machine gives up memory that has been free for some seconds. No run is to find the last one's.
COOLING = 4


def seconds_for(session, command):
    started = time.perf_counter()
    session.output_of(command)
    return time.perf_counter() - started


class TimedRun:
    """A batch debugger, stopped at its first kernel, that runs the program only during its turns."""

    def __init__(self, record, arguments):
        commands = (f"set record {record}", "start", r"echo <begin>\n", "continue", r"echo <end>\n")
        argv = [LANESTEP, "debug", "--batch", *ex_options(commands), SOURCE, *arguments]
        self._process = subprocess.Popen(argv, stdout=subprocess.PIPE, bufsize=0)
        self._output, self.seconds = b"", 0.0
        assert self._prints(b"<begin>", within=600)
        self._process.send_signal(signal.SIGSTOP)

    def _prints(self, text, within):
        deadline, output = time.perf_counter() + within, self._process.stdout
        while text not in self._output:
            if not select.select([output], [], [], max(deadline - time.perf_counter(), 0))[0]:
                return False
            news = output.read(4096)
            assert news, (self._process.wait(), self._output)
            self._output += news
        return True

    def take_turn(self):
        """Whether the program has ended."""
        started = time.perf_counter()
        self._process.send_signal(signal.SIGCONT)
        has_ended = self._prints(b"<end>", within=TURN)
        self._process.send_signal(signal.SIGSTOP)
        self.seconds += time.perf_counter() - started
        return has_ended

    def close(self):
        self._process.send_signal(signal.SIGCONT)
        self._process.communicate()


def added_time(arguments):
    """What a history adds to a run, as a fraction. The two take turns, so that both feel the same noise."""
    running = runs = [TimedRun(record, arguments) for record in ("on", "off")]
    time.sleep(COOLING)
    while running:
        running = [run for run in running if not run.take_turn()]
    for run in runs:
        run.close()
    return runs[0].seconds / runs[1].seconds - 1


def costs(workload):
    rounds = WORKLOADS[workload]
    short = median(added_time(["--", workload, str(rounds)]) for _ in range(3))
    long = added_time(["--", workload, str(8 * rounds)])
    return f"short {short:+4.0%}, long {long:+4.0%}"


def step_back(workload, seconds=60):
    """Runs for that long, lets a breakpoint gather every resident wave, and goes back."""
    with open_session([str(SOURCE), "--", workload, "1000000"]) as session:
        session.output_of("start")
        deadline = time.monotonic() + seconds
        session.on_progress = lambda _: time.monotonic() > deadline and session.pause()
        session.output_of("continue")
        session.on_progress = None
        for stop in ("paused", "gathered"):
            commands = ("reverse-step", "reverse-step", "reverse-stepi", "reverse-next", "who-wrote y[0]")
            times = ", ".join(f"{each} {1000 * seconds_for(session, each):.0f} ms" for each in commands)
            print(f"{workload:10} {stop:9}{session.machine.history.size >> 20:4} MiB: {times}")
            session.output_of("record goto end")
            session.output_of(f"break {LOOP}" if workload in ("hash", "few-waves") else "break stream")
            session.output_of("continue")
            session.output_of("next")


def main():
    for name in sys.argv[1:] or [*WORKLOADS, "back"]:
        if name == "back":
            for workload in ("few-waves", "hash", "stream", "large"):
                step_back(workload)
        else:
            print(f"{name:17} {costs(name)}", flush=True)


if __name__ == "__main__":
    main()
