"""Stops, frames and values in host code, which GDB provides."""
