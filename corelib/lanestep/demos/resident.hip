// 625 workgroups of 256 threads make 2500 waves, yet a debugger
// lists 2048. The other 452 do not exist yet.
//
// At 32 VGPRs a Vega SIMD has registers for 8 waves, and there
// are 64 x 4 SIMDs. The remaining workgroups wait in the queue;
// each becomes waves when an earlier one retires and makes room.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

constexpr int BLOCKS = 625, THREADS = 256, N = BLOCKS * THREADS;

// Counts the Collatz steps from each start down to 1.
__global__ void collatz(int *steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  long value = i + 1;
  int count = 0;
  while (value != 1) {
    value = value % 2 ? 3 * value + 1 : value / 2;
    count++;
  }
  steps[i] = count;
}

int main() {
  int *steps;
  hipMalloc(&steps, N * sizeof(int));
  collatz<<<BLOCKS, THREADS>>>(steps);
  std::vector<int> counts(N);
  hipMemcpy(counts.data(), steps, N * sizeof(int), hipMemcpyDeviceToHost);

  int longest = 0;
  for (int i = 0; i < N; i++)
    if (counts[i] > counts[longest])
      longest = i;
  std::printf("%d takes %d steps\n", longest + 1, counts[longest]);
  hipFree(steps);
}
