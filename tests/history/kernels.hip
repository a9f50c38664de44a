// Kernels whose results depend on the schedule, so that any slip in a replay shows.
#include <hip/hip_runtime.h>

__device__ unsigned scramble(unsigned value, int depth) {
  unsigned kept[3];  // partly unset on purpose
  kept[value % 3] = value * 2654435761u;
  return depth ? scramble(kept[value % 3] >> 3, depth - 1) + kept[1] : value;
}

extern "C" __global__ void race(unsigned *data, unsigned *ticket) {
  __shared__ unsigned tile[96];
  unsigned t = threadIdx.x, unset;
  if (t % 7 == 0) unset = t;
  for (int round = 0; round < 3; round++) {
    tile[t] = atomicAdd(ticket, 1) + scramble(t + round, t % 3) + unset;
    __syncthreads();
    if (t % 2) data[(tile[95 - t] * 37) % 5000] += tile[t] + (unsigned)clock64();
    __syncthreads();
  }
}

extern "C" __global__ void lock(unsigned *data, unsigned *ticket) {
  if (threadIdx.x % 32 == 0 && threadIdx.x % warpSize == 0) {
    while (atomicCAS(ticket + 1, 0, 1)) {}
    __threadfence();
    data[0] = data[0] * 31 + blockIdx.x;
  }
  __syncwarp();
  data[1 + threadIdx.x] += data[0];
  if (threadIdx.x % warpSize == 0) atomicExch(ticket + 1, 0);
}

extern "C" __global__ void services(unsigned *data, unsigned *ticket) {
  if (threadIdx.x % 50 == 0) {
    unsigned *cell = (unsigned *)malloc(8);
    cell[0] = atomicAdd(ticket, 1) + cell[1];
    cell[1] = printf("%u\n", cell[0]);
    data[blockIdx.x] = cell[0] + cell[1];
    if (threadIdx.x) free(cell);
  }
}

extern "C" __global__ void fill(unsigned *data, unsigned value) {
  data[blockIdx.x * blockDim.x + threadIdx.x] = value + threadIdx.x;
}
