"""The panes, a module for each."""
