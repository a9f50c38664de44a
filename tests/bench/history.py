"""What the history costs, and how long a step back takes: `python -m tests.bench.history [NAME...]`.

A name is a workload, or `back` for the steps after a minute of running.
"""

import sys
import time
from pathlib import Path

from lanestep_tui.cli.debug import open_session
from tests.support import line_with

SOURCE = Path(__file__).with_suffix(".hip")
LOOP = line_with(SOURCE, "@loop")
# Each with the rounds that take about two seconds on one thread.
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
}


def seconds_for(session, command):
    started = time.perf_counter()
    session.output_of(command)
    return time.perf_counter() - started


def cost(workload, jobs):
    """The time of a whole run with a history, over that without. Each is the best of three."""
    with open_session([str(SOURCE), *jobs, "--", workload, str(WORKLOADS[workload])]) as session:
        times = {"on": [], "off": []}
        for _ in range(3):
            for record, measured in times.items():
                session.output_of(f"set record {record}")
                measured.append(seconds_for(session, "run"))
                session.prepare()
    on, off = (min(measured) for measured in times.values())
    return f"{off:5.2f} s without, {on:5.2f} s with: {on / off - 1:+5.0%}"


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
            print(f"{name:17} one thread: {cost(name, ['--jobs', '1'])}   all: {cost(name, [])}", flush=True)


if __name__ == "__main__":
    main()
