"""Runs and debugs HIP and CUDA programs on a simulated GPU.

`load` launches a file's kernels on NumPy arrays, and `debug` debugs a whole program. Each name is imported
when it is first used, so that the command line does not pay for it.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lanestep.api.debugging import Debugger, debug
    from lanestep.api.errors import KernelError, LaunchError
    from lanestep.api.module import Kernel, Module, load
    from lanestep.errors import BuildError, LanestepError
    from lanestep.findings.finding import Finding

__all__ = [
    "BuildError",
    "Debugger",
    "Finding",
    "Kernel",
    "KernelError",
    "LanestepError",
    "LaunchError",
    "Module",
    "debug",
    "load",
]

_HOMES = ("errors", "findings.finding", "api.errors", "api.module", "api.debugging")


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'lanestep' has no attribute {name!r}")
    homes = (importlib.import_module(f"lanestep.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return __all__
