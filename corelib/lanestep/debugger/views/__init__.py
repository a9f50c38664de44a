"""Snapshots of a session, for the panes."""
