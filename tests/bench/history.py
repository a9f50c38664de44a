"""What the history costs, and how long a step back takes: `python -m tests.bench.history [SECONDS]`."""

import sys
import time
from pathlib import Path

from lanestep_tui.cli.debug import open_session
from tests.support import line_with

SOURCE = Path(__file__).with_suffix(".hip")
LOOP = line_with(SOURCE, "@loop")
WORKLOADS = ("stream", "scan", "scatter", "hash", "few-waves", "launches", "copies", "managed")


def seconds_for(session, command):
    started = time.process_time()
    session.output_of(command)
    return time.process_time() - started


def cost(workload):
    """The debugger's CPU time for a whole run with a history, over that without."""
    with open_session([str(SOURCE), "--jobs", "1", "--", workload]) as session:
        times = {"on": [], "off": []}
        for _ in range(3):
            for record, measured in times.items():
                session.output_of(f"set record {record}")
                measured.append(seconds_for(session, "run"))
                session.prepare()
    on, off = (min(measured) for measured in times.values())
    print(f"{workload:10} {off:6.2f} s without, {on:6.2f} s with: {on / off - 1:+5.0%}")


def step_back(workload, seconds):
    """Runs for that long, lets a breakpoint gather every resident wave, and goes back."""
    with open_session([str(SOURCE), "--jobs", "1", "--", workload, "1000000"]) as session:
        session.output_of("start")
        deadline = time.process_time() + seconds
        session.on_progress = lambda _: time.process_time() > deadline and session.pause()
        session.output_of("continue")
        session.on_progress = None
        for stop in ("paused", "gathered"):
            commands = ("reverse-step", "reverse-step", "reverse-stepi", "reverse-next", "who-wrote y[0]")
            times = ", ".join(f"{each} {1000 * seconds_for(session, each):.0f} ms" for each in commands)
            print(f"{workload:10} {stop:9}{session.machine.history.size >> 20:4} MiB: {times}")
            session.output_of("record goto end")
            session.output_of(f"break {LOOP}" if workload in ("hash", "few-waves") else f"break {workload}")
            session.output_of("continue")
            session.output_of("next")


def main():
    for workload in WORKLOADS:
        cost(workload)
    for workload in ("few-waves", "hash", "stream"):
        step_back(workload, float(sys.argv[1]) if sys.argv[1:] else 60)


if __name__ == "__main__":
    main()
