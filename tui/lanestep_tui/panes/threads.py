"""The Threads pane."""

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING

from lanestep.debugger.hostcode.side import HostThread
from lanestep.debugger.launches import DispatchRow
from lanestep.debugger.views.threads import ThreadsView, WaveRow
from lanestep.wording import counted
from lanestep_tui.drawing.charts import lane_strip
from lanestep_tui.drawing.spans import Line, Span, first_fitting, spread, width_of
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane
from lanestep_tui.panes.wave_marks import MARKS
from lanestep_tui.panes.wave_tree import Kind, WaveTree, matching

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


class ThreadsPane(Pane):
    """Dispatches, clusters, workgroups and waves, with the work that is still queued or has finished. Each
    wave has its lanes, its line and its state."""

    title = "Threads"
    short = "Thr"
    hotkey = "3"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._waves: ThreadsView = self.session.views.threads()
        self._hosts: list[HostThread] = []
        self._toggled: set[Hashable] = set()
        self._filter = ""
        self._by_place = False
        self._thread = 0
        self._grow()

    def load(self) -> None:
        waves, hosts = self.session.views.threads(), self.session.views.host_threads()
        moved = waves is not self._waves or hosts != self._hosts
        if moved:
            self._waves, self._hosts = waves, hosts
            self._grow()
        if moved or self._thread != self.bench.status.thread:
            self._follow()

    def _grow(self) -> None:
        keep = matching(self._waves, self._filter, self.session.profile.unit_name)
        self._matches = int(keep.sum())
        self._tree = WaveTree(self._waves, len(self._hosts), keep, self._by_place, self._toggled)

    def _follow(self) -> None:
        status = self.bench.status
        self._thread = status.thread
        if status.device is None:
            self.go_to(next((row for row, host in enumerate(self._hosts) if host.number == status.thread), 0))
        elif (row := self._waves.find(status.device.wave)) is not None:
            found = self._tree.find(Kind.WAVE, row)
            self.go_to(self.cursor if found is None else found)

    def __len__(self) -> int:
        return len(self._tree)

    def row(self, index: int) -> Line:
        kind, subject = self._tree[index]
        if kind is Kind.HOST:
            host = self._hosts[subject]
            return [self._arrow(host.number), Span(f" host {host.number} "), Span(host.frame, "dim")]
        if kind is Kind.WAVE:
            return self._wave(self._waves.row(subject))
        if kind in (Kind.FINISHED, Kind.QUEUED):
            return self._absent(self._waves.dispatches[subject], kind)
        fold = "▾ " if self._tree.is_open(kind, subject) else "▸ "
        if kind is Kind.DISPATCH:
            dispatch = self._waves.dispatches[subject]
            if dispatch.done:
                return spread([Span(f"✓ {dispatch.name}", "dim")], [Span(" finished", "faint")], self.width)
            resident = Span(f" {counted(dispatch.waves.resident, 'wave')} resident", "active")
            return spread([Span(fold, "dim"), Span(dispatch.name, "bold")], [resident], self.width)
        wave = self._waves.row(subject)
        cluster, _, group = wave.position.rpartition("/")
        if kind is Kind.CLUSTER:
            return [Span(f" {fold}", "dim"), Span(f"cluster {cluster}", "keyword")]
        if kind is Kind.GROUP:
            unit = Span(f" {self.session.profile.unit_name} {wave.unit}", "faint")
            return [Span(" " * (1 + bool(cluster)) + fold, "dim"), Span(group, "accent"), unit]
        mark = MARKS[wave.activity]
        where = wave.place.brief if wave.place else "?"
        there = [
            Span(f" {counted(self._tree.sizes[subject], 'wave')} "),
            Span(f"{mark.glyph} {mark.word:8}", mark.ink),
        ]
        return spread([Span(f" {fold}", "dim"), Span(where, "accent")], there, self.width)

    def _absent(self, dispatch: DispatchRow, kind: Kind) -> Line:
        if kind is Kind.FINISHED:
            return [Span(f" ✓ {counted(dispatch.waves.finished, 'wave')} finished", "dim")]
        queued, limit = f"{dispatch.waves.queued:,}", Span(dispatch.limit, "changed")
        return first_fitting(
            self.width,
            [Span(f" … {queued} waves queued for ", "dim"), limit],
            [Span(f" … {queued} queued: ", "dim"), limit],
        )

    def _arrow(self, thread: int) -> Span:
        return Span("▶" if thread == self.bench.status.thread else " ", "focus")

    def _wave(self, wave: WaveRow) -> Line:
        mark, focus = MARKS[wave.activity], self.bench.status.device
        lane = focus.lane if focus and focus.wave == wave.id else None
        name = f"{wave.position if self._by_place else ''}/{wave.index}".ljust(12 if self._by_place else 3)
        left = [
            Span("  "),
            self._arrow(wave.thread),
            Span(f"{name} ", "dim" if lane is None else "focus bold"),
        ]
        right: Line = []
        if not self._by_place:
            right = [Span(f" :{wave.place.line if wave.place else '?':<4}"), Span(mark.glyph, mark.ink)]
            right += [Span(f" {mark.word:8}", mark.ink)] if self.width >= 39 else []
        room = self.width - width_of(left) - width_of(right)
        size, pick = self.session.profile.wave_size, partial(self._select, wave.thread)
        ink = "active" if mark.word in ("ready", "break") else mark.ink
        return left + lane_strip(wave.exec, wave.live, size, room, lane, ink, pick) + right

    def _select(self, thread: int, lane: int) -> None:
        self.bench.select(f"thread {thread}", f"lane {lane}")

    def summary(self) -> Line:
        return [Span(f"/{self._filter}: {self._matches:,}", "focus")] if self._filter else []

    def legend(self) -> Line:
        running = [row for row in self._waves.dispatches if not row.done]
        queued = sum(row.waves.queued for row in running)
        finished = sum(row.waves.finished for row in running)
        parts = [Span(f"{len(self._waves):,} resident", "dim")] if running else []
        parts += [
            Span(f", {waves:,} {word}", "dim")
            for waves, word in ((queued, "queued"), (finished, "done"))
            if waves
        ]
        return first_fitting(self.width - 5, parts, parts[:2])

    def when_empty(self) -> str:
        return "Threads are shown while the program is stopped."

    @key("enter", "select")
    def clicked(self) -> None:
        """Focus a wave or host thread; open or close a branch."""
        if not len(self):
            return
        kind, subject = self._tree[self.cursor]
        if kind in (Kind.HOST, Kind.WAVE):
            self.bench.select(
                f"thread {self._hosts[subject].number if kind is Kind.HOST else self._waves.thread[subject]}"
            )
        elif kind is Kind.QUEUED:
            self.bench.say(
                "Queued workgroups have no waves yet. g runs on to one; `catch workgroup` stops at the next."
            )
        elif kind is not Kind.FINISHED:
            self._toggled ^= {self._tree.key(kind, subject)}
            self._grow()

    @key("v", "by line", anytime=True)
    def toggle_grouping(self) -> None:
        """Group the waves by the line they stand on, or by workgroup."""
        self._by_place = not self._by_place
        self._grow()
        self.go_to(0)
        self._follow()

    @key("/", "filter", anytime=True)
    def filter(self) -> None:
        """Filter by state (`barrier`, `diverged`), line (`14`), unit (`cu3`), block (`(2,0)`) or kernel."""
        self.bench.ask("filter: ", self._narrow, self._filter).changed = self._narrow

    def _narrow(self, text: str) -> None:
        self._filter = text.strip()
        self._grow()
        self.go_to(0)
