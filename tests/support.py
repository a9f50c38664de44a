"""What tests and benchmarks share: where things are, and how to read programs, pages and terminals."""

import os
import re
import select
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
#: The programs that more than one folder of tests may use.
SHARED_PROGRAMS = ROOT / "tests" / "programs"
SHOWCASE = SHARED_PROGRAMS / "showcase.hip"
SCENARIOS = SHARED_PROGRAMS / "runtime" / "scenarios.hip"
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


def ex_options(commands):
    return [word for command in commands for word in ("-ex", command)]


def read_until(terminal, wanted):
    """What a pseudo-terminal shows, as far as the read that brings those bytes."""
    shown = b""
    while wanted not in shown:
        assert select.select([terminal], [], [], 120)[0], shown[-2000:]
        shown += os.read(terminal, 1 << 16)
    return shown
