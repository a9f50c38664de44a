"""The debugging session and its commands."""
