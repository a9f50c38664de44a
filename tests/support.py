"""What tests and benchmarks share: where things are, and source lines that are named by a comment."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
#: The installed script.
LANESTEP = Path(sys.executable).with_name("lanestep")
#: A program of LLDB's that is not ours to ship, so it may be missing.
MULTI_WAVE = ROOT.parent / "shared" / "programs" / "multi-wave.hip"


def line_with(path, comment):
    """The number of the line that ends in `// comment`."""
    lines = enumerate(path.read_text().split("\n"), 1)
    return next(number for number, line in lines if line.endswith(f"// {comment}"))


def examples(page, language=""):
    """The fenced blocks of that language in a page of the manual."""
    blocks = re.findall(
        r"^ *```(\w*)\n(.*?)^ *```", (DOCS / page).read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    return [text for kind, text in blocks if kind == language]
