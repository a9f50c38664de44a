"""What the runtime's calls cost: `python -m tests.bench.runtime_calls`."""

import subprocess
from pathlib import Path

from tests.support import LANESTEP

RUNS = 3
SMALL = {
    "launch": "a tiny launch, synchronised",
    "small-up": "256 bytes to the device",
    "small-down": "256 bytes from the device",
}
LARGE = {
    "first-up": "256 MiB to the device, the first time",
    "up": "256 MiB to the device",
    "down": "256 MiB from the device",
    "first-across": "256 MiB within the device, the first time",
    "across": "256 MiB within the device",
}


def measure():
    command = [LANESTEP, "run", Path(__file__).with_suffix(".hip")]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return {name: float(microseconds) for name, microseconds in map(str.split, lines)}


def main():
    runs = [measure() for _ in range(RUNS)]
    best = {name: min(run[name] for run in runs) for name in runs[0]}
    for name, title in SMALL.items():
        print(f"{title:<46}{best[name]:6.0f} microseconds (target: under 100)")
    for name, title in LARGE.items():
        print(f"{title:<46}{best['memcpy'] / best[name]:6.2f} of memcpy's rate (target: 0.5)")


if __name__ == "__main__":
    main()
