"""Graphs: capturing them from streams, building them node by node, and launching them."""

lazy from graphlib import CycleError, TopologicalSorter

from lanestep.host.api.copies import plan_copy, plan_copy_3d, plan_fill
from lanestep.host.api.launches import Shape, plan_launch
from lanestep.host.api.streams import Callback
from lanestep.host.calls import ApiError, Call, Waits, answers, needed
from lanestep.host.capture import RELAXED, Capture, Graph, Node
from lanestep.host.queues import MARKER, Action, Stream, Work
from lanestep.host.transfers import Copy, Extent, Side

_NOT_CAPTURING, _CAPTURING, _SPOILT = range(3)
_UPDATED, _TOPOLOGY_CHANGED = 0, 2


class Executable:
    """A graph as it was when instantiated, each node after those that it depends on."""

    def __init__(self, graph: Graph) -> None:
        self.copies = graph.copy()
        try:
            self.nodes = list(
                TopologicalSorter({node: node.after for node in self.copies.values()}).static_order()
            )
        except CycleError:
            raise ApiError("InvalidValue", "The graph's dependencies form a cycle.") from None
        self.branches: list[Stream] = []
        self.last_run: list[Work] = []

    def topology(self) -> list[tuple[type[Action], list[int]]]:
        numbers = {node: number for number, node in enumerate(self.copies.values())}
        return [(type(node.action), sorted(numbers[each] for each in node.after)) for node in numbers]


@answers("StreamBeginCapture")
def begin_capture(call: Call, handle: int, mode: int) -> None:
    queues = call.runtime.queues
    stream = queues.stream(call, handle)
    if stream is queues.legacy:
        raise ApiError("StreamCaptureUnsupported", "The default stream cannot be captured: create a stream.")
    if stream.capture:
        raise ApiError("IllegalState", "The stream is being captured already.")
    stream.capture = Capture(stream, mode, call.channel.thread)
    queues.captures.append(stream.capture)


@answers("StreamEndCapture")
def end_capture(call: Call, handle: int, out: int) -> None:
    queues = call.runtime.queues
    stream = queues.stream(call, handle)
    if not (capture := stream.capture):
        raise ApiError("IllegalState", "The stream is not being captured.")
    if stream is not capture.streams[0]:
        raise ApiError("StreamCaptureUnmatched", "The capture began in another stream.")
    if capture.mode != RELAXED and capture.thread != call.channel.thread:
        raise ApiError("StreamCaptureWrongThread", "The capture began in another thread.")
    joined = capture.joined()
    queues.captures.remove(capture)
    for member in capture.streams:
        member.capture, member.captured_last = None, []
    call.put(out, "Q", 0)
    capture.check_valid()
    if not joined:
        raise ApiError("StreamCaptureUnjoined", "This stream must first wait for the others' captured work.")
    call.put(out, "Q", call.runtime.handles.add(capture.graph))


@answers("StreamIsCapturing")
def is_capturing(call: Call, handle: int, out: int) -> None:
    capture = call.runtime.queues.stream(call, handle).capture
    call.put(out, "i", _NOT_CAPTURING if not capture else _CAPTURING if capture.valid else _SPOILT)


@answers("GraphCreate")
def create(call: Call, out: int) -> None:
    call.put(out, "Q", call.runtime.handles.add(Graph()))


@answers("GraphClone")
def clone(call: Call, out: int, handle: int) -> None:
    copy = Graph()
    copy.nodes += call.runtime.handles.get(handle, Graph).copy().values()
    call.put(out, "Q", call.runtime.handles.add(copy))


@answers("GraphDestroy")
def destroy(call: Call, handle: int) -> None:
    call.runtime.handles.remove(handle, Graph)


def _handle_of(call: Call, node: Node) -> int:
    node.handle = node.handle or call.runtime.handles.add(node)
    return node.handle


def _put_nodes(call: Call, nodes: list[Node], out: int, count: int) -> None:
    if out:
        (room,) = call.get(count, "Q")
        nodes = nodes[:room]
        call.put(out, f"{len(nodes)}Q{8 * (room - len(nodes))}x", *(_handle_of(call, node) for node in nodes))
    call.put(count, "Q", len(nodes))


@answers("GraphGetNodes")
def get_nodes(call: Call, handle: int, out: int, count: int) -> None:
    _put_nodes(call, call.runtime.handles.get(handle, Graph).nodes, out, count)


@answers("GraphGetRootNodes")
def get_roots(call: Call, handle: int, out: int, count: int) -> None:
    nodes = call.runtime.handles.get(handle, Graph).nodes
    _put_nodes(call, [node for node in nodes if not node.after], out, count)


@answers("GraphNodeGetDependencies")
def get_dependencies(call: Call, node: int, out: int, count: int) -> None:
    _put_nodes(call, call.runtime.handles.get(node, Node).after, out, count)


def _nodes(call: Call, graph: Graph, array: int, count: int) -> list[Node]:
    nodes = [
        call.runtime.handles.get(handle, Node) for handle in (call.get(array, f"{count}Q") if count else ())
    ]
    if any(node not in graph.nodes for node in nodes):
        raise ApiError("InvalidValue", "One of the nodes belongs to another graph.")
    return nodes


def _kernel_node(call: Call, parameters: int) -> Action:
    shadow, gx, gy, gz, bx, by, bz, shared, pointers, extra = call.get(parameters, "Q7I2Q")
    return plan_launch(call, shadow, Shape((gx, gy, gz), (bx, by, bz), shared), pointers, extra)


def _fill_node(call: Call, parameters: int) -> Action:
    target, pitch, value, each, count, rows = call.get(parameters, "2Q2I2Q")
    if each not in (1, 2, 4):
        raise ApiError("InvalidValue", f"An element has 1, 2 or 4 bytes, not {each}.")
    return plan_fill(call, Side(target, pitch), value, each, Extent(count * each, rows))


def _host_node(call: Call, parameters: int) -> Action:
    return Callback(call, *call.get(parameters, "2Q"))


_PLANS = {"Kernel": _kernel_node, "Memcpy": plan_copy_3d, "Memset": _fill_node, "Host": _host_node}


def _prepare(call: Call, action: Action) -> None:
    if isinstance(action, Copy) and action.needs_host:
        call.runtime.helper.start(call)


def _add(call: Call, out: int, handle: int, after: int, count: int, action: Action) -> None:
    graph = call.runtime.handles.get(handle, Graph)
    _prepare(call, action)
    needed(out)
    call.put(out, "Q", _handle_of(call, graph.add(action, call.origin, _nodes(call, graph, after, count))))


@answers(*(f"GraphAdd{kind}Node" for kind in ("Empty", *_PLANS)))
def add_node(call: Call, out: int, handle: int, after: int, count: int, parameters: int) -> None:
    plan = _PLANS.get(call.origin.call.partition("GraphAdd")[2].removesuffix("Node"))
    _add(call, out, handle, after, count, plan(call, parameters) if plan else MARKER)


@answers("GraphAddMemcpyNode1D")
def add_copy_node(call: Call, *words: int) -> None:
    out, handle, after, count, to, of, size, direction = words[:8]
    _add(call, out, handle, after, count, plan_copy(call, Side(to), Side(of), Extent(size), direction))


@answers("GraphAddDependencies")
def add_dependencies(call: Call, handle: int, earlier: int, later: int, count: int) -> None:
    graph = call.runtime.handles.get(handle, Graph)
    for first, then in zip(
        _nodes(call, graph, earlier, count), _nodes(call, graph, later, count), strict=True
    ):
        then.after.append(first)


def _replan(call: Call, node: Node, parameters: int) -> None:
    plan = next(plan for kind, plan in _PLANS.items() if kind in call.origin.call)
    action = plan(call, parameters)
    if MARKER not in (action, node.action) and type(action) is not type(node.action):
        raise ApiError("InvalidValue", "The node is of another kind.")
    _prepare(call, action)
    node.action = action


@answers(*(f"Graph{kind}NodeSetParams" for kind in _PLANS))
def set_node(call: Call, node: int, parameters: int) -> None:
    _replan(call, call.runtime.handles.get(node, Node), parameters)


@answers("GraphInstantiate", "GraphInstantiateWithFlags")
def instantiate(call: Call, out: int, graph: int) -> None:
    handles = call.runtime.handles
    call.put(out, "Q", handles.add(Executable(handles.get(graph, Graph))))


@answers(*(f"GraphExec{kind}NodeSetParams" for kind in _PLANS))
def set_instantiated_node(call: Call, executable: int, node: int, parameters: int) -> None:
    handles = call.runtime.handles
    if not (copy := handles.get(executable, Executable).copies.get(handles.get(node, Node))):
        raise ApiError("InvalidValue", "The node was not in the graph when that was instantiated.")
    _replan(call, copy, parameters)


@answers("GraphExecUpdate")
def update(call: Call, executable: int, graph: int, result: int) -> None:
    handles = call.runtime.handles
    old, new = handles.get(executable, Executable), Executable(handles.get(graph, Graph))
    same = old.topology() == new.topology()
    call.put(result, "i", _UPDATED if same else _TOPOLOGY_CHANGED)
    if not same:
        raise ApiError("GraphExecUpdateFailure")  # programs try an update first, and expect this
    for node, updated in zip(old.copies.values(), new.copies.values(), strict=True):
        node.action, node.origin = updated.action, updated.origin


@answers("GraphUpload")
def upload(call: Call, executable: int, stream: int) -> None:
    call.runtime.handles.get(executable, Executable)
    call.runtime.queues.stream(call, stream)


@answers("GraphLaunch")
def launch(call: Call, handle: int, stream_handle: int) -> Waits | None:
    """A chain of nodes stays in one stream. Each further branch gets its own, so that branches overlap."""
    executable, queues = call.runtime.handles.get(handle, Executable), call.runtime.queues
    stream = queues.stream(call, stream_handle)
    if not (entry := queues.submit(call, stream, MARKER, executable.last_run)):
        for node in executable.nodes:
            queues.submit(call, stream, node.action)
        return None
    works: dict[Node, Work] = {}
    branches = 0
    for node in executable.nodes:
        after = [works[earlier] for earlier in node.after] or [entry]
        chosen = next((work.stream for work in after if work.stream.last is work), None)
        if chosen is None:
            if branches == len(executable.branches):
                executable.branches.append(queues.create(blocking=False))
            chosen, branches = executable.branches[branches], branches + 1
        works[node] = queues.enqueue(node.origin, chosen, node.action, after)
    ends = [branch.last for branch in executable.branches[:branches] if branch.last]
    executable.last_run = [queues.enqueue(call.origin, stream, MARKER, ends)]
    return queues.make_room(stream)


@answers("GraphExecDestroy")
def destroy_executable(call: Call, handle: int) -> None:
    call.runtime.handles.remove(handle, Executable)
