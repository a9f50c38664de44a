from pathlib import Path

import pytest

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
    lines = (PROGRAMS / "scenarios.hip").read_text().splitlines()

    def place(comment):
        (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))
        return f"scenarios.hip:{number}"

    return place
