"""Streams, limits and directories as scripts and batch systems leave them."""

import subprocess

import pytest

from tests.support import LANESTEP, SCENARIOS


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ('"$0" run "$1" -- refused >&- <&-', 0, "failed with hipErrorInvalidConfiguration"),
        ('"$0" run "$1" -- overrun 2>&-', 66, ""),
        ('"$0" devices >/dev/full', 125, "No space left on device"),
        ('ulimit -v 4000000; "$0" run "$1" -- leak', 125, "ulimit -v unlimited"),
        ('ulimit -f 1000000; "$0" run "$1" -- leak', 125, "ulimit -f unlimited"),
        ('rmdir "$PWD"; "$0" run "$1" -- leak', 125, "working directory has been deleted"),
    ],
)
def test_each_gets_a_message_and_its_status(script, status, message, tmp_path):
    command = ["sh", "-c", script, LANESTEP, SCENARIOS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    assert message in done.stderr and "Traceback" not in done.stderr
