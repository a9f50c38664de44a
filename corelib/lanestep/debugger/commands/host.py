"""Gives every session its host side, which carries out the `host` commands while it has the focus."""

from lanestep.debugger.hostcode.with_gdb import HostCode

__all__ = ["HostCode"]
