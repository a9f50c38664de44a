"""How long the debugger takes to reach its first stop: `python -m tests.bench.startup [FILE LINE]`.

The yardstick for a small program is one `g++ -c` of a file with the same standard headers. For a large
one it is the compilers' own time. Each figure is the best of a few runs.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support import MULTI_WAVE, ROOT, line_with

TOUR = ROOT / "tests" / "debugger" / "programs" / "tour.hip"
KERNELS, LINES_EACH = 200, 100

# Runs the command line, and then tells its own processor time apart from that of the tools it started.
MEASURED = """
import sys, time
from lanestep_tui.cli import main
status = main()
print("own", time.process_time())
sys.exit(status)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    own_cpu: float = 0


def measure(argv, env=None):
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(
        argv, env=os.environ | (env or {}), check=True, capture_output=True, text=True
    ).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def first_stop(source, line, cache):
    commands = ["-ex", f"break {source.name}:{line}", "-ex", "run"]
    argv = [sys.executable, "-c", MEASURED, "debug", "--batch", *commands, source]
    output, cost = measure(argv, {"LANESTEP_CACHE": str(cache)})
    assert "hit Breakpoint 1" in output, output
    return cost._replace(own_cpu=float(output.split()[-1]))


def best(costs):
    return Cost(*map(min, zip(*costs, strict=True)))


def edited_copies(text, name, folder, count):
    """Sources that no cache has seen, as after an edit."""
    for number in range(count):
        (folder / name).write_text(f"{text}\nint edit_{number};\n")
        yield folder / name


def small_program(source, line, folder):
    text = source.read_text()
    headers = re.findall(r"^#include <(?!hip/|cuda)[^>]*>", text, re.MULTILINE)
    (folder / "same.cpp").write_text("\n".join([*headers, "int main() {}"]))
    for header in source.parent.glob("*.h"):
        (folder / header.name).write_text(header.read_text())
    compile_same = ["g++", "-c", folder / "same.cpp", "-o", folder / "same.o"]
    yardstick = best(measure(compile_same)[1] for _ in range(7))
    first_stop(source, line, folder / "cache")
    rows = {
        "cached (target 1.5x)": best(first_stop(source, line, folder / "cache") for _ in range(8)),
        "after an edit (target 5x)": best(
            first_stop(copy, line, folder / "cache") for copy in edited_copies(text, source.name, folder, 3)
        ),
        "with an empty cache": best(first_stop(source, line, folder / f"empty{run}") for run in range(2)),
    }
    print(
        f"{source.name}, to the first stop; g++ -c takes {yardstick.wall:.2f} s ({yardstick.cpu:.2f} s CPU)"
    )
    for name, cost in rows.items():
        ratios = f"{cost.wall / yardstick.wall:.1f}x wall, {cost.cpu / yardstick.cpu:.1f}x CPU"
        print(f"  {name:28} {cost.wall:5.2f} s ({cost.cpu:.2f} s CPU)  {ratios}")


def large_source():
    """Its text, and a line inside the last kernel."""
    lines = ["#include <hip/hip_runtime.h>"]
    for kernel in range(KERNELS):
        lines += [f"__global__ void k{kernel}(float *v) {{", "  float x = v[threadIdx.x];"]
        lines += [f"  if (x > {n}) x = x * {kernel}.5f + v[{n}];" for n in range(LINES_EACH - 4)]
        lines += ["  v[threadIdx.x] = x;", "}"]
    inside = len(lines) - 1
    lines += ["int main(int argc, char **) {", "  float *v;", "  hipMalloc(&v, 4096);"]
    lines += [f"  if (argc > 1) k{kernel}<<<1, 64>>>(v);" for kernel in range(KERNELS - 1)]
    lines += [f"  k{KERNELS - 1}<<<1, 64>>>(v);", "  return hipDeviceSynchronize();", "}"]
    return "\n".join(lines), inside


def large_program(folder):
    text, line = large_source()
    (source,) = edited_copies(text, "large.hip", folder, 1)
    print(f"{KERNELS * LINES_EACH} lines with {KERNELS} kernels, to the first stop")
    for name in "after an edit", "cached":
        cost = first_stop(source, line, folder / "cache")
        shares = f"CPU: lanestep {cost.own_cpu:.2f} s, compilers and program {cost.cpu - cost.own_cpu:.2f} s"
        print(f"  {name:28} {cost.wall:5.2f} s  {shares}")


def main():
    source, line = sys.argv[1:] or (
        (MULTI_WAVE, 88) if MULTI_WAVE.exists() else (TOUR, line_with(TOUR, "@guard"))
    )
    with tempfile.TemporaryDirectory() as folder:
        # An installed lanestep has its bytecode, so a checkout is given some too.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{folder}/bytecode")
        small_program(Path(source), line, Path(folder))
        large_program(Path(folder))


if __name__ == "__main__":
    main()
