"""Styled text, themes, charts and highlighting."""
