"""Runs and debugs HIP and CUDA programs on a simulated GPU.

`load` launches a file's kernels on NumPy arrays, and `debug` debugs a whole program. Each name is imported
when it is first used, so that the command line does not pay for it.
"""

lazy from lanestep.api.debugging import Debugger, debug
lazy from lanestep.api.errors import KernelError, LaunchError
lazy from lanestep.api.module import Kernel, Module, load
lazy from lanestep.errors import BuildError, LanestepError
lazy from lanestep.findings.finding import Finding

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
