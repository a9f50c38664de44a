"""Keeps a history of every run that a session makes."""

from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.extensions import Extension, always_on
from lanestep.debugger.settings import setting
from lanestep.machine.history.recorder import History

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.stops import Stop

MEBIBYTE = 1 << 20
_LARGEST_BUDGET = 1 << 50


def _apply_settings(session: Session) -> None:
    if session.is_live:
        if (history := session.machine.history) and history.in_past and not RECORD.is_on(session):
            session.settings[RECORD.name] = "on"
            raise CommandError('The device is in the past. "record goto end" returns to the present first.')
        session.extension(Recording).apply_settings()


RECORD = setting(
    "record", "on", "Whether to keep a history to go back in.", group="Going back", changed=_apply_settings
)
BUDGET = setting(
    "history-budget",
    "512",
    "The memory that the history may take, in MiB. Beyond it, the oldest part is dropped.",
    group="Going back",
    choices=(),
    changed=_apply_settings,
)


def dropped_note(session: Session) -> str:
    return (
        f"Older history was dropped to keep within {BUDGET.value(session)} MiB. "
        '"set history-budget N" keeps more.'
    )


@always_on
class Recording(Extension):
    _has_told = False

    def started(self) -> None:
        self.apply_settings()

    def apply_settings(self) -> None:
        session, history = self.session, self.session.machine.history
        budget = min(BUDGET.number(session) * MEBIBYTE, _LARGEST_BUDGET)
        if not RECORD.is_on(session):
            self.ended()
        elif history:
            history.set_budget(budget)
        else:
            History(session.machine, budget)
            self._has_told = False

    def stopped(self, stop: Stop) -> None:
        history = self.session.machine.history
        if history and history.has_dropped and not self._has_told:
            self._has_told = True
            self.session.console.say(f"[{dropped_note(self.session)}]")

    def ended(self) -> None:
        if history := self.session.machine.history:
            history.close()
