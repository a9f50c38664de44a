"""Why an expression has no value."""

from lanestep.errors import LanestepError
from lanestep.machine.memory import BadAddressError


class ExpressionError(LanestepError):
    """An expression that cannot be parsed, typed or evaluated."""


class UnknownNameError(ExpressionError):
    """A name that means nothing here, though it may at another place in the program."""

    def __init__(self, name: str, advice: str = "") -> None:
        super().__init__(f'No symbol "{name}" in current context.{advice}')


def cannot_access(address: int) -> str:
    return str(BadAddressError(address))
