"""Key to painted frame with a full mi300x resident: `python -m tests.bench.screen`.

The real `lanestep demo` runs on a pseudo-terminal. The time is from writing a key to reading the last byte of
the frame that answers it, so it includes the command, the panes, Textual and the pipe.
"""

import contextlib
import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import termios
import time

from tests.support import LANESTEP

TARGET_MS = 50
QUIET = 0.15
REPEATS = 15
RIGHT, DOWN, PAGE_DOWN = "\x1b[C", "\x1b[B", "\x1b[6~"
#: What is measured, the keys that lead up to it, and the key.
CASES = (
    ("next", "", "n"),
    ("stepi", "", "i"),
    ("reverse-stepi", "", "I"),
    ("another lane", "", RIGHT),
    ("another wave", "", "]"),
    ("scroll Source", "1", DOWN),
    ("page Threads", "3", PAGE_DOWN),
)


class Terminal:
    def __init__(self, columns, rows):
        self.fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        commands = ["-ex", "tbreak softmax.hip:19", "-ex", "run"]
        self.process = subprocess.Popen(
            [LANESTEP, "demo", "softmax", *commands], stdin=child, stdout=child, stderr=child
        )
        os.close(child)
        shown = b""
        while b"STOPPED" not in shown:
            shown += os.read(self.fd, 1 << 16)
        self.press("")

    def cpu_seconds(self):
        tasks = f"/proc/{self.process.pid}/task"
        total = 0
        for task in os.listdir(tasks):
            with contextlib.suppress(OSError), open(f"{tasks}/{task}/schedstat") as file:
                total += int(file.read().split()[0])
        return total / 1e9

    def press(self, key):
        """Milliseconds until the screen was last written to, and of CPU time."""
        cpu = self.cpu_seconds()
        start = last = time.perf_counter()
        os.write(self.fd, key.encode())
        while select.select([self.fd], [], [], QUIET if last > start else 1)[0]:
            os.read(self.fd, 1 << 16)
            last = time.perf_counter()
        return 1000 * (last - start), 1000 * (self.cpu_seconds() - cpu)

    def close(self):
        self.process.terminate()
        with contextlib.suppress(OSError):
            while os.read(self.fd, 1 << 16):
                pass
        self.process.wait()
        os.close(self.fd)


def main():
    print(f"9,728 waves resident; the target is {TARGET_MS} ms")
    for size in ((80, 24), (200, 60)):
        print(f"\n{'{}x{}'.format(*size):16} median ms   worst ms     CPU ms")
        with contextlib.closing(Terminal(*size)) as terminal:
            for name, before, key in CASES:
                if before:
                    terminal.press(before)
                walls, cpus = zip(*(terminal.press(key) for _ in range(REPEATS)), strict=True)
                wall, cpu = statistics.median(walls), statistics.median(cpus)
                print(f"{name:16}{wall:10.1f} {max(walls):10.1f} {cpu:10.1f}")


if __name__ == "__main__":
    main()
