from pathlib import Path

import pytest

import lanestep
from tests.support import line_with

KERNELS = Path(__file__).with_name("kernels.hip")


@pytest.fixture
def module():
    return lanestep.load(KERNELS)


@pytest.fixture(scope="session")
def line_of():
    return lambda mark: line_with(KERNELS, mark)
