"""How each thing that a wave can be doing looks, wherever waves are shown."""

from typing import NamedTuple

from lanestep.debugger.views.threads import Activity


class Mark(NamedTuple):
    glyph: str
    ink: str
    word: str


MARKS = {
    Activity.NEW: Mark("○", "dim", "new"),
    Activity.READY: Mark("■", "active", "ready"),
    Activity.BREAKPOINT: Mark("●", "bad", "break"),
    Activity.BARRIER: Mark("‖", "waiting", "barrier"),
    Activity.SPINNING: Mark("↻", "changed", "spinning"),
    Activity.HELD: Mark("⊘", "changed", "held"),
}
