"""Which stream operations the program has ordered, whatever order they happened to run in."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

HOST = 0  # the timeline of the host's own accesses; streams are numbered from 1


@dataclass(frozen=True, eq=False)
class Operation:
    """A launch, copy, memset or marker in a stream, or a run of accesses by the host."""

    title: str  # "cudaMemcpyAsync", a kernel's name
    origin: object  # the host's call site
    era: int
    timeline: int
    tick: int
    follows: dict[int, int]  # per timeline, the last tick that ends before this starts


class Ordering:
    """Vector clocks over streams. The host's threads count as one, which can only hide a race.

    An era ends whenever the host has waited for everything, and the clocks then start afresh.
    """

    def __init__(self) -> None:
        self.era = 0
        self._start_era()

    def _start_era(self) -> None:
        self.era += 1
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
            self._join(follows, operation)
        operation = Operation(
            title, origin, self.era, timeline, previous.tick + 1 if previous else 1, follows
        )
        self._last[timeline] = operation
        self._pending[timeline] = operation.tick
        return operation

    def waited(self, *operations: Operation) -> None:
        """Call when the host learns that these, and so all that they follow, have finished."""
        for operation in operations:
            self._join(self._host, operation)
        self._pending = {line: tick for line, tick in self._pending.items() if self._host.get(line, 0) < tick}
        if not self._pending:
            self._start_era()

    def waited_for_all(self) -> None:
        self.waited(*(self._last[timeline] for timeline in self._pending))

    def on_host(self, title: str, origin: object = None) -> Operation:
        """An access that the host makes now, by itself."""
        follows = dict(self._host)
        self._host[HOST] += 1
        return Operation(title, origin, self.era, HOST, self._host[HOST], follows)

    def last_behind(self, operation: Operation) -> Operation | None:
        """The latest work that was submitted to follow an operation, and so cannot start until that ends."""
        behind = (
            last for last in self._last.values() if last.follows.get(operation.timeline, 0) >= operation.tick
        )
        return next(behind, None) if operation.era == self.era else None

    def _join(self, clock: dict[int, int], operation: Operation) -> None:
        if operation.era == self.era:
            for timeline, tick in (*operation.follows.items(), (operation.timeline, operation.tick)):
                clock[timeline] = max(clock.get(timeline, 0), tick)
