"""The dark and light themes, and what each ink looks like in them.

An ink is a list of words, later ones winning: a colour's name, `on-` and a colour's name, or an attribute.
"""

from functools import cache

from rich.style import Style
from textual.color import Color

from lanestep.debugger.values.levels import BARS

DARK = "dark"
LIGHT = "light"
HEAT_LEVELS = len(BARS)

_COLOURS = {
    # name: (dark, light)
    "page": ("#15171c", "#fbfaf7"),
    "bar": ("#23262e", "#ebe9e2"),
    "cursor": ("#28334a", "#d9e5f8"),
    "here": ("#3a3420", "#fcefc0"),
    "alarm": ("#4a2029", "#fbd9dc"),
    "frame": ("#3a4356", "#c2c0b8"),
    "faint": ("#566078", "#a3a39e"),
    "dim": ("#8a94ab", "#696d76"),
    "text": ("#d9dee9", "#23272f"),
    "accent": ("#6cb6ff", "#0b62c4"),
    "active": ("#5fd3a0", "#0d7f52"),
    "focus": ("#ffd166", "#946200"),
    "waiting": ("#c49bff", "#7a3fd0"),
    "changed": ("#ffa46b", "#bf4a00"),
    "bad": ("#ff7085", "#c81e3c"),
    "shape": ("#5ccfe6", "#08768c"),
    "keyword": ("#c49bff", "#7a3fd0"),
    "type": ("#5ccfe6", "#08768c"),
    "number": ("#ffa46b", "#bf4a00"),
    "string": ("#a5d97a", "#3d7a16"),
}
_HEAT = (
    ("#3d4f8f", "#3f8fc0", "#5fd3a0", "#ffd166"),
    ("#c9e6dc", "#45b0b0", "#2670b8", "#3a2d8c"),
)


@cache
def _palette(theme: str) -> dict[str, str]:
    side = theme == LIGHT
    colours = {name: pair[side] for name, pair in _COLOURS.items()}
    stops = [Color.parse(stop) for stop in _HEAT[side]]
    for level in range(HEAT_LEVELS):
        place = level * (len(stops) - 1) / (HEAT_LEVELS - 1)
        below = min(int(place), len(stops) - 2)
        colours[f"heat{level}"] = stops[below].blend(stops[below + 1], place - below).hex
    return colours


@cache
def style_of(theme: str, ink: str) -> Style:
    colours = _palette(theme)
    words = {"on": colours["page"], "colour": colours["text"]}
    attributes = []
    for word in ink.split():
        if word in colours:
            words["colour"] = colours[word]
        elif word.startswith("on-"):
            words["on"] = colours[word[3:]]
        else:
            attributes.append(word)
    return Style.parse(" ".join([*attributes, words["colour"], "on", words["on"]]))
