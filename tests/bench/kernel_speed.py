"""Kernel speed beside PoCL and Oclgrind: `python -m tests.bench.kernel_speed [SIDE...]`.

Needs Debian's pocl-opencl-icd, and oclgrind for the sizes up to 256. Each lanestep figure is a kernel's first
launch in a fresh process with a warm build cache, timed by the program itself; every output is checked
against PoCL's, whose own figure is its best launch.
"""

import multiprocessing
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from tests.bench.opencl import OpenCl
from tests.bench.workloads import workloads

HERE = Path(__file__).parent
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt.so"
# Runs the command line, and then tells its own peak memory.
MEASURED = """
from lanestep_tui.cli import main
assert main() == 0
print(open("/proc/self/status").read())
"""
REPEATS = 3
ONE = ("--jobs", "1")
MODES = {
    "run": ("run", *ONE),
    "run, h100": ("run", *ONE, "--device", "h100"),
    "two cores": ("run", "--jobs", "2"),
    "debug": ("debug", *ONE, "--batch", "-ex", "break last_of_all", "-ex", "run"),
    "check": ("check", *ONE),
}


def time_opencl(library, side, repeats):
    device, results = OpenCl(library, (HERE / "kernels.hip").read_text()), {}
    for name, make in workloads(side).items():
        workload = make()
        results[name] = min((device.run(name, workload) for _ in range(repeats)), key=lambda run: run[0])
    return results


def in_own_process(*arguments):
    """The two OpenCL implementations each bring their own LLVM."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(time_opencl, arguments)


def write_plan(folder, side):
    """Returns the most device memory that one launch uses."""
    lines, largest = [], 0
    for name, make in workloads(side).items():
        grid, block, arguments = make()
        words = [name, *grid, *block]
        for number, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                argument.tofile(folder / f"{name}{number}")
            words.append(f"@{name}{number}" if isinstance(argument, np.ndarray) else argument)
        lines.append(" ".join(map(str, words)))
        largest = max(largest, sum(argument.nbytes for argument in arguments))
    (folder / "plan").write_text("\n".join(lines))
    return largest


def time_lanestep(folder, mode, expected):
    """The best time of each kernel, and the process's peak memory."""
    best = dict.fromkeys(expected, float("inf"))
    for _ in range(REPEATS + 1):
        command = [sys.executable, "-c", MEASURED, *mode, HERE / "launcher.hip", "--", "plan"]
        output = subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, text=True)
        peak = int(re.search(r"VmHWM:\s*(\d+)", output)[1]) << 10
        for name, seconds in re.findall(r"timed (\w+) (\S+)", output):
            best[name] = min(best[name], float(seconds))
    for name, (_, wanted) in expected.items():
        found = np.fromfile(folder / f"{name}0.out", wanted.dtype)
        # Compilers fuse different multiply-adds, which moves a few points of the fractal.
        assert np.isclose(found, wanted, rtol=1e-4).mean() > 0.99, f"{name} gave another result"
    return best, peak


def report(side):
    pocl = in_own_process("libOpenCL.so.1", side, 2 * REPEATS)
    columns, peaks = {}, {}
    with tempfile.TemporaryDirectory() as name:
        device_bytes = write_plan(Path(name), side)
        for title, mode in MODES.items():
            columns[title], peaks[title] = time_lanestep(Path(name), mode, pocl)
    if side <= 256:
        columns["Oclgrind"] = {name: run[0] for name, run in in_own_process(OCLGRIND, side, 1).items()}
    ratios = {title: [pocl[name][0] / times[name] for name in pocl] for title, times in columns.items()}

    print(f"\nside {side}: speed as a multiple of PoCL's on one core")
    print(f"{'':18}{'PoCL, ms':>10}", *(f"{title:>10}" for title in ratios))
    for row, name in enumerate(pocl):
        print(
            f"{name:18}{pocl[name][0] * 1e3:10.2f}", *(f"{column[row]:10.3g}" for column in ratios.values())
        )
    for title, count in (("mean of first 8", 8), ("mean of all", len(pocl))):
        print(f"{title:28}", *(f"{geometric_mean(column[:count]):10.3g}" for column in ratios.values()))
    extra = (peaks["check"] - peaks["run"]) / device_bytes
    print(f"check's peak memory beyond run's: {extra:.1f}x the device memory")


if __name__ == "__main__":
    for side in map(int, sys.argv[1:] or ("256", "2048")):
        report(side)
