"""Queued work is free, and a full device is small: `python -m tests.bench.scale`."""

import os
import re
import subprocess
from pathlib import Path

from tests.support import LANESTEP, line_with

SOURCE = Path(__file__).with_suffix(".hip")
STOP = line_with(SOURCE, "@stop")
FULL = 2432  # workgroups that fill an mi300x


def debug(workgroups, *commands):
    """The CPU seconds, peak MB and output of one batch session."""
    argv = [
        LANESTEP,
        "debug",
        "--batch",
        *(f"-ex={each}" for each in commands),
        SOURCE,
        "--",
        str(workgroups),
    ]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    assert status == 0, output
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output


def best(workgroups, *commands):
    return min(debug(workgroups, *commands) for _ in range(5))


def main():
    debug(8, "start")  # fills the build cache
    for title, commands in (
        ("to the launch", ("catch dispatch", "run")),
        ("to the first line, with every resident wave gathered there", ("start",)),
    ):
        print(title)
        results = {workgroups: best(workgroups, *commands) for workgroups in (8, FULL, 2**31 - 1)}
        for workgroups, (seconds, megabytes, _) in results.items():
            ratio = seconds / results[8][0]
            print(f"  {workgroups:10} workgroups: {seconds:.2f} s ({ratio:.2f}x), {megabytes:.0f} MB")
    for title, more in (("at a breakpoint", ()), ("after a step back from it", ("reverse-step",))):
        _, megabytes, output = debug(2**31 - 1, f"break {STOP}", "run", *more)
        print(f"{re.search(r'([0-9]+) waves stopped', output)[1]} waves {title}: {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
