"""What all tests share: one build cache, repeatable property tests, and the command line."""

import os
import subprocess

import pytest
from hypothesis import settings

from tests.support import LANESTEP, MULTI_WAVE, ROOT, ex_options

# The cache is keyed by content, so workers and later runs can all use the same one.
os.environ.setdefault("LANESTEP_CACHE", str(ROOT / "build" / "test-cache"))
for variable in ("LANESTEP_DEVICE", "NO_COLOR", "FORCE_COLOR"):
    os.environ.pop(variable, None)

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def cli():
    """`cli("run", path, input="", cwd=None, env={})` runs lanestep and gives its CompletedProcess."""

    def run(*arguments, input="", cwd=None, env=None):
        return subprocess.run(
            [LANESTEP, *map(str, arguments)],
            input=input,
            cwd=cwd,
            env=os.environ | (env or {}),
            timeout=120,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    return run


@pytest.fixture(scope="session")
def batch(cli):
    """`batch(["break 7", "run"], path)` is `cli` for `lanestep debug --batch` with those commands."""

    def run(commands, *arguments, **options):
        done = cli("debug", "--batch", *ex_options(commands), *arguments, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def multi_wave():
    if not MULTI_WAVE.exists():
        pytest.skip("multi-wave.hip is not beside the checkout")
    return MULTI_WAVE
