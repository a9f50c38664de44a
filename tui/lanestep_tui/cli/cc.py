"""`lanestep cc`: stands in for hipcc or nvcc."""

import sys

from lanestep.machine.profiles import DEVICE_VARIABLE, default_device, load_profile
from lanestep.toolchain.cc.arguments import parse
from lanestep.toolchain.cc.driver import CMAKE_TOOLCHAIN, Driver
from lanestep.toolchain.paths import INCLUDE
from lanestep.toolchain.source import Language, Target
from lanestep.toolchain.tools import clang, run_tool

HELP = f"""\
usage: lanestep cc [hipcc or nvcc options] FILE...

Compiles and links HIP, CUDA, C and C++ files. What it links runs by itself on the simulated GPU
that ${DEVICE_VARIABLE} names, and opens under `lanestep debug` and `lanestep check`.

  make CC="lanestep cc"
  cmake -B build --toolchain "$(lanestep cc --cmake-toolchain)"

options of its own:
  --cmake-toolchain  print the path of the CMake toolchain file
  --include-dir      print the folder of the HIP and CUDA headers"""

# -P keeps the program's working directory off Python's path.
_LAUNCHER = (sys.executable, "-P", "-m", "lanestep_tui")
_ANSWERS = {"--help": HELP, "-h": HELP, "--cmake-toolchain": CMAKE_TOOLCHAIN, "--include-dir": INCLUDE}


def main(argv: list[str]) -> int:
    if answer := next((_ANSWERS[argument] for argument in argv if argument in _ANSWERS), None):
        print(answer)
    elif "--version" in argv or argv in (["-V"], ["-v"]):
        print("lanestep cc, standing in for hipcc and nvcc (release 13.0)")
        print(run_tool(clang("--version")).checked().output.decode().partition("\n")[0])
    else:
        Driver(parse(argv), _target_for, _LAUNCHER).run()
    return 0


def _target_for(language: Language) -> Target:
    profile = load_profile(default_device("cuda" if language == "cuda" else "hip"))
    return profile.build_target
