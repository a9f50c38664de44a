"""The Dispatches pane."""

from itertools import groupby
from typing import TYPE_CHECKING

from lanestep.debugger.launches import DispatchRow
from lanestep.machine.coordinates import Triple
from lanestep.wording import plural
from lanestep_tui.drawing.charts import stacked_bar
from lanestep_tui.drawing.spans import Line, Span, cell, first_fitting
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

FINISHED, RESIDENT, QUEUED = ("█", "heat1"), ("▓", "active"), ("░", "faint")


class DispatchesPane(Pane):
    """Every launch, by stream, newest first. One bar shows its finished, resident and queued workgroups."""

    title = "Dispatches"
    short = "Disp"
    hotkey = "5"
    moving = True

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._rows: list[tuple[str, DispatchRow]] = []
        self._name_width = 0

    def load(self) -> None:
        self._take(self.session.views.dispatches())

    def refresh(self) -> None:
        super().refresh()
        if progress := self.bench.progress:
            self._take(progress.dispatches)

    def _take(self, dispatches: list[DispatchRow]) -> None:
        self._rows = []
        ordered = sorted(dispatches, key=lambda row: (row.queue, -row.id))
        streams = [list(rows) for _, rows in groupby(ordered, key=lambda row: row.queue)]
        for rows in sorted(streams, key=lambda rows: rows[0].done):
            self._rows.append(("stream", rows[0]))
            for row in rows:
                parts = ["bar"] if row.done else ["bar", "shape", "counts"] + ["limit"] * bool(row.limit)
                self._rows += [(part, row) for part in parts]
        self._name_width = max((len(f"{row.id} {row.name}") for row in dispatches), default=0)

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, index: int) -> Line:
        part, row = self._rows[index]
        if part == "stream":
            return [Span(f"stream {row.queue}", "dim")]
        if part == "shape":
            groups = f"{_size(row.grid)} {plural(row.total, 'workgroup')}"
            if row.cluster:
                return [Span(f"   {groups}, clusters of {_size(row.cluster)}", "dim")]
            return [Span(f"   {groups} of {_size(row.block)} threads", "dim")]
        if part == "limit":
            return first_fitting(
                self.width,
                *(
                    [Span(lead, "dim"), Span(row.limit, "changed")]
                    for lead in ("   the rest wait for ", "   limit: ")
                ),
            )
        if part == "counts":
            return self._counts(row)
        name_width = min(self._name_width, self.width * 2 // 5)
        parts = [(row.finished, FINISHED), (row.resident, RESIDENT), (row.queued, QUEUED)]
        return [
            Span(" "),
            *cell(f"{row.id} {row.name}", name_width, "dim" if row.done else "bold"),
            *stacked_bar(parts, self.width - name_width - 7),
            Span(" done", "dim") if row.done else Span(f"{100 * row.finished // row.total:>4}%"),
        ]

    def _counts(self, row: DispatchRow) -> Line:
        def worded(*words: str) -> Line:
            parts = zip(
                (row.finished, row.resident, row.queued), (FINISHED, RESIDENT, QUEUED), words, strict=True
            )
            return [
                Span("  "),
                *(
                    span
                    for n, glyph, word in parts
                    for span in (Span(" "), Span(*glyph), Span(f" {n:,}{word}"))
                ),
            ]

        return first_fitting(self.width, worded(" done", " resident", " queued"), worded("", "", ""))

    def legend(self) -> Line:
        keys = ((FINISHED, " done "), (RESIDENT, " resident "), (QUEUED, " queued"))
        return (
            [span for glyph, word in keys for span in (Span(*glyph), Span(word, "dim"))] if self._rows else []
        )

    def when_empty(self) -> str:
        return "No kernel has been launched."

    @key("enter", "first wave")
    def clicked(self) -> None:
        """Focus the first resident wave of this dispatch."""
        if self._rows:
            waves = self.session.views.threads()
            self.bench.select_first(waves.thread[waves.dispatch == self._rows[self.cursor][1].id])


def _size(extents: Triple) -> str:
    return "×".join(map(str, extents)).removesuffix("×1").removesuffix("×1")
