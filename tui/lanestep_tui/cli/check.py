"""`lanestep check`: runs a program with every check on, and reports all that they find."""

import json
import sys
from pathlib import Path

from lanestep.errors import UsageError
from lanestep.toolchain.source import SUFFIXES
from lanestep_tui.cli.options import Parser
from lanestep_tui.cli.run import add_run_options, drive


def main(argv: list[str]) -> int:
    parser = Parser("check", "Run a program and report its faults, races, uninitialised values and hangs.")
    add_run_options(parser)
    parser.add_argument("--json", metavar="PATH", type=Path, help="also write the findings to PATH")
    parser.add_argument("--keep-going", action="store_true", help="changes nothing: a check always goes on")
    options = parser.parse(argv)
    if options.json:
        if any(options.json.resolve() == Path(file).resolve() for file in options.files):
            raise UsageError(f"--json would overwrite {options.json}")
        if options.json.suffix in (*SUFFIXES, ".h", ".hpp"):
            raise UsageError(
                f"--json takes the path of the report, and {options.json} looks like a source file"
            )
        # Fail before a long run, and leave no earlier report to be taken for this one.
        _write(options.json, "")
    status, report = drive(options, checks=True)
    if options.json:
        _write(options.json, json.dumps(report.to_json(), indent=2) + "\n")
    if report.findings or report.suppressed or sys.stderr.isatty():
        print(f"lanestep: {report.summary}", file=sys.stderr)
    return status


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
