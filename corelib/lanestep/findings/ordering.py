"""Which stream operations the program has ordered, whatever order they happened to run in."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

HOST = 0  # the timeline of the host's own accesses; streams are numbered from 1


@dataclass(frozen=True, eq=False)
class Operation:
    """A launch, copy, memset or marker in a stream, or a run of accesses by the host."""

    title: str  # "cudaMemcpyAsync", a kernel's name
    origin: object  # the host's call site
    timeline: int
    tick: int
    follows: dict[int, int]  # per timeline, the last tick that ends before this starts


class Ordering:
    """Vector clocks over streams. The host's threads count as one, which can only hide a race."""

    def __init__(self) -> None:
        self._timelines: dict[Hashable, int] = {}
        self._last: dict[int, Operation] = {}
        self._host: dict[int, int] = {HOST: 0}
        self._pending: dict[int, int] = {}

    @property
    def settled(self) -> bool:
        """Whether the host has waited for all that it submitted, so that no access of its can race."""
        return not self._pending

    def submit(
        self,
        stream: Hashable,
        title: str,
        origin: object = None,
        after: Iterable[Operation] = (),
    ) -> Operation:
        """Call when the host enqueues work. It follows its stream's earlier work, and `after`."""
        timeline = self._timelines.setdefault(stream, len(self._timelines) + 1)
        previous = self._last.get(timeline)
        follows = dict(self._host)
        for operation in (*after, previous) if previous else after:
            _join(follows, operation)
        operation = Operation(
            title, origin, timeline, previous.tick + 1 if previous else 1, follows
        )
        self._last[timeline] = operation
        self._pending[timeline] = operation.tick
        return operation

    def waited(self, *operations: Operation) -> None:
        """Call when the host learns that these, and so all that they follow, have finished."""
        for operation in operations:
            _join(self._host, operation)
        self._pending = {
            line: tick
            for line, tick in self._pending.items()
            if self._host.get(line, 0) < tick
        }

    def waited_for_all(self) -> None:
        self.waited(*(self._last[timeline] for timeline in self._pending))

    def on_host(self, title: str, origin: object = None) -> Operation:
        """An access that the host makes now, by itself."""
        follows = dict(self._host)
        self._host[HOST] += 1
        return Operation(title, origin, HOST, self._host[HOST], follows)


def _join(clock: dict[int, int], operation: Operation) -> None:
    for timeline, tick in (
        *operation.follows.items(),
        (operation.timeline, operation.tick),
    ):
        if clock.get(timeline, 0) < tick:
            clock[timeline] = tick
