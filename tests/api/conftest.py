from pathlib import Path

import pytest

import lanestep

KERNELS = Path(__file__).with_name("kernels.hip")


@pytest.fixture
def module():
    return lanestep.load(KERNELS)


@pytest.fixture(scope="session")
def line_of():
    lines = KERNELS.read_text().split("\n")
    return lambda mark: next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))
