"""Moves the program forward, and turns what comes back into stops."""
