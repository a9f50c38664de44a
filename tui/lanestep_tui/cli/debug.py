"""`lanestep debug`: the full-screen debugger, or its commands in a batch."""

import argparse
import importlib
import os
import signal
import sys

from lanestep.debugger.console import Channel
from lanestep.errors import BuildError, LanestepError
from lanestep.host.execution import Settings
from lanestep.machine.profiles import profile_for
from lanestep_tui.cli.options import Parser, add_program_options, progress_line
lazy from lanestep.debugger.session import Session
lazy from lanestep.debugger.targets import ProgramTarget
lazy from lanestep_tui.app import open_screen


def main(argv: list[str], greeting: str = "") -> int:
    options = _parse(argv)
    with _session_for(options) as session:
        if options.batch:
            return _run_batch(session)
        session.greeting = greeting
        return open_screen(session)


def open_session(argv: list[str]) -> Session:
    """The session that `lanestep debug ARGV` would have. Nothing is built yet."""
    return _session_for(_parse(argv))


def _load_numpy_without_threads() -> None:
    """OpenBLAS's threads, which we never use, spin as it loads. The program must not inherit the setting."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        importlib.import_module("numpy")
        del os.environ["OPENBLAS_NUM_THREADS"]


def _session_for(options: argparse.Namespace) -> Session:
    _load_numpy_without_threads()
    settings = Settings(seed=options.seed, jobs=options.jobs, vgprs=options.vgprs, timeout=options.timeout)
    profile, captured = profile_for(options.device, options.files, options.flags), not options.batch
    session = Session(
        ProgramTarget(profile, options.files, options.flags, options.arguments, settings, captured)
    )
    session.opening_commands = options.commands
    if options.keep_going:
        session.execute("set keep-going on")
    return session


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser("debug", "Debugs a program, in a full-screen debugger or in a batch of commands.")
    add_program_options(parser)
    parser.set_defaults(commands=[])
    parser.add_argument(
        "--batch", "-batch", action="store_true", help="show no screen: run the commands, and exit"
    )
    parser.add_argument(
        "-ex",
        "--ex",
        "--eval-command",
        dest="commands",
        action="append",
        metavar="COMMAND",
        help="a command to run; with any, the program is not started for you",
    )
    parser.add_argument(
        "-x",
        "--command",
        dest="commands",
        action="append",
        type='source "{}"'.format,
        metavar="SCRIPT",
        help="a file of commands to run",
    )
    parser.add_argument("--keep-going", action="store_true", help="let the program go on after a fault")
    return parser.parse(argv)


def _write(channel: Channel, text: str) -> None:
    """Unbuffered, since the program writes to the same files."""
    stream = sys.stdout if channel in (Channel.OUTPUT, Channel.STDOUT) else sys.stderr
    stream.buffer.write(text.encode(errors="replace"))
    stream.buffer.flush()


def _run_batch(session: Session) -> int:
    session.console.listeners.append(_write)
    with progress_line() as session.on_build:
        session.build()
    session.on_build = None
    failed = interrupted = False

    def pause(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        session.pause()

    before = signal.signal(signal.SIGINT, pause)
    try:
        for line in session.opening_commands:
            try:
                session.execute(line)
            except BuildError:
                raise
            except LanestepError as error:
                session.console.say(str(error), Channel.ERROR)
                failed = True
            if session.quit_status is not None:
                break
    finally:
        signal.signal(signal.SIGINT, before)
    if interrupted and session.is_live:
        return 128 + signal.SIGINT
    return 1 if failed else session.control.outcome if session.quit_status is None else session.quit_status
