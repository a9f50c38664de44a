"""The parts that need no session."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.geometry import Region

from lanestep.debugger.console import Channel
from lanestep_tui.actions import Actions
from lanestep_tui.drawing.charts import lane_strip, sparkline, stacked_bar
from lanestep_tui.drawing.spans import Span, between, fit, wrapped
from lanestep_tui.drawing.syntax import Highlighted
from lanestep_tui.keys import all_keys_of, keys_of
from lanestep_tui.layout import arrange
from lanestep_tui.panes.catalog import PANES
from lanestep_tui.transcript import KEPT_LINES, LONGEST_LINE, Transcript

NAMES = sorted(kind.title.lower() for kind in PANES)
texts = st.text("ab [/]\x1b\x07\t\n\x9b\u202eé漢字🙂", max_size=30)


def plain(line):
    return "".join(span.text for span in line)


@given(st.integers(40, 400), st.integers(12, 120), st.sampled_from(NAMES), st.booleans())
def test_slots_tile_the_screen_and_show_the_focused_pane(width, height, focused, zoomed):
    slots = arrange(Region(0, 2, width, height), focused, zoomed)
    covered = np.zeros((height + 2, width), int)
    for x, y, across, down in (slot.region for slot in slots):
        covered[y : y + down, x : x + across] += 1
    assert (covered[2:] == 1).all()
    assert sorted(name for slot in slots for name in slot.panes) == NAMES
    assert next(slot for slot in slots if focused in slot.panes).region.height >= 3


@given(st.lists(texts, max_size=4), st.integers(0, 60), st.integers(0, 60))
def test_any_text_fits_exactly_and_holds_no_controls(pieces, width, cut):
    line = fit([Span(piece) for piece in pieces], width)
    assert cell_len(plain(line)) == width
    assert plain(line).isprintable()
    assert cell_len(plain(between(line, 0, cut) + between(line, cut))) == width


@given(st.text("ab 漢", max_size=80), st.integers(2, 20))
def test_wrapping_loses_nothing(text, width):
    pieces = list(wrapped(text, width))
    assert "".join(pieces) == text
    assert max(map(cell_len, pieces)) <= width


@given(st.lists(st.integers(0, 2**31), min_size=3, max_size=3).filter(any), st.integers(3, 80))
def test_a_bar_shows_every_amount_that_is_not_zero(amounts, width):
    bar = plain(
        stacked_bar([(amount, (glyph, "")) for amount, glyph in zip(amounts, "abc", strict=True)], width)
    )
    assert len(bar) == width
    assert [glyph in bar for glyph in "abc"] == [amount > 0 for amount in amounts]


def test_a_lane_strip_tells_states_apart_without_colour():
    assert plain(lane_strip(0b00000111, 0b00111111, 8, 8, focus=4)) == "■■■□◇□··"
    assert plain(lane_strip(0b00000111, 0b00111111, 8, 4)) == "■◧□·"


def test_a_folded_sparkline_keeps_the_one_lane_that_stands_out():
    values = np.ones(64, np.float32)
    values[[9, 50]] = 1e38, np.nan
    assert plain(sparkline(np.ma.masked_array(values), 8)) == "▁▇▁▁▁▁!▁"


@given(st.lists(st.text('a1 /*"\\#{}()\t', max_size=12), min_size=1, max_size=80))
def test_highlighting_keeps_the_text(lines):
    highlighted = Highlighted(lines)
    assert [plain(highlighted[index]) for index in range(len(lines))] == [
        line.expandtabs(4) for line in lines
    ]


def test_a_comment_stays_one_however_long_it_is():
    highlighted = Highlighted(["/*", *["int x;"] * 200, "*/", "int x;"])
    assert highlighted[150] == [Span("int x;", "dim italic")]
    assert highlighted[202][0].ink == "type"


def test_the_transcript_joins_pieces_and_stays_bounded():
    transcript = Transcript()
    for piece in ("a", "b\r", "\nc"):
        transcript.write(Channel.STDOUT, piece)
    assert [entry.text for entry in transcript.entries()[1]] == ["ab", "c"]
    transcript.write(Channel.STDOUT, "\n" + "line\n" * 2 * KEPT_LINES + "x" * 3 * LONGEST_LINE)
    dropped, entries = transcript.entries()
    assert (len(entries), dropped) == (KEPT_LINES, KEPT_LINES + 5)
    assert len(entries[-1].text) == LONGEST_LINE


def test_no_key_has_two_meanings_and_stepping_works_in_every_pane():
    shared = [name for key in all_keys_of(Actions) for name in key.names]
    assert len(shared) == len(set(shared))
    for kind in PANES:
        own = [name for key in keys_of(kind) for name in key.names]
        assert len(own) == len(set(own))
        assert set(own) & set(shared) <= {"left", "right", "/", "escape"}
