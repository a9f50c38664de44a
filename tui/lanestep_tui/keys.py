"""How keys are declared. The footer, the help, the palette and docs/keys.md are all drawn from these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_SHOWN = {
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


@dataclass(frozen=True)
class Key:
    """`names` are Textual's, or the character itself. `action` is given the object that declared the key."""

    names: tuple[str, ...]
    help: str
    action: Callable[[Any], None]
    hint: str = ""
    anytime: bool = False

    @property
    def shown(self) -> list[str]:
        return ["+".join(_SHOWN.get(part, part) for part in name.split("+")) for name in self.names]


def key[Method: Callable[[Any], None]](
    names: str, hint: str = "", anytime: bool = False
) -> Callable[[Method], Method]:
    """Bind a method, whose docstring is the help, to keys.

    A `hint` puts it in the footer. Unless it works `anytime`, the key waits until the program stops.
    """

    def bind(method: Method) -> Method:
        vars(method)["key"] = Key(
            tuple(names.split()), (method.__doc__ or "").rstrip("."), method, hint, anytime
        )
        return method

    return bind


def keys_of(owner: type) -> list[Key]:
    """The keys that `owner` itself declares, in order: bound methods, and Keys as class attributes."""
    found = (getattr(member, "key", member) for member in vars(owner).values())
    return [each for each in found if isinstance(each, Key)]


def all_keys_of(owner: type) -> list[Key]:
    """The same, and then those that it inherits."""
    return [each for base in owner.__mro__ for each in keys_of(base)]


def find_key(owner: object, name: str) -> Key | None:
    return next((each for each in all_keys_of(type(owner)) if name in each.names), None)
