"""`lanes`: a value across the wave, and a search of every resident lane."""

from itertools import groupby
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import integer
from lanestep.debugger.commands.data import complete_expression, required, take_letter
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.commands.tables import table
from lanestep.debugger.expressions.search import Search
from lanestep.debugger.extensions import Extension
from lanestep.debugger.ids import lane_target_id
from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.formats import format_bare, format_brief
from lanestep.debugger.values.levels import bar, sparks
from lanestep.debugger.values.scalars import scalar_of
from lanestep.debugger.values.shape import Kind
from lanestep.debugger.values.tree import shape_of_value
from lanestep.debugger.values.value import Value
from lanestep.machine.masks import has_lane, lanes_of, lowest_lane, ranges_text
from lanestep.wording import counted_plainly

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

MOST_WAVES_LISTED = 20
_GRID_WIDTH = 72
_SPARK_WIDTH = 32


def _lane_texts(value: Value, letter: str) -> tuple[dict[int, str], dict[int, str]]:
    """Each lane's text, and the reasons why some have none."""
    texts, problems = {}, {}
    is_number = scalar_of(value.type) is not None
    for lane in lanes_of(value.lanes):
        try:
            texts[lane] = (
                format_brief(value, lane) if is_number and not letter else format_bare(value, letter, lane)
            )
        except ExpressionError as error:
            problems[lane] = str(error)
    if not texts:
        raise ExpressionError(problems[value.at.lane])
    return texts, problems


def _heading(expression: str, value: Value) -> str:
    numbers = value.masked() if scalar_of(value.type) else None
    shape = None if numbers is None else shape_of_value(value, numbers)
    if numbers is None or shape is None:
        return f"{expression}:"
    cells = sparks(numbers, len(numbers) // _SPARK_WIDTH, shape.outliers) if shape.kind is Kind.VARIED else []
    bars = "".join(bar(cell.level) if cell else " " for cell in cells)
    return f"{expression}: {shape.summary}  {bars}".rstrip()


def _grid(texts: dict[int, str], used: int, active: int) -> list[str]:
    cells = [
        "- " if lane not in texts else f"{texts[lane]} " if has_lane(active, lane) else f"({texts[lane]})"
        for lane in range(used.bit_length())
    ]
    width = max(map(len, cells)) + 1
    per_row = next(count for count in (16, 8, 4, 2, 1) if count * width <= _GRID_WIDTH or count == 1)
    rows = [
        f"{first:>4}:" + "".join(cell.rjust(width) for cell in cells[first : first + per_row]).rstrip()
        for first in range(0, len(cells), per_row)
    ]
    legend = ["(inactive)"] * any(not has_lane(active, lane) for lane in texts)
    legend += ["- no value"] * (len(texts) < len(cells))
    return rows + [f"      {', '.join(legend)}"] * bool(legend)


def _runs(texts: dict[int, str]) -> list[str]:
    """A line for each run of lanes that agree."""
    groups = [(ranges_text(lanes), text) for text, lanes in groupby(texts, texts.get)]
    width = max(len(lanes) for lanes, _ in groups)
    return [f"  {lanes:>{width}}: {text}" for lanes, text in groups]


@command("lanes", group="Data", usage="[/FMT] EXPR", complete=complete_expression)
def lanes(session: Session, text: str) -> None:
    """Show an expression in every lane of the focused wave, under its shape: uniform, a ramp, outliers, NaNs.

    An inactive lane's value is in parentheses. A lane that has ended, or is outside the variable's
    block, has none.
    """
    letter, expression = take_letter(text)
    wave = session.focus.require_wave()
    value = session.evaluator.evaluate(required(expression)).referent
    texts, problems = _lane_texts(value, letter)
    if len(set(texts.values())) == 1 and not problems:
        where = "all lanes" if len(texts) == wave.used.bit_count() else f"lanes [{ranges_text(texts)}]"
        session.console.say(f"{expression} = {texts[min(texts)]} in {where}")
        return
    is_number = scalar_of(value.type) is not None
    lines = [
        _heading(expression, value),
        *(_grid(texts, wave.used, wave.exec) if is_number else _runs(texts)),
    ]
    if problems:
        others = f" (and {counted_plainly(len(problems) - 1, 'more lane')})" if len(problems) > 1 else ""
        lines.append(f"Lane {min(problems)}: {problems[min(problems)]}{others}")
    session.console.say("\n".join(lines))


class Hits(Extension):
    """The lanes that the last search found, as (wave id, mask), and the last of them that was visited."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.waves: list[tuple[int, int]] = []
        self.visited = 0

    def started(self) -> None:
        self.waves, self.visited = [], 0

    def lane(self, number: int) -> tuple[int, int]:
        """The wave and lane of a hit. Hits count lanes, from 1."""
        before = 0
        for wave_id, mask in self.waves:
            if 0 < number - before <= mask.bit_count():
                return wave_id, lanes_of(mask)[number - before - 1]
            before += mask.bit_count()
        raise CommandError(f"There is no hit {number}: the last search had {before}.")


@command("lanes where", group="Data", usage="COND", complete=complete_expression)
def lanes_where(session: Session, text: str) -> None:
    """List every resident lane where a condition holds, as in "lanes where isnan(sum)".

    Each lane is asked where it stands, in its innermost frame that has the variables.
    "lanes goto" visits them.
    """
    session.require_live()
    matches = Search(session.evaluator, required(text)).run()
    hits = session.extension(Hits)
    hits.waves, hits.visited = sorted(matches.lanes.items()), 0
    total = sum(mask.bit_count() for _, mask in hits.waves)
    summary = f"{total} of {counted_plainly(matches.searched, 'lane')} match"
    summary += f", in {counted_plainly(len(hits.waves), 'wave')}." if total else "."
    if matches.skipped:
        summary += f" Not in scope for {matches.skipped} more."
    session.console.say(f"{_hit_table(session, hits.waves)}\n{summary}" if total else summary)
    if total:
        session.console.say('"lanes goto" visits the next hit, "lanes goto N" the Nth.')


def _hit_table(session: Session, waves: list[tuple[int, int]]) -> str:
    rows, number = [], 1
    for wave_id, mask in waves[:MOST_WAVES_LISTED]:
        wave, lane = session.machine.wave(wave_id), lowest_lane(mask)
        assert wave
        place = session.code_of(wave).places[wave.lane_pcs()[lane]]
        thread = session.threads.number(wave_id)
        rows.append(
            (False, (number, thread, lane_target_id(wave, lane), place or "", ranges_text(lanes_of(mask))))
        )
        number += mask.bit_count()
    listing = table(("Hit", "Thread", "First Lane", "Location", "Lanes"), rows)
    more = len(waves) - MOST_WAVES_LISTED
    return f"{listing}\n  ... and {counted_plainly(more, 'more wave')}" if more > 0 else listing


@command("lanes goto", group="Data", usage="[N]", repeats=True)
def lanes_goto(session: Session, text: str) -> None:
    """Focus the Nth lane that "lanes where" found, or the next one."""
    hits = session.extension(Hits)
    if not hits.waves:
        raise CommandError('There are no hits. Search with "lanes where COND".')
    number = integer(session, text) if text else hits.visited + 1
    wave_id, lane = hits.lane(number)
    hits.visited = number
    if (wave := session.find_wave(wave_id)) is None:
        raise CommandError(f"The wave of hit {number} has finished.")
    session.focus.select(wave, lane)
    session.execute(f"lane {lane}")
