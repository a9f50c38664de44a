"""The rows of the Threads pane, as arrays: a full device has too many waves for an object each."""

import re
from collections.abc import Hashable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from lanestep.debugger.views.threads import Column, ThreadsView
from lanestep_tui.panes.wave_marks import MARKS

FINISHED_SHOWN = 2


class Kind(IntEnum):
    """What a row shows. Its subject is a host thread, a dispatch, or (from CLUSTER on) a wave's row."""

    HOST = 0
    DISPATCH = 1
    FINISHED = 2
    QUEUED = 3
    CLUSTER = 4
    GROUP = 5
    PLACE = 6
    WAVE = 7


def matching(waves: ThreadsView, text: str, unit_name: str) -> NDArray[np.bool_]:
    """The waves that meet every word: a state, "diverged", a line, a unit, "(x,y,z)" or a kernel."""
    keep = np.ones(len(waves), bool)
    for word in re.sub(r"\s*,\s*", ",", text.lower()).split():
        if found := re.fullmatch(r":?([0-9]{1,9})", word):
            keep &= np.array([place is not None and place.line == int(found[1]) for place in waves.places])[
                waves.place
            ]
        elif found := re.fullmatch(re.escape(unit_name.lower()) + "([0-9]{1,9})", word):
            keep &= waves.unit == int(found[1])
        elif word.startswith("("):
            keep &= _in_block(waves, [int(number) for number in re.findall("[0-9]{1,10}", word)])
        else:
            states = [activity for activity, mark in MARKS.items() if mark.word.startswith(word)]
            kernels = [row.id for row in waves.dispatches if word in row.name.lower()]
            diverged = waves.diverged & "diverged".startswith(word)
            keep &= np.isin(waves.activity, states) | np.isin(waves.dispatch, kernels) | diverged
    return keep


def _in_block(waves: ThreadsView, start: list[int]) -> NDArray[np.bool_]:
    keep = np.ones(len(waves), bool)
    for dispatch in waves.dispatches:
        if not dispatch.done:
            mine = waves.dispatch == dispatch.id
            axes = np.unravel_index(waves.group[mine], dispatch.grid[::-1])[::-1]
            for axis, wanted in zip(axes, start, strict=False):
                keep[mine] &= axis == wanted
    return keep


class WaveTree:
    """`toggled` holds the keys of the branches that the user has closed, or, for places, opened."""

    def __init__(
        self, waves: ThreadsView, hosts: int, keep: NDArray[np.bool_], by_place: bool, toggled: set[Hashable]
    ) -> None:
        self.waves = waves
        self._toggled = toggled
        #: For each PLACE row's subject, how many waves stand there.
        self.sizes: dict[int, int] = {}
        self._parts: list[tuple[Column, Column]] = []
        self._add(Kind.HOST, np.arange(hosts))
        finished = [number for number, row in enumerate(waves.dispatches) if row.done]
        self._add(Kind.DISPATCH, np.array(finished[-FINISHED_SHOWN:], np.int64))
        for number, dispatch in enumerate(waves.dispatches):
            if dispatch.done:
                continue
            self._add(Kind.DISPATCH, np.array([number]))
            if not self.is_open(Kind.DISPATCH, number):
                continue
            self._add(Kind.FINISHED, np.full(min(dispatch.waves.finished, 1), number))
            self._add(Kind.QUEUED, np.full(min(dispatch.queued, 1), number))
            rows = np.flatnonzero(keep & (waves.dispatch == dispatch.id))
            if by_place:
                self._add_places(rows)
            else:
                self._add_groups(rows, dispatch.id)
        self.kinds = np.concatenate([kinds for kinds, _ in self._parts])
        self.subjects = np.concatenate([subjects for _, subjects in self._parts])

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, index: int) -> tuple[Kind, int]:
        return Kind(self.kinds[index]), int(self.subjects[index])

    def key(self, kind: Kind, subject: int) -> tuple[Hashable, ...]:
        """What stays the same about a branch from stop to stop."""
        waves = self.waves
        if kind is Kind.DISPATCH:
            return kind, waves.dispatches[subject].id
        if kind is Kind.PLACE:
            return kind, waves.places[waves.place[subject]], int(waves.activity[subject])
        column = waves.cluster if kind is Kind.CLUSTER else waves.group
        return kind, int(waves.dispatch[subject]), int(column[subject])

    def is_open(self, kind: Kind, subject: int) -> bool:
        return (self.key(kind, subject) in self._toggled) == (kind is Kind.PLACE)

    def find(self, kind: Kind, subject: int) -> int | None:
        found = np.flatnonzero((self.kinds == kind) & (self.subjects == subject))
        return int(found[0]) if len(found) else None

    def _add(self, kind: Kind, subjects: Column) -> None:
        self._parts.append((np.full(len(subjects), kind), subjects))

    def _closed(self, kind: Kind, dispatch: int) -> list[int]:
        return [key[2] for key in self._toggled if isinstance(key, tuple) and key[:2] == (kind, dispatch)]

    def _add_groups(self, rows: Column, dispatch: int) -> None:
        cluster, group = self.waves.cluster[rows], self.waves.group[rows]
        in_open_cluster = ~np.isin(cluster, self._closed(Kind.CLUSTER, dispatch))
        shown = np.column_stack(
            [
                np.diff(cluster, prepend=-1) != 0,
                (np.diff(group, prepend=-1) != 0) & in_open_cluster,
                ~np.isin(group, self._closed(Kind.GROUP, dispatch)) & in_open_cluster,
            ]
        )
        wave, level = np.nonzero(shown)
        self._parts.append((np.array([Kind.CLUSTER, Kind.GROUP, Kind.WAVE])[level], rows[wave]))

    def _add_places(self, rows: Column) -> None:
        spots = self.waves.place[rows] * len(MARKS) + self.waves.activity[rows]
        for spot in np.unique(spots):
            there = rows[spots == spot]
            self.sizes[int(there[0])] = len(there)
            self._add(Kind.PLACE, there[:1])
            if self.is_open(Kind.PLACE, int(there[0])):
                self._add(Kind.WAVE, there)
