"""What a launch from Python costs: `python -m tests.bench.python_launch`."""

from pathlib import Path

import numpy as np

import lanestep
from tests.bench.timing import median_seconds

KERNELS = Path(__file__).parents[1] / "api" / "kernels.hip"


def main():
    def first_launch():
        x = np.ones(64, np.float32)
        lanestep.load(KERNELS).saxpy[1, 64](2.0, x, x, 64)

    first_launch()
    print(f"load and first launch, cached: {median_seconds(first_launch, 5) * 1e3:8.2f} ms")
    saxpy = lanestep.load(KERNELS, jobs=1).saxpy
    for count, times in (256, 1000), (1 << 22, 7):
        x, y = np.ones(count, np.float32), np.ones(count, np.float32)
        launch = saxpy[count // 256, 256]
        native = median_seconds(lambda x=x, y=y: np.add(y, 2 * x, out=y), times)
        for check in False, True:
            ours = median_seconds(
                lambda x=x, y=y, launch=launch, check=check: launch(2.0, x, y, len(x), check=check),
                3 if check else times,
            )
            print(
                f"saxpy of {count:>7}, check={check!s:5}: {ours * 1e3:8.2f} ms, {ours / native:7.1f}x NumPy"
            )


if __name__ == "__main__":
    main()
