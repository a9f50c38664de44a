import pytest

from tests.debugger.driving import GRIDS, PROGRAMS, TOUR, Debugger


@pytest.fixture
def debug(monkeypatch):
    """`debug(FILE, OPTIONS...)` opens a Debugger that is closed after the test."""
    monkeypatch.chdir(PROGRAMS)
    opened = []

    def open_debugger(*argv):
        opened.append(Debugger(*argv))
        return opened[-1]

    yield open_debugger
    for debugger in opened:
        debugger.session.close()


@pytest.fixture
def tour(debug):
    return debug(TOUR)


@pytest.fixture(params=["mi300x", "h100"])
def any_tour(debug, request):
    """On 64 lanes in lock-step, and on 32 that can overtake each other."""
    return debug(TOUR, "--device", request.param)


@pytest.fixture
def grids(debug):
    """`grids(WHAT)` opens the launch of that name on a vega64."""
    return lambda what, *options: debug(GRIDS, "--device", "vega64", "--vgprs", "32", *options, "--", what)
