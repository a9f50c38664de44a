"""What a launch from Python can raise, beside TypeError and OverflowError for its arguments."""

from collections.abc import Sequence

from lanestep.errors import LanestepError
from lanestep.findings.finding import FINDING_STATUS, Finding
from lanestep.findings.render import render_finding


class KernelError(LanestepError):
    """A kernel faulted, hung, timed out or failed a check. `finding` is the first of `findings`."""

    status = FINDING_STATUS

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = list(findings)
        self.finding = self.findings[0]

    def __str__(self) -> str:
        return "\n".join(map(render_finding, self.findings))


class LaunchError(LanestepError, ValueError):
    """The device would refuse a launch of this shape."""
