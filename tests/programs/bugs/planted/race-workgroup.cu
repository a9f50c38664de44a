// Races within one workgroup, one to a kernel. "BUG nvidia" marks those that lock-step hides.
#include <cuda_runtime.h>

constexpr int N = 128;

__global__ void write_after_read(int *data) {
  __shared__ int s[N];
  int t = threadIdx.x;
  s[t] = data[t];
  __syncthreads();
  int next = s[(t + 1) % N];  // BUG
  s[t] = next + 1;            // BUG
  __syncthreads();
  data[t] = s[t];
}

__global__ void write_after_write(int *data) {
  __shared__ int winner;
  winner = threadIdx.x;  // BUG
  __syncthreads();
  data[threadIdx.x] = winner;
}

__global__ void tile_reused_too_early(int *data) {
  __shared__ int tile[N];
  int t = threadIdx.x, sum = 0;
  for (int round = 0; round < 3; round++) {
    tile[t] = t * round + 1;  // BUG
    __syncthreads();
    for (int k = 0; k < N; k++) sum += tile[k];  // BUG
  }
  data[t] = sum;
}

__global__ void broadcast_overwritten_by_first_reader(int *data) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 1;
  __syncthreads();
  data[threadIdx.x] = value;             // BUG
  if (threadIdx.x == N - 1) value = 2;  // BUG
}

__global__ void histogram_without_atomics(int *data) {
  __shared__ int bins[8];
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  bins[threadIdx.x % 8]++;  // BUG
  __syncthreads();
  data[threadIdx.x] = bins[0];
}

__global__ void cleared_while_counting(int *data) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // BUG
  atomicAdd(&count, 1);             // BUG
  __syncthreads();
  data[threadIdx.x] = count;
}

__global__ void flushed_while_counting(int *data) {
  __shared__ int bins[N];
  int t = threadIdx.x;
  bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[t * 7 % N], 1);             // BUG
  if (bins[t]) atomicAdd(&data[t], bins[t]);  // BUG
}

__global__ void bytes_reversed_in_place(int *data) {
  __shared__ char text[N];
  int t = threadIdx.x;
  text[t] = t;
  __syncthreads();
  text[t] = text[N - 1 - t];  // BUG
  __syncthreads();
  data[t] = text[t];
}

struct Pair {
  double first, second, third;
};

__global__ void structs_copied_too_early(int *data) {
  __shared__ Pair pairs[N];
  int t = threadIdx.x;
  Pair mine = {t + 1.0, t + 2.0, t + 3.0};
  pairs[t] = mine;                // BUG
  Pair other = pairs[N - 1 - t];  // BUG
  ((Pair *)data)[t] = other;
}

__global__ void global_memory_shifted(int *data) {
  int t = threadIdx.x;
  data[t] = data[t + 1] + t + 1;  // BUG
}

__global__ void warp_synchronous(int *data) {
  __shared__ int s[32];
  int t = threadIdx.x;
  s[t] = t + 1;
  __syncthreads();
  for (int d = 16; d > 0; d /= 2)
    if (t < d) s[t] += s[t + d];  // BUG nvidia
  if (t == 0) data[0] = s[0];
}

__global__ void warp_synchronous_volatile(int *data) {
  __shared__ int s[64];
  int t = threadIdx.x;
  s[t] = s[t + 32] = t + 1;
  __syncthreads();
  volatile int *v = s;
  for (int d = 16; d > 0; d /= 2) v[t] += v[t + d];  // BUG nvidia
  if (t == 0) data[0] = v[0];
}

__global__ void warp_synchronous_maximum(int *data) {
  __shared__ volatile int s[32];
  int t = threadIdx.x;
  s[t] = t * 7 % 32;
  __syncthreads();
  for (int d = 16; d > 0; d /= 2)
    if (t < d && s[t + d] > s[t]) s[t] = s[t + d];  // BUG nvidia
  if (t == 0) data[0] = s[0];
}

__global__ void volatile_instead_of_barrier(int *data) {
  __shared__ volatile int s[N];
  int t = threadIdx.x;
  s[t] = t + 1;
  __syncthreads();
  for (int d = N / 2; d > 0; d /= 2)
    if (t < d) s[t] = s[t] + s[t + d];  // BUG nvidia
  s[t] = s[N - 1 - t] * 3;              // BUG
}

__global__ void warp_barrier_between_warps(int *data) {
  __shared__ int s[N];
  s[threadIdx.x] = threadIdx.x + 1;  // BUG
  __syncwarp();
  data[threadIdx.x] = s[N - 1 - threadIdx.x];  // BUG
}

__global__ void fence_instead_of_barrier(int *data) {
  __shared__ int s[N];
  s[threadIdx.x] = threadIdx.x + 1;  // BUG
  __threadfence_block();
  data[threadIdx.x] = s[N - 1 - threadIdx.x];  // BUG
}

__global__ void counted_by_one_wave(int *data) {
  if (threadIdx.x % 3 == 0) ++*data;  // BUG
}

__global__ void binned_by_one_wave(int *data) {
  data[threadIdx.x % 8] += 1;  // BUG
}

void run(void (*kernel)(int *), int threads = N) {
  int *data;
  cudaMalloc(&data, N * sizeof(Pair));
  cudaMemset(data, 0, N * sizeof(Pair));
  kernel<<<1, threads>>>(data);
  cudaFree(data);
}

int main() {
  run(write_after_read);
  run(write_after_write);
  run(tile_reused_too_early);
  run(broadcast_overwritten_by_first_reader);
  run(histogram_without_atomics);
  run(cleared_while_counting);
  run(flushed_while_counting);
  run(bytes_reversed_in_place);
  run(structs_copied_too_early);
  run(global_memory_shifted);
  run(warp_synchronous, 32);
  run(warp_synchronous_volatile, 32);
  run(warp_synchronous_maximum, 32);
  run(volatile_instead_of_barrier);
  run(warp_barrier_between_warps);
  run(fence_instead_of_barrier);
  run(counted_by_one_wave, 32);
  run(binned_by_one_wave, 32);
}
