import pytest

from tests.support import SCENARIOS, line_with


@pytest.fixture(scope="session")
def scenario(cli):
    """`scenario("name", "--option", command="run", input="")` runs one scenario of scenarios.hip."""

    def run(name, *options, command="run", **keywords):
        return cli(command, *options, SCENARIOS, "--", name, **keywords)

    return run


@pytest.fixture(scope="session")
def marked():
    """`marked("comment")` is the "scenarios.hip:LINE" of the line that ends in that comment."""
    return lambda comment: f"scenarios.hip:{line_with(SCENARIOS, comment)}"
