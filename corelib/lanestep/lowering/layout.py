"""Orders blocks so that running the lowest pc first makes lanes reconverge as early as they can:
each block comes after those that lead to it, and each loop is in one piece, with its exits after it."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable

from lanestep.lowering.graph import Block, Loop, Op, Routine


def strong_components[T](roots: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[list[T]]:
    """The components reachable from `roots`, each after those that it leads to (Tarjan's method)."""
    numbers: dict[T, int] = {}
    lowest: dict[T, int] = {}
    components, open_nodes = [], []
    for root in roots:
        stack = [] if root in numbers else [(root, iter(successors(root)))]
        while stack:
            node, onward = stack[-1]
            if node not in numbers:
                numbers[node] = lowest[node] = len(numbers)
                open_nodes.append(node)
            for successor in onward:
                if successor not in numbers:
                    stack.append((successor, iter(successors(successor))))
                    break
                lowest[node] = min(lowest[node], lowest.get(successor, lowest[node]))
            else:
                stack.pop()
                if stack:
                    lowest[stack[-1][0]] = min(lowest[stack[-1][0]], lowest[node])
                if lowest[node] == numbers[node]:
                    component: list[T] = []
                    while node in lowest:
                        component.append(open_nodes.pop())
                        del lowest[component[-1]]
                    components.append(component[::-1])
    return components


def _arrange(routine: Routine, entry: Block, inside: set[Block], loop: Loop | None) -> None:
    def onward(block: Block) -> list[Block]:
        return [target for target in block.successors if target in inside]

    components = strong_components([entry], onward)
    owner = {block: number for number, component in enumerate(components) for block in component}
    edges = [
        [owner[t] for block in c for t in onward(block) if owner[t] != n] for n, c in enumerate(components)
    ]
    waiting = Counter(target for targets in edges for target in targets)
    ready = [(entry.rank, owner[entry])]
    while ready:
        number = heapq.heappop(ready)[1]
        header, *rest = components[number]
        if rest or header in onward(header):
            _arrange_loop(routine, header, components[number], loop)
        else:
            header.loop = loop
            routine.blocks.append(header)
        for target in edges[number]:
            waiting[target] -= 1
            if not waiting[target]:
                heapq.heappush(ready, (components[target][0].rank, target))


def _arrange_loop(routine: Routine, header: Block, body: list[Block], outer: Loop | None) -> None:
    """All jumps back go through one last block, so that no lane starts a round ahead of the others."""
    latch = Block(header.rank)
    latch.ops.append(Op("jump", None, [], latch, targets=[header]))
    latch.loop = loop = Loop(header, latch, outer.depth + 1 if outer else 1)
    for block in body:
        block.successors[:] = [latch if target is header else target for target in block.successors]
    _arrange(routine, header, set(body), loop)
    routine.blocks.append(latch)
    routine.loops.append(loop)


def lay_out(routine: Routine) -> None:
    blocks, routine.blocks = routine.blocks, []
    _arrange(routine, blocks[0], set(blocks), None)
    routine.number_blocks()
