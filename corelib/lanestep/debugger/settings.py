"""Options that `set NAME VALUE` changes and `show NAME` prints. They outlive `run` and `restart`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError, command

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

ON_OFF = ("on", "off")
_SYNONYMS = {"": "on", "1": "on", "yes": "on", "enable": "on", "0": "off", "no": "off", "disable": "off"}


@dataclass(frozen=True, eq=False)
class Setting:
    """An option's description. Its value is per session: `setting.value(session)`."""

    name: str
    default: str
    choices: tuple[str, ...]
    changed: Callable[[Session], None] | None
    #: Whether 0 means no limit.
    may_be_unlimited: bool

    def value(self, session: Session) -> str:
        return session.settings.get(self.name, self.default)

    def is_on(self, session: Session) -> bool:
        return self.value(session) == "on"

    def number(self, session: Session) -> int:
        return int(self.value(session))

    def set(self, session: Session, text: str) -> None:
        session.settings[self.name] = self._parse(text)
        if self.changed:
            self.changed(session)

    def _parse(self, text: str) -> str:
        if not self.choices:
            text = "0" if text == "unlimited" and self.may_be_unlimited else text
            if not (text.isascii() and text.isdigit() and len(text) < 19):
                raise CommandError(f'"set {self.name}" needs a whole number.')
            return text
        text = _SYNONYMS.get(text, text) if "on" in self.choices else text
        matches = [choice for choice in self.choices if choice.startswith(text)]
        if len(matches) != 1:
            raise CommandError(f'"set {self.name}" takes one of: {", ".join(self.choices)}.')
        return matches[0]


def setting(
    name: str,
    default: str,
    help: str,
    *,
    group: str,
    choices: tuple[str, ...] = ON_OFF,
    changed: Callable[[Session], None] | None = None,
    may_be_unlimited: bool = False,
) -> Setting:
    """Register `set NAME` and `show NAME`. With no choices, the value is a whole number."""
    option = Setting(name, default, choices, changed, may_be_unlimited)

    def change(session: Session, text: str) -> None:
        option.set(session, text)

    def show(session: Session, text: str) -> None:
        session.console.say(f"{name} is {option.value(session)}.")

    change.__doc__ = f"{help}\nThe default is {default}."
    usage = "|".join(choices) or "N"
    command(f"set {name}", group=group, usage=usage, complete=lambda _session, _text: choices)(change)
    command(f"show {name}", group=group)(show)
    return option
