"""The real command on a real terminal."""

import os
import pty
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from tests.support import LANESTEP, read_until

LEAVE_ALTERNATE_SCREEN, SHOW_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"


@pytest.mark.parametrize("how", ["q", signal.SIGTERM])
def test_leaving_in_mid_run_restores_the_terminal_and_ends_the_program(how):
    ours, theirs = pty.openpty()
    modes = termios.tcgetattr(theirs)
    command = [LANESTEP, "trouble.hip", "--", "endless"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            read_until(ours, b"STOPPED")
            os.write(ours, b"c")
            read_until(ours, b"RUNNING")
            tasks = Path(f"/proc/{process.pid}/task")
            children = [child for file in tasks.glob("*/children") for child in file.read_text().split()]
            if how == "q":
                os.write(ours, b"q")
            else:
                process.send_signal(how)
            farewell = read_until(ours, LEAVE_ALTERNATE_SCREEN)
            assert process.wait(60) == (0 if how == "q" else 128 + how)
        finally:
            process.kill()
    if SHOW_CURSOR not in farewell:
        read_until(ours, SHOW_CURSOR)
    assert termios.tcgetattr(theirs) == modes
    assert children and not any(os.path.exists(f"/proc/{child}") for child in children)
    os.close(ours)
    os.close(theirs)
