import pytest

from tests.screen.driving import PROGRAMS


@pytest.fixture(autouse=True)
def beside_the_programs(monkeypatch):
    """Paths are shown relative to the working directory, so none of the checkout's reaches a picture."""
    monkeypatch.chdir(PROGRAMS)
    monkeypatch.delenv("LANESTEP_THEME", raising=False)


@pytest.fixture
def updating(request):
    """Whether to rewrite what is generated, instead of checking it."""
    return request.config.getoption("--snapshot-update")
