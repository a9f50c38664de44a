"""`lanestep run`: runs a program at full speed, and stops with an explanation at a fault or hang."""

import argparse
import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator

from lanestep.findings.finding import FINDING_STATUS, Finding, Note
from lanestep.findings.report import Report
from lanestep.findings.suppressions import load_suppressions
from lanestep.host.execution import Execution, Settings
from lanestep.host.outcomes import Crashed, Exited, Found, Paused, describe_signal
from lanestep.text import printable
from lanestep.toolchain.build import Build, Purpose
from lanestep_tui.cli.options import Parser, add_program_options, on_terminal, prepare
lazy from lanestep.debugger.sources import Sources
lazy from lanestep.findings.profile import render_profile
lazy from lanestep.findings.render import render_finding, render_note, short_path
lazy from lanestep.findings.reopen import reopen_command
lazy from lanestep_tui.cli.progress import ProgressLine

_MOST_FRAMES = 12


def main(argv: list[str]) -> int:
    parser = Parser("run", "Run a program at full speed. It stops at a memory fault, failed assert or hang.")
    add_run_options(parser)
    parser.add_argument("--keep-going", action="store_true", help="report each fault and carry on")
    options = parser.parse(argv)
    return drive(options, checks=False, keep_going=options.keep_going)[0]


def add_run_options(parser: Parser) -> None:
    """Adds the options that `run` and `check` share."""
    add_program_options(parser)
    parser.add_argument("--profile", action="store_true", help="count the work done by each kernel and line")
    parser.add_argument("--suppressions", metavar="FILE", help="leave out the findings that FILE lists")


def drive(options: argparse.Namespace, checks: bool, keep_going: bool = True) -> tuple[int, Report]:
    """Runs the program to its end, says all that there is to say on stderr, and gives the exit status."""
    suppressions = load_suppressions(options.suppressions) if options.suppressions else ()
    optimised = not (checks or options.profile)
    profile, build = prepare(options, Purpose.RUN if optimised else Purpose.CHECK)
    settings = Settings(
        optimised=optimised,
        seed=options.seed,
        jobs=options.jobs,
        vgprs=options.vgprs,
        keep_going=keep_going or bool(suppressions),  # a suppressed fault must not end the run
        checks=checks,
        profiling=options.profile,
        suppressions=suppressions,
        timeout=options.timeout,
    )
    with Execution(
        build, profile, [options.files[0], *options.arguments], settings, on_note=_say_note
    ) as execution:
        with _progress(execution), _handling_signals(execution):
            status, unsaid = _run_to_the_end(execution, build, options, keep_going)
        inspector = execution.inspector
        inspector.finish()
        _say_findings(unsaid, build, options, checks)
        if options.profile:
            _say(render_profile(inspector.profile(), _lines_as_built(build)))
    if inspector.report.findings or inspector.report.notes or options.profile or status > 128:
        for warning in build.edit_warnings():
            _say_note(Note(warning))
    return status or (FINDING_STATUS if inspector.report.findings else 0), inspector.report


def _run_to_the_end(
    execution: Execution, build: Build, options: argparse.Namespace, keep_going: bool
) -> tuple[int, list[Finding]]:
    """The status, and the findings that wait to be shown: under the checks, all, so that counts are whole."""
    unsaid: list[Finding] = []
    crashed = False
    while True:
        match execution.advance():
            case Found(findings, fatal):
                if fatal or execution.settings.checks:
                    unsaid += findings
                else:
                    _say_findings(findings, build, options, checks=False)
                if fatal or not keep_going:
                    return FINDING_STATUS, unsaid
            case Crashed() as crash:
                crashed = True
                _say_crash(crash)
            case Paused():
                _say("\n".join(map(printable, ["lanestep: interrupted", *execution.inspector.why()])))
                return 128 + signal.SIGINT, unsaid
            case Exited(status, number):
                if number and not crashed and number not in (signal.SIGINT, signal.SIGPIPE):
                    _say(f"lanestep: the host program was ended by {describe_signal(number)}")
                return FINDING_STATUS if execution.inspector.report.findings else status, unsaid


@contextlib.contextmanager
def _handling_signals(execution: Execution) -> Iterator[None]:
    """A first Ctrl-C pauses, to say where the time went. Other signals leave through the clean-up."""

    def leave(number: int, _: object) -> None:
        sys.exit(128 + number)

    def pause(number: int, _: object) -> None:
        signal.signal(number, leave)
        execution.pause()

    handlers = {signal.SIGINT: pause, signal.SIGTERM: leave, signal.SIGHUP: leave}
    previous = {
        number: signal.signal(number, handler)
        for number, handler in handlers.items()
        if signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _progress(execution: Execution) -> contextlib.AbstractContextManager[object]:
    if not on_terminal():
        return contextlib.nullcontext()
    return ProgressLine(execution)


def _in_color() -> bool:
    return on_terminal() and not os.environ.get("NO_COLOR")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _say_note(note: Note) -> None:
    _say(render_note(note, _in_color()))


def _say_findings(findings: list[Finding], build: Build, options: argparse.Namespace, checks: bool) -> None:
    if not findings:
        return
    read = _lines_as_built(build)
    for finding in findings:
        reopen = reopen_command(finding, _same_run(options), checks)
        _say(render_finding(finding, reopen, _in_color(), read) + "\n")


def _lines_as_built(build: Build) -> Callable[[str], list[str]]:
    return Sources((), build.carried).lines


def _say_crash(crash: Crashed) -> None:
    lines = [f"lanestep: {crash}"]
    lines += [f"  in {name} at {short_path(str(place))}" for name, place in crash.frames[:_MOST_FRAMES]]
    _say("\n".join(map(printable, lines)))


def _same_run(options: argparse.Namespace) -> list[str]:
    """The words that give another subcommand this program, device and schedule."""
    chosen = {"--device": options.device, "--vgprs": options.vgprs, "--seed": options.seed}
    words = [word for name, value in chosen.items() if value for word in (name, str(value))]
    return [
        *words,
        *options.flags,
        *options.files,
        *(["--", *options.arguments] if options.arguments else []),
    ]
