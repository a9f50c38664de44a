// Races between workgroups, one to a kernel: most synchronise, but not quite enough.
#include <cuda_runtime.h>

constexpr int BLOCKS = 4, THREADS = 128;

__global__ void sum_without_atomics(int *data, int *) {
  if (threadIdx.x == 0) data[0] += blockIdx.x + 1;  // BUG
}

__global__ void volatile_instead_of_atomic(int *data, int *) {
  volatile int *total = data;
  if (threadIdx.x == 0) *total = *total + 1;  // BUG
}

__global__ void block_index_forgotten(int *data, int *) {
  data[threadIdx.x] = blockIdx.x + 1;  // BUG
}

__global__ void flag_without_fence(int *data, int *flag) {
  if (threadIdx.x) return;
  if (blockIdx.x == 0) {
    data[0] = 42;  // BUG
    atomicExch(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) {}
    data[blockIdx.x] = data[0];  // BUG
  }
}

__global__ void fence_too_narrow(int *data, int *flag) {
  if (threadIdx.x) return;
  if (blockIdx.x == 1) {
    data[0] = 42;  // BUG
    __threadfence_block();
    *(volatile int *)flag = 1;
  } else {
    while (*(volatile int *)flag == 0) {}
    data[blockIdx.x + 1] = data[0];  // BUG
  }
}

__global__ void flag_before_data(int *data, int *flag) {
  if (threadIdx.x) return;
  if (blockIdx.x == 0) {
    atomicExch(flag, 1);
    __threadfence();
    data[0] = 42;  // BUG
  } else {
    while (atomicAdd(flag, 0) == 0) {}
    data[blockIdx.x] = data[0];  // BUG
  }
}

__global__ void last_block_without_fence(int *data, int *tickets) {
  __shared__ bool is_last;
  volatile int *partials = data;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = blockIdx.x + 1;  // BUG
    is_last = atomicAdd(tickets, 1) == BLOCKS - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < BLOCKS) atomicAdd(&data[BLOCKS], 2 * partials[threadIdx.x]);  // BUG
}

__global__ void lock_without_fence(int *data, int *lock) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1) != 0) {}
  data[0] += 1;  // BUG
  atomicExch(lock, 0);
}

__global__ void only_one_thread_waits(int *data, int *flag) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 7;  // BUG
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicExch(flag, 1);
  } else {
    if (threadIdx.x == 0)
      while (atomicAdd(flag, 0) == 0) {}
    data[blockIdx.x * THREADS + threadIdx.x] = data[threadIdx.x];  // BUG
  }
}

__global__ void plain_polling(int *, int *flag) {
  if (threadIdx.x) return;
  if (blockIdx.x == BLOCKS - 1)
    atomicExch(flag, 1);  // BUG
  else
    while (*flag == 0) {}  // BUG
}

__global__ void total_read_too_early(int *data, int *total) {
  atomicAdd(total, 1);  // BUG
  __syncthreads();
  data[blockIdx.x * THREADS + threadIdx.x] = *total;  // BUG
}

__global__ void total_cleared_in_the_same_kernel(int *, int *total) {
  if (blockIdx.x == BLOCKS - 1 && threadIdx.x == 0) *total = 0;  // BUG
  __syncthreads();
  atomicAdd(total, 1);  // BUG
}

void run(void (*kernel)(int *, int *)) {
  int *data, *flag;
  cudaMalloc(&data, BLOCKS * THREADS * sizeof(int));
  cudaMalloc(&flag, sizeof(int));
  cudaMemset(data, 0, BLOCKS * THREADS * sizeof(int));
  cudaMemset(flag, 0, sizeof(int));
  kernel<<<BLOCKS, THREADS>>>(data, flag);
  cudaFree(data), cudaFree(flag);
}

int main() {
  run(sum_without_atomics);
  run(volatile_instead_of_atomic);
  run(block_index_forgotten);
  run(flag_without_fence);
  run(fence_too_narrow);
  run(flag_before_data);
  run(last_block_without_fence);
  run(lock_without_fence);
  run(only_one_thread_waits);
  run(plain_polling);
  run(total_read_too_early);
  run(total_cleared_in_the_same_kernel);
}
