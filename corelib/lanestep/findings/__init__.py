"""Turns faults, races and hangs into explanations."""
