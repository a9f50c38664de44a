from pathlib import Path

import pytest

from tests.support import line_with

PROGRAMS = Path(__file__).parents[1] / "programs" / "runtime"


@pytest.fixture(scope="session")
def runtime_programs():
    return PROGRAMS


@pytest.fixture(scope="session")
def scenario(cli):
    """`scenario("name", "--option", command="run", input="")` runs one scenario of scenarios.hip."""

    def run(name, *options, command="run", **keywords):
        return cli(command, *options, PROGRAMS / "scenarios.hip", "--", name, **keywords)

    return run


@pytest.fixture(scope="session")
def marked():
    """`marked("comment")` is the "scenarios.hip:LINE" of the line that ends in that comment."""
    return lambda comment: f"scenarios.hip:{line_with(PROGRAMS / 'scenarios.hip', comment)}"
