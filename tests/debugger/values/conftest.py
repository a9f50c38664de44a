import pytest

from tests.debugger.values.stops import stopped_at


@pytest.fixture(scope="session")
def kernel():
    """For tests that only look."""
    with stopped_at("kernel") as debugger:
        yield debugger
