"""The failures that lanestep reports as a message, never as a traceback."""


class LanestepError(Exception):
    """Something the user can act on; `status` is the command line's exit status."""

    status = 1


class UsageError(LanestepError):
    """A wrong option, device or profile."""

    status = 2


class BuildError(LanestepError):
    """The program could not be built or started."""

    status = 125


class UnsupportedError(BuildError):
    """The program uses something that the simulator cannot run faithfully."""
