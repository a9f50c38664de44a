"""The options that the subcommands share, and the profile and build that they describe."""

import argparse
import contextlib
import math
import os
import sys
from collections.abc import Callable, Iterator
from typing import NoReturn

from lanestep.errors import UsageError
from lanestep.machine.profiles import DEVICE_VARIABLE, Profile, profile_for
from lanestep.text import printable
from lanestep.toolchain.build import Build, Progress, Purpose, build


class Parser(argparse.ArgumentParser):
    """A subcommand's parser. Wrong usage raises UsageError."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(prog=f"lanestep {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def parse(self, argv: list[str]) -> argparse.Namespace:
        """The options, wherever they stand among the files. What follows `--` becomes `arguments`."""
        end = argv.index("--") if "--" in argv else len(argv)
        options = self.parse_intermixed_args(argv[:end])
        options.arguments = argv[end + 1 :]
        return options


def add_build_options(parser: argparse.ArgumentParser, files_required: bool = True) -> None:
    """Adds `files`, `device`, `flags` (for the compiler, in order) and `vgprs`."""
    parser.add_argument(
        "files",
        nargs="+" if files_required else "*",
        metavar="FILE",
        help="sources, or a `lanestep cc` program",
    )
    parser.add_argument(
        "--device",
        default=os.environ.get(DEVICE_VARIABLE) or None,
        metavar="NAME",
        help=f"a profile's name or a TOML file (default: ${DEVICE_VARIABLE}, else mi300x; h100 for CUDA)",
    )
    parser.add_argument(
        "--vgprs", type=whole_number(1), metavar="N", help="assume that kernels need N registers"
    )
    parser.set_defaults(flags=[])
    for names, prefix, metavar, meaning in (
        (["-I"], "-I", "DIR", "search DIR for headers"),
        (["-D"], "-D", "NAME[=VALUE]", "define a macro"),
        (["-U"], "-U", "NAME", "undefine a macro"),
        (["-L"], "-L", "DIR", "search DIR for host libraries"),
        (["-l"], "-l", "NAME", "link a host library"),
        (["-std", "--std"], "-std=", "c++NN", "the language standard (default: c++17)"),
    ):
        parser.add_argument(
            *names, dest="flags", action="append", type=prefix.__add__, metavar=metavar, help=meaning
        )
    parser.add_argument(
        "--rdc",
        "-fgpu-rdc",
        dest="flags",
        action="append_const",
        const="-fgpu-rdc",
        help="link device code across files",
    )

    parser.add_argument(
        "-fopenmp", dest="flags", action="append_const", const="-fopenmp", help="enable OpenMP in host code"
    )


def add_program_options(parser: argparse.ArgumentParser) -> None:
    """Adds the build options, and `seed`, `timeout` (None: no limit) and `jobs`."""
    add_build_options(parser)
    parser.epilog = "What follows `--` is passed to the program."
    parser.add_argument(
        "--seed", type=whole_number(0), default=0, metavar="N", help="choose another schedule"
    )
    parser.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="stop the program after this long"
    )
    parser.add_argument(
        "--jobs",
        type=whole_number(1),
        default=len(os.sched_getaffinity(0)),
        metavar="N",
        help="the most threads to use (default: one per processor)",
    )


def whole_number(least: int) -> Callable[[str], int]:
    """An argparse type for integers from `least` to 2**31 - 1."""

    def convert(text: str) -> int:
        with contextlib.suppress(ValueError):
            if least <= int(text) < 2**31:
                return int(text)
        raise argparse.ArgumentTypeError(f"expected a whole number from {least} to {2**31 - 1}, not {text!r}")

    return convert


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not {text!r}")


def prepare(options: argparse.Namespace, purpose: Purpose, host: bool = True) -> tuple[Profile, Build]:
    """The profile, and the program built for it. On a terminal, a line shows the build's progress."""
    profile = profile_for(options.device, options.files, options.flags)
    with progress_line() as progress:
        return profile, build(options.files, profile.build_target, options.flags, host, progress, purpose)


def on_terminal() -> bool:
    """Whether stderr can show colour, and a line that is drawn again."""
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


@contextlib.contextmanager
def progress_line() -> Iterator[Progress | None]:
    if not on_terminal():
        yield None
        return

    def show(text: str) -> None:
        width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        sys.stderr.write(f"\r\x1b[K{printable(text).replace(chr(10), ' ')[:width]}")
        sys.stderr.flush()

    try:
        yield lambda message: show(f"lanestep: {message} ...")
    finally:
        show("")
