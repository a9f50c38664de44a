"""The variables and the memory that can be seen from the focus."""

from typing import TYPE_CHECKING

from lanestep.debugger.expressions.probes import variable_value
from lanestep.debugger.expressions.scope import KernelScope
from lanestep.debugger.values.objects import MemoryObject, memory_objects
from lanestep.debugger.values.tree import Node, ValueNode
from lanestep.debugger.values.viewpoint import Viewpoint

if TYPE_CHECKING:
    from lanestep.debugger.expressions.evaluator import Evaluator


def variable_nodes(evaluator: Evaluator) -> list[Node]:
    """The focused frame's arguments, captures and locals, outermost first, then the shared arrays."""
    at = evaluator.here()
    scope = evaluator.scope(at)
    if not isinstance(scope, KernelScope):
        return []
    locals_ = [symbol for symbol in scope.variables if symbol.role == "local"]
    locals_.sort(key=lambda symbol: len(scope.info.scopes(symbol.scope)))
    captures = [symbol for symbol in scope.variables if symbol.role == "capture"]
    nodes: list[Node] = []
    for symbol in (*scope.arguments, *captures, *locals_, *scope.shared_arrays()):
        is_hidden = symbol.role != "shared" and scope.find_local(symbol.name) is not symbol
        expression = f"{symbol.name} (hidden {len(nodes)})" if is_hidden else symbol.name
        nodes.append(
            ValueNode(symbol.name, expression, symbol.role, variable_value(symbol, at), symbol.ready)
        )
    return nodes


def objects_in_view(evaluator: Evaluator) -> list[MemoryObject]:
    """The focused workgroup's shared arrays, then every live allocation."""
    at = evaluator.here()
    scope = evaluator.scope(at)
    shared = scope.shared_arrays() if isinstance(scope, KernelScope) else []
    witnesses = [variable_value(symbol, at) for symbol in scope.global_variables()]
    for frame in reversed(at.wave.frames(at.lane) if at.wave and at.frame else ()):
        there = Viewpoint(at.machine, at.wave, at.lane, frame)
        witnesses += [
            variable_value(symbol, there) for symbol in evaluator.scope(there).variables if symbol.ready
        ]
    return memory_objects(at, [(symbol.name, variable_value(symbol, at)) for symbol in shared], witnesses)
