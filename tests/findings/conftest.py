import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def hip_folder():
    """A lasting place for generated sources, so that their builds stay in the cache."""
    folder = Path(os.environ["LANESTEP_CACHE"]).with_name("hip-bugs")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
