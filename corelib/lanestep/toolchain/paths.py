"""Where the compiler, our headers and the system's headers are."""

import functools
import importlib.util
import os
from pathlib import Path

from lanestep.errors import BuildError
lazy from lanestep.toolchain.system import system_compiler

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds csrc inside the package; a checkout has it at the top.
_CSRC = _PACKAGE / "csrc" if (_PACKAGE / "csrc").is_dir() else _PACKAGE.parents[1] / "csrc"
INCLUDE = _CSRC / "include"
RUNTIME = _CSRC / "runtime"


@functools.cache
def zig_directory() -> Path:
    """The folder of the `ziglang` package, whose `zig` is our clang."""
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise BuildError("the ziglang package, which holds the compiler, is missing: install lanestep again")
    return Path(package.origin).resolve().parent


@functools.cache
def library_directories() -> tuple[str, ...]:
    """The folders whose files are not the user's, each ending in a slash."""
    folders = (INCLUDE, RUNTIME, zig_directory(), *system_compiler().include_directories)
    return tuple(f"{folder}/" for folder in folders)


def is_user_file(path: str | os.PathLike[str]) -> bool:
    """False for our headers and runtime, clang's headers and the system's."""
    return not os.path.normpath(path).startswith(library_directories())
