"""The command line that opens the debugger at a finding."""

import shlex
from collections.abc import Sequence

from lanestep.findings.finding import Finding, Kind
from lanestep.findings.render import short_path


def reopen_command(finding: Finding, arguments: Sequence[str], checks: bool) -> str:
    """`arguments` are the files, the common options and the program's own arguments, as given."""
    # No two runs time out at the same point, so stop on the loop instead.
    if finding.kind is Kind.TIMEOUT:
        commands = (
            [f"tbreak {short_path(str(finding.places[0]))}", "run"]
            if finding.moment and finding.places
            else []
        )
    else:
        commands = ["set checks on"] * checks + [f"finding {finding.number}"]
    options = [word for command in commands for word in ("-ex", command)]
    return shlex.join(["lanestep", "debug", *options, *arguments])
