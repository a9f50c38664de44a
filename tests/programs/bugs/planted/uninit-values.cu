// Uses of values that nothing has set, one to a kernel. `fresh` is never written by the host.
#include <cuda_runtime.h>

constexpr int N = 128;

__global__ void shared_half_filled(int *out, int *) {
  __shared__ int s[N];
  int t = threadIdx.x;
  if (t < 100) s[t] = t;
  __syncthreads();
  out[t] = s[N - 1 - t] + 1;  // BUG
}

__global__ void shared_counter_not_cleared(int *out, int *) {
  __shared__ int count;
  atomicAdd(&count, 1);  // BUG
  __syncthreads();
  out[threadIdx.x] = count;
}

__global__ void only_the_first_block_clears(int *out, int *) {
  extern __shared__ int scratch[];
  if (blockIdx.x == 0) scratch[threadIdx.x] = 0;
  out[blockIdx.x * N + threadIdx.x] = scratch[threadIdx.x] * 2;  // BUG
}

__global__ void accumulator(int *out, int *) {
  float sum;
  for (int k = 0; k < 4; k++) sum += k;  // BUG
  out[threadIdx.x] = sum;
}

__global__ void declared_in_a_loop(int *out, int *) {
  for (int k = 0; k < 2; k++) {
    int step;
    if (k == 0) step = 1;
    out[threadIdx.x] += step;  // BUG
  }
}

__global__ void local_array(int *out, int *) {
  int counts[4];
  for (int k = 0; k < 3; k++) counts[k] = 0;
  counts[threadIdx.x % 4]++;  // BUG
  out[threadIdx.x] = counts[0];
}

struct Box {
  int width, height;
};

__device__ Box box_of_width(int width) {
  Box box;
  box.width = width;
  return box;
}

__device__ int area(Box box) { return box.width * box.height; }  // BUG

__global__ void member_through_calls(int *out, int *) { out[threadIdx.x] = area(box_of_width(3)); }

__global__ void global_total(int *, int *fresh) { atomicAdd(fresh, 1); }  // BUG

__global__ void copied_then_used_as_an_index(int *out, int *fresh) {
  __shared__ int staged[N];
  staged[threadIdx.x] = fresh[threadIdx.x];
  __syncthreads();
  atomicAdd(&out[staged[0]], 1);  // BUG
}

__global__ void shuffled_from_an_unset_lane(int *out, int *) {
  int value;
  if (threadIdx.x % 32 == 1) value = 5;
  out[threadIdx.x] = __shfl_sync(~0u, value, 0) + 1;  // BUG
}

__global__ void flags_never_cleared(int *out, int *) {
  unsigned flags;
  flags |= 1 << threadIdx.x % 8;  // BUG
  out[threadIdx.x] = flags;
}

__global__ void add_to_managed(int *totals) { totals[threadIdx.x] += 1; }  // BUG

void managed_never_filled() {
  int *totals;
  cudaMallocManaged(&totals, N * sizeof(int));
  add_to_managed<<<1, N>>>(totals);
  cudaFree(totals);
}

void run(void (*kernel)(int *, int *), int blocks = 1) {
  int *out, *fresh;
  cudaMalloc(&out, 2 * N * sizeof(int));
  cudaMalloc(&fresh, N * sizeof(int));
  cudaMemset(out, 0, 2 * N * sizeof(int));
  kernel<<<blocks, N, N * sizeof(int)>>>(out, fresh);
  cudaFree(out), cudaFree(fresh);
}

int main() {
  run(shared_half_filled);
  run(shared_counter_not_cleared);
  run(only_the_first_block_clears, 2);
  run(accumulator);
  run(declared_in_a_loop);
  run(local_array);
  run(member_through_calls);
  run(global_total);
  run(copied_then_used_as_an_index);
  run(shuffled_from_an_unset_lane);
  run(flags_never_cleared);
  managed_never_filled();
}
