// Correct ways to share data between threads. None may be reported.
#include <cooperative_groups.h>
#include <cuda_runtime.h>

namespace cg = cooperative_groups;

constexpr int BLOCKS = 4, THREADS = 128, N = BLOCKS * THREADS;

__global__ void equal_values(int *data, int *found) {
  __shared__ int width, any;
  width = blockDim.x;
  data[blockIdx.x * width + threadIdx.x] = width;
  if (threadIdx.x == 0) any = 0;
  __syncthreads();
  if (threadIdx.x % 3) any = 1, *found = 1;
}

__global__ void neighbouring_bytes(int *data, int *) {
  __shared__ short halves[THREADS];
  char *bytes = (char *)data;
  int i = threadIdx.x * BLOCKS + blockIdx.x;
  bytes[i] = i;
  halves[threadIdx.x] = bytes[i] + 1;
  bytes[i] += halves[threadIdx.x];
}

__global__ void warp_barriers(int *data, int *) {
  __shared__ int s[THREADS];
  int t = threadIdx.x, lane = t % 32;
  s[t] = t;
  __syncwarp();
  for (int d = 16; d > 0; d /= 2) {
    if (lane < d) s[t] += s[t + d];
    __syncwarp();
  }
  data[blockIdx.x * THREADS + t] = s[t - lane];
}

__global__ void tiles(int *data, int *) {
  __shared__ int s[THREADS];
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int t = threadIdx.x;
  s[t] = t;
  tile.sync();
  if (t % 16 < 8) data[blockIdx.x * THREADS + t] = s[t ^ 7] + tile.shfl(t, 1);
}

__global__ void flag_and_fence(int *data, int *flag) {
  if (blockIdx.x == BLOCKS - 1) {
    data[threadIdx.x] = threadIdx.x + 1;
    __syncthreads();
    if (threadIdx.x == 0) __threadfence(), *(volatile int *)flag = 1;
  } else {
    if (threadIdx.x == 0)
      while (!*(volatile int *)flag) {}
    __syncthreads();
    data[(blockIdx.x + 1) * THREADS + threadIdx.x] = data[THREADS - 1 - threadIdx.x];
  }
}

__global__ void flag_within_a_block(int *data, int *) {
  __shared__ volatile int ready;
  __shared__ int message;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == THREADS - 1) message = 5, __threadfence_block(), ready = 1;
  if (threadIdx.x == 0) {
    while (!ready) {}
    data[blockIdx.x] = message;
  }
}

__global__ void chained_blocks(int *data, int *turn) {
  if (threadIdx.x) return;
  while (atomicAdd(turn, 0) != BLOCKS - 1 - int(blockIdx.x)) {}
  __threadfence();
  data[0] = data[0] * 2 + 1;
  __threadfence();
  atomicAdd(turn, 1);
}

__global__ void lock_for_every_thread(int *data, int *lock) {
  for (bool done = threadIdx.x % 16; !done;) {
    if (atomicCAS(lock, 0, 1) == 0) {
      __threadfence();
      data[0] += 1;
      __threadfence();
      atomicExch(lock, 0);
      done = true;
    }
  }
}

__global__ void lock_released_by_a_store(int *data, int *lock) {
  if (threadIdx.x) return;
  while (atomicExch(lock, 1)) {}
  data[0] += 1;
  __threadfence();
  *lock = 0;
}

__global__ void last_block_resets_the_counter(int *data, int *tickets) {
  __shared__ bool is_last;
  data[blockIdx.x * THREADS + threadIdx.x] = threadIdx.x + 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == BLOCKS - 1;
  __syncthreads();
  if (!is_last) return;
  for (int b = 1; b < BLOCKS; b++) data[threadIdx.x] += data[b * THREADS + threadIdx.x];
  if (threadIdx.x == 0) *tickets = 0;
}

__device__ void multiply_atomically(int *address, int factor) {
  int seen = *address, expected;
  do {
    expected = seen;
    seen = atomicCAS(address, expected, (expected * factor + 1) % 1001);
  } while (seen != expected);
}

__global__ void look_before_an_atomic(int *data, int *largest) {
  int value = (threadIdx.x * 37 + blockIdx.x * 101) % 509;
  multiply_atomically(data, 3);
  if (value > *largest) atomicMax(largest, value);
}

__global__ void compaction(int *data, int *count) {
  __shared__ int kept, base;
  if (threadIdx.x == 0) kept = 0;
  __syncthreads();
  int slot = threadIdx.x % 3 ? atomicAdd(&kept, 1) : -1;
  __syncthreads();
  if (threadIdx.x == 0) base = atomicAdd(count, kept);
  __syncthreads();
  if (slot >= 0) data[base + slot] = threadIdx.x;
}

__global__ void grid_barriers(int *data, int *) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  for (int round = 0; round < 3; round++) {
    int other = data[N - 1 - i];
    cg::this_grid().sync();
    data[i] = other + i;
    cg::this_grid().sync();
  }
}

__global__ void add(int *data, int *) { data[blockIdx.x * THREADS + threadIdx.x] += threadIdx.x; }

void streams_and_events(int *data) {
  cudaStream_t first, second;
  cudaEvent_t done;
  int *pinned, *managed;
  cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&done);
  cudaMallocHost((void **)&pinned, N * sizeof(int));
  cudaMallocManaged(&managed, N * sizeof(int));
  for (int i = 0; i < N; i++) pinned[i] = managed[i] = i;
  cudaMemcpyAsync(data, pinned, N * sizeof(int), cudaMemcpyHostToDevice, first);
  add<<<BLOCKS, THREADS, 0, first>>>(data, nullptr);
  cudaEventRecord(done, first);
  cudaStreamWaitEvent(second, done, 0);
  add<<<BLOCKS, THREADS, 0, second>>>(data, nullptr);
  cudaMemcpyAsync(pinned, data, N * sizeof(int), cudaMemcpyDeviceToHost, second);
  add<<<1, THREADS, 0, first>>>(managed, nullptr);
  managed[N - 1] += 1;  // beside what the kernel touches
  while (cudaStreamQuery(second) != cudaSuccess) {}
  pinned[0] += 1;
  add<<<BLOCKS, THREADS>>>(managed, nullptr);  // the default stream follows `first`
  cudaEventRecord(done);
  cudaEventSynchronize(done);
  managed[0] += 1;
  cudaFreeHost(pinned), cudaFree(managed);
}

int main() {
  int *data, *flag;
  cudaMalloc(&data, N * sizeof(int));
  cudaMalloc(&flag, sizeof(int));
  void (*kernels[])(int *, int *) = {
      equal_values,   neighbouring_bytes,    warp_barriers,         tiles,
      flag_and_fence, flag_within_a_block,   chained_blocks,        lock_for_every_thread,
      compaction,     look_before_an_atomic, lock_released_by_a_store, last_block_resets_the_counter};
  for (auto kernel : kernels) {
    cudaMemset(data, 0, N * sizeof(int));
    cudaMemset(flag, 0, sizeof(int));
    kernel<<<BLOCKS, THREADS>>>(data, flag);
  }
  void *arguments[] = {&data, &flag};
  cudaLaunchCooperativeKernel((void *)grid_barriers, BLOCKS, THREADS, arguments, 0, 0);
  streams_and_events(data);
  cudaFree(data), cudaFree(flag);
  return cudaGetLastError();
}
