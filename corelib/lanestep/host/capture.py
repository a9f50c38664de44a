"""Graphs, and the capture that records one from streams."""

from typing import TYPE_CHECKING

from lanestep.host.calls import ApiError

if TYPE_CHECKING:
    from lanestep.host.origins import Origin
    from lanestep.host.queues import Action, Stream

GLOBAL, THREAD_LOCAL, RELAXED = range(3)


class Node:
    def __init__(self, action: Action, origin: Origin, after: list[Node]) -> None:
        self.action, self.origin, self.after = action, origin, after
        self.handle = 0  # given when the program first asks for it


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []

    def add(self, action: Action, origin: Origin, after: list[Node]) -> Node:
        self.nodes.append(Node(action, origin, list(after)))
        return self.nodes[-1]

    def copy(self) -> dict[Node, Node]:
        """A copy of each node, with the same dependencies among the copies."""
        copies = {node: Node(node.action, node.origin, []) for node in self.nodes}
        for node, copy in copies.items():
            copy.after = [copies[earlier] for earlier in node.after]
        return copies


class Capture:
    """A graph that is being recorded from `streams`, of which the first began it."""

    def __init__(self, stream: Stream, mode: int, thread: int) -> None:
        self.graph, self.streams = Graph(), [stream]
        self.mode, self.thread = mode, thread
        self.valid = True

    def add(self, action: Action, origin: Origin, after: list[Node]) -> Node:
        self.check_valid()
        return self.graph.add(action, origin, after)

    def check_valid(self) -> None:
        if not self.valid:
            raise ApiError("StreamCaptureInvalidated", "An earlier error has spoilt the capture.")

    def forbids(self, thread: int) -> bool:
        """Whether its mode bars that thread from calls that cannot be recorded, such as an allocation."""
        return self.mode == GLOBAL or (self.mode == THREAD_LOCAL and thread == self.thread)

    def refuse(self, error: str = "StreamCaptureUnsupported") -> ApiError:
        """Spoils the capture, and gives the error for the call that did."""
        self.valid = False
        return ApiError(error, "It cannot be used while a stream is being captured into a graph.")

    def joined(self) -> bool:
        """Whether the first stream has waited for all that the others were given."""
        reached, next_nodes = set[Node](), list(self.streams[0].captured_last)
        while next_nodes:
            if (node := next_nodes.pop()) not in reached:
                reached.add(node)
                next_nodes += node.after
        return len(reached) == len(self.graph.nodes)
