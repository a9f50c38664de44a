"""Runs the programs with planted bugs, and reads what their markers expect."""

import json
import os
import re
from pathlib import Path

from tests.support import SHARED_PROGRAMS

BUGS = SHARED_PROGRAMS / "bugs"
KINDS = {
    "assert": "assert",
    "badptr": "bad-pointer",
    "barrier": "barrier",
    "hang": "hang",
    "misaligned": "misaligned",
    "oob": "out-of-bounds",
    "race": "race",
    "shuffle": "shuffle",
    "uaf": "use-after-free",
    "uninit": "uninitialized",
}


def markers(path):
    """The words after each `// BUG`, by line."""
    lines = enumerate(path.read_text().splitlines(), 1)
    return {number: found[1].split() for number, line in lines if (found := re.search(r"// BUG(.*)", line))}


def as_hip(path):
    """The same program in HIP, line for line. Its full masks have 64 bits."""
    text = path.read_text().replace("<cuda_runtime.h>", "<hip/hip_runtime.h>")
    text = text.replace("<cooperative_groups.h>", "<hip/hip_cooperative_groups.h>")
    text = text.replace("cudaMallocHost", "hipHostMalloc").replace("cudaFreeHost", "hipHostFree")
    text = text.replace("cuda", "hip").replace("~0u", "~0ull").replace("(0xffff,", "(0xffffull,")
    # A lasting place keeps its builds in the cache. Other workers may be compiling the file meanwhile.
    target = Path(os.environ["LANESTEP_CACHE"], "hip-bugs", path.parent.name, f"{path.stem}.hip")
    if not target.exists() or target.read_text() != text:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(f".{os.getpid()}")
        draft.write_text(text)
        draft.replace(target)
    return target


def check(cli, folder, program, *arguments):
    """The finished process of `lanestep check`, and its findings."""
    report = folder / "report.json"
    done = cli("check", "--json", report, program, *arguments)
    assert report.read_text(), done.stderr
    return done, json.loads(report.read_text())["findings"]


def lines_of(finding):
    return {location["line"] for location in finding["locations"]}
