"""Gives every session its host side, which carries out the `host` commands while it has the focus."""

from lanestep.debugger.host_code import HostCode

__all__ = ["HostCode"]
