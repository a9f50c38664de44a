"""What all tests share: one build cache, repeatable property tests, and the command line."""

import os
import subprocess

import pytest
from hypothesis import settings

from tests.support import LANESTEP, MULTI_WAVE, ROOT

# The cache is keyed by content, so workers and later runs can all use the same one.
os.environ.setdefault("LANESTEP_CACHE", str(ROOT / "build" / "test-cache"))
for variable in ("LANESTEP_DEVICE", "NO_COLOR", "FORCE_COLOR"):
    os.environ.pop(variable, None)

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def lanestep_program():
    """The installed `lanestep` script."""
    return LANESTEP


@pytest.fixture(scope="session")
def cli(lanestep_program):
    """`cli("run", path, input="", cwd=None, env={})` runs lanestep and gives its CompletedProcess."""

    def run(*arguments, input="", cwd=None, env=None, timeout=120):
        return subprocess.run(
            [lanestep_program, *map(str, arguments)],
            input=input,
            cwd=cwd,
            env=os.environ | (env or {}),
            timeout=timeout,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    return run


@pytest.fixture(scope="session")
def multi_wave():
    if not MULTI_WAVE.exists():
        pytest.skip("multi-wave.hip is not beside the checkout")
    return MULTI_WAVE
