"""Breakpoints, watchpoints and catchpoints."""
