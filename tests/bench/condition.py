"""What a per-lane condition on a hot line costs: `python -m tests.bench.condition`.

It holds only for the last of 2^20 work-items. The yardstick is the same run to a breakpoint after the kernel.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from tests.support import LANESTEP

REPEATS = 5
SOURCE = """\
#include <hip/hip_runtime.h>
__global__ void before() {}
__global__ void work(float *data, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < rounds; k++)
    sum += data[i] * k;
  data[i] = sum;
}
__global__ void after() {}
int main() {
  float *data;
  hipMalloc(&data, sizeof(float) << 20);
  before<<<1, 1>>>();
  work<<<4096, 256>>>(data, 256);
  after<<<1, 1>>>();
  return hipDeviceSynchronize();
}
"""
CONDITIONS = ["i == 1048575", "blockIdx.x == 4095 && threadIdx.x == 255", "data[i] > 1 || i == 1048575"]


def seconds_to(source, place):
    def once():
        start = time.perf_counter()
        command = [LANESTEP, "debug", "--batch", "--jobs", "1", "-ex", f"break {place}", "-ex", "run", source]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        assert "hit Breakpoint 1" in output, output
        return time.perf_counter() - start

    return min(once() for _ in range(REPEATS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "hot.hip")
        source.write_text(SOURCE)
        start_up, plain = (seconds_to(source, kernel) for kernel in ("before", "after"))
        print(f"start-up {start_up:.3f} s, then {plain - start_up:.3f} s without a condition")
        for condition in CONDITIONS:
            ratio = (seconds_to(source, f"hot.hip:7 if {condition}") - start_up) / (plain - start_up)
            print(f"{ratio:5.2f}x  {condition}")
