"""Command lines that cannot be carried out."""

import pytest

from tests.debugger.driving import TOUR


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["chekc"], "lanestep check"), (["run", "a.cu", "--jobs", "0"], "--jobs"), (["run"], "FILE")],
)
def test_wrong_usage_exits_2(cli, arguments, message):
    done = cli(*arguments)
    assert done.returncode == 2 and message in done.stderr


def test_the_screen_needs_a_terminal(cli):
    result = cli(TOUR)
    assert result.returncode == 2
    assert "needs a terminal" in result.stderr
    assert "--batch" in result.stderr
