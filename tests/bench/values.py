"""How long values take to show, with a full mi300x resident: `python -m tests.bench.values`."""

import numpy as np

import lanestep
from lanestep.debugger.views.data import variable_nodes
from tests.bench.timing import median_seconds
from tests.debugger.values.stops import line_marked
from tests.support import SHOWCASE


def main():
    blocks, threads = 10_000, 80
    data = np.ones(blocks * threads, np.float32)
    launch = lanestep.load(SHOWCASE).showcase[blocks, threads, 4 * threads]
    with launch.debug(data, data.copy(), len(data), (-1, 6)) as debugger:
        debugger.break_at(line_marked("kernel"))
        debugger.resume()
        evaluator, waves = debugger.session.evaluator, debugger.session.machine.waves()

        def rows():
            return [
                (node.text, node.note, node.shape, node.child_count) for node in variable_nodes(evaluator)
            ]

        fresh = iter(range(10**9))
        print(f"{len(waves)} waves resident, {len(rows())} variables")
        for name, action in {
            "every variable's row, with its shape": rows,
            "info locals": lambda: debugger.execute("info locals"),
            "print of a variable": lambda: debugger.execute("print t"),
            "print of a new computation": lambda: debugger.execute(f"print mine[1] * {next(fresh)} + t"),
            "lanes": lambda: debugger.execute("lanes ratio"),
            "lanes where, over all waves": lambda: debugger.execute("lanes where isnan(root)"),
            "the arguments of every wave": lambda: [evaluator.arguments(w, 0, w.frames(0)[0]) for w in waves],
        }.items():
            print(f"{name:40} {median_seconds(action, 7) * 1e3:8.2f} ms")
        debugger.execute("delete")
        debugger.break_at(line_marked("template"))
        debugger.resume()
        seconds = median_seconds(lambda: debugger.execute("lanes where isnan(root)"), 3)
        print(f"{'lanes where, from inside a call':40} {seconds * 1e3:8.2f} ms")


if __name__ == "__main__":
    main()
