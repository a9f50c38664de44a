import re
import subprocess
import sys

from tests.support import DOCS

PAGE = DOCS / "python.md"


def test_the_pages_example_passes(tmp_path):
    for name, text in re.findall(
        r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL
    ):
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 and "5 passed" in result.stdout, result.stdout
