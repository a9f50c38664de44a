"""Per-session state for the parts that plug into a session: displays, history, checks."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.stops import Stop


class Extension:
    """Subclass it, override the hooks you need, and reach it by `session.extension(Subclass)`.

    It is made on first use, or with the session if it is marked `@always_on`.
    """

    def __init__(self, session: Session) -> None:
        self.session = session

    def started(self) -> None:
        """There is a new `session.machine`, and nothing has run on it under this session."""

    def explain(self, event: object) -> Stop | None:
        """Turn an event from the driver into a stop. The first extension to answer decides."""
        return None

    def stopped(self, stop: Stop) -> None:
        """A stop has been printed, and the focus is on it."""

    def ended(self) -> None:
        """The machine is about to go: the program is killed or restarted, or the session closes."""


ALWAYS_ON: list[type[Extension]] = []


def always_on[AnyExtension: Extension](extension: type[AnyExtension]) -> type[AnyExtension]:
    """Give every session this extension. Some module in `commands` must import its class."""
    ALWAYS_ON.append(extension)
    return extension
