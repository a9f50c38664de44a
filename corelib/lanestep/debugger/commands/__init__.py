"""The console's commands and settings, a module for each family."""
