import pytest

from lanestep_tui.cli import main


@pytest.fixture
def answer(capsys):
    """`answer("devices")` runs a command in this process, and gives its output, or its complaint."""

    def run(*argv, status=0):
        assert main([str(word) for word in argv]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run
