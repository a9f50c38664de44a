"""The launches of the speed benchmark. A kernel's first argument is its output."""

from typing import NamedTuple

import numpy as np


class Workload(NamedTuple):
    grid: tuple[int, int]
    block: tuple[int, int]
    arguments: list


def workloads(side):
    """Builders by kernel name; most kernels have `side` squared work-items."""
    n, random = side * side, np.random.default_rng(side)

    def reals(count, dtype=np.float32):
        return random.random(count, dtype)

    def words(count, below=2**32):
        return random.integers(0, below, count, np.uint32)

    def zeros(count, dtype=np.float32):
        return np.zeros(count, dtype)

    def line(count, *arguments):
        return Workload((count // 256, 1), (256, 1), list(arguments))

    def square(width, block, *arguments):
        return Workload((width // block[0], width // block[1]), block, [*arguments, np.int32(width)])

    def product(dtype):
        width = max(side // 64 * 16, 32)
        return square(width, (16, 16), zeros(width**2, dtype), reals(width**2, dtype), reals(width**2, dtype))

    def sparse():
        rows = n // 8
        starts = np.concatenate([[0], np.cumsum(words(rows, 12) + 4)]).astype(np.uint32)
        return line(rows, zeros(rows), starts, words(starts[-1], rows), reals(starts[-1]), reals(rows))

    bodies, count = max(2 * side, 256), np.int32(n)
    return {
        "stream": lambda: line(n, zeros(n), reals(n), reals(n), count),
        "tiled_product": lambda: product(np.float32),
        "scan": lambda: line(n, zeros(n, np.uint32), words(n)),
        "mandelbrot": lambda: square(side // 2, (16, 16), zeros(n // 4, np.uint32)),
        "stencil": lambda: square(side, (32, 8), zeros(n), reals(n)),
        "histogram": lambda: line(n, zeros(256, np.uint32), words(n), count),
        "hash": lambda: line(n, zeros(n, np.uint32), words(n)),
        "sparse_product": sparse,
        "tree_sum": lambda: line(n, zeros(n // 256), reals(n)),
        "transpose": lambda: Workload(
            (side // 32, side // 32), (32, 8), [zeros(n), reals(n), np.int32(side)]
        ),
        "gravity": lambda: line(bodies, zeros(bodies), reals(4 * bodies), np.int32(bodies)),
        "transcendental": lambda: line(n, zeros(n), reals(n)),
        "plain_product": lambda: product(np.float64),
        "local_sort": lambda: line(n // 8, zeros(n // 8, np.uint32), words(n)),
        "grey": lambda: line(n // 16, zeros(n, np.uint32), words(3 * n, 256).astype(np.uint8), np.uint64(n)),
        "shared_histogram": lambda: line(n // 16, zeros(256, np.uint32), words(n), count),
    }
