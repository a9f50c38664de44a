import numpy as np
import pytest

import lanestep
from tests.support import SHOWCASE


def test_a_launch_can_be_stepped_and_inspected(module, line_of):
    x, y = np.arange(100, dtype=np.float32), np.ones(100, np.float32)
    with module.saxpy[2, 64].debug(2.0, x, y, 100) as debugger:
        debugger.break_at(line_of("ADD"), "i == 70")
        assert debugger.resume().kind.value == "breakpoint"
        assert (debugger.location.line, debugger.lane, debugger.active) == (
            line_of("ADD"),
            6,
            list(range(36)),
        )
        product = debugger["product"]
        assert product.dtype == np.float32
        assert product.mask.tolist() == [False] * 36 + [True] * 28
        np.testing.assert_array_equal(product.compressed(), 2 * x[64:])
        assert debugger["x[i]@2"].shape == (64, 2)
        assert debugger["x[i]@2"].mask[:, 0].sum() == 29
        assert debugger["threadIdx"]["x"][63] == 63
        assert debugger.where("product == 140") == [((1, 0, 0), (6, 0, 0))]
        with pytest.raises(lanestep.LanestepError, match="Cannot access memory"):
            debugger["x[1000]"]
        debugger.execute("set var product = 0")
        debugger.next()
        assert (y == 1).all()
        assert debugger.resume().kind.value == "exited"
    assert y[69:72].tolist() == [139, 1, 143]


def test_a_fault_is_a_stop(module):
    x = np.ones(10, np.float32)
    with module.saxpy[1, 64].debug(2.0, x, x.copy(), 11) as debugger:
        assert debugger.resume().findings[0].kind == "out-of-bounds"
        assert debugger["i"][debugger.lane] == 10


def test_a_whole_program_can_be_debugged():
    with lanestep.debug(SHOWCASE) as debugger:
        debugger.break_at("total", "threadIdx.x == 4")
        debugger.resume()
        assert "Value returned is $1 = 9" in debugger.execute("finish")
        debugger.execute("delete")
        debugger.resume()
        assert debugger.output == "117.5\n"


@pytest.mark.parametrize("command", ["continue", "next"])
def test_the_screen_opens_at_the_launch(module, monkeypatch, command):
    def user(session):
        assert session.output_of("print n") == "$1 = 4\n"
        session.execute(command)

    monkeypatch.setattr("lanestep_tui.app.open_screen", user)
    x = np.ones(4, np.float32)
    if command == "continue":
        module.saxpy[1, 4](2.0, x, x, 4, screen=True)
        assert x.tolist() == [3] * 4
    else:
        with pytest.raises(lanestep.LanestepError, match="before the kernel had finished"):
            module.saxpy[1, 4](2.0, x, x, 4, screen=True)
