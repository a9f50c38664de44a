"""Makes docs/keys.md from the keys that the screen declares."""

from lanestep_tui.overlays.help import SYMBOLS, key_sections


def keys_page(actions):
    lines = [
        "# Keys",
        "",
        "`?` shows this page in the debugger, and `ctrl+p` finds any key by name. A pane's own keys",
        "come first while it has the focus. This page is [generated](screen.md#tests) from the code.",
    ]
    for title, about, keys in key_sections(actions):
        lines += ["", f"## {title}", *(["", about] if about else [])]
        if keys:
            lines += ["", "| Key | Does |", "|---|---|"]
            lines += [f"| {' '.join(f'`{name}`' for name in each.shown)} | {each.help} |" for each in keys]
    lines += ["", "## Symbols", "", "| Symbol | Means |", "|---|---|"]
    return "\n".join([*lines, *(f"| `{glyphs}` | {meaning} |" for glyphs, _, meaning in SYMBOLS), ""])
