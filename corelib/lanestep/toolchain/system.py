"""The system's g++, which links programs and whose C and C++ headers they use."""

import functools
import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.tools import run_tool

# These add to the search path of both g++ and clang.
INCLUDE_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH")


class SystemCompiler(NamedTuple):
    """What g++ says of itself."""

    path: str
    identity: str
    triple: str
    cxx_headers: list[str]
    c_headers: list[str]
    own_headers: list[str]  # stddef.h and its kin, for which clang has its own

    @property
    def include_directories(self) -> list[str]:
        return self.cxx_headers + self.c_headers + self.own_headers


@functools.cache
def system_compiler() -> SystemCompiler:
    """The g++ on the PATH. Raises BuildError if there is none."""
    path = shutil.which("g++")
    if path is None:
        raise BuildError(
            "g++ is not on the PATH. lanestep needs it, and its C++ headers, to build programs: "
            "install it (`apt install g++` or `dnf install gcc-c++`)"
        )
    identity = cache.digest("g++", os.path.realpath(path), cache.stamp(path))
    entry = cache.obtain(identity, lambda folder: _describe(path, folder / "compiler.json"))
    return SystemCompiler(path, identity, *json.loads((entry.path / "compiler.json").read_bytes()))


def _describe(path: str, description: Path) -> None:
    unset = [option for name in INCLUDE_VARIABLES for option in ("-u", name)]
    report = run_tool(["env", *unset, path, "-E", "-v", "-x", "c++", "-"]).checked().messages
    triple = re.search(r"^Target: (.+)$", report, re.MULTILINE)
    listed = re.search(r"<\.\.\.> search starts here:\n(.*?)^End of", report, re.MULTILINE | re.DOTALL)
    if triple is None or listed is None:
        raise BuildError(f"{path} does not say where its headers are:\n{report}")
    folders = [os.path.normpath(line.strip()) for line in listed[1].splitlines()]
    cxx = [folder for folder in folders if "/c++" in folder or "/g++-v" in folder]
    own = [folder for folder in folders if folder not in cxx and "/gcc/" in folder]
    c = [folder for folder in folders if folder not in cxx + own]
    description.write_text(json.dumps([triple[1], cxx, c, own]))
