// Waits that never end. The argument picks one, and each marker gives its name.
#include <cuda_runtime.h>

#include <string>

__global__ void lock_within_a_wave(int *lock) {
  while (atomicCAS(lock, 0, 1) != 0) {}  // BUG lock
  atomicAdd(lock + 1, 1);
  atomicExch(lock, 0);
}

__global__ void lock_never_released(int *lock) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1) != 0) {}  // BUG unreleased
  if (blockIdx.x == 0) return;
  atomicExch(lock, 0);
}

__global__ void flag_never_set(int *flag) {
  unsigned tries = 0;
  while (*(volatile int *)flag == 0) tries++;  // BUG counted
  flag[1] = tries;
}

__global__ void writer_behind_a_barrier(int *flag) {
  if (threadIdx.x == 0)
    while (atomicAdd(flag, 0) == 0) {}  // BUG barrier
  __syncthreads();
  if (threadIdx.x == 127) atomicExch(flag, 1);
}

__global__ void waits_for_the_last_block(int *flag) {
  if (blockIdx.x == gridDim.x - 1) atomicExch(flag, 1);
  while (atomicAdd(flag, 0) == 0) {}  // BUG queued
}

__global__ void counter_passed(int *count) {
  if (threadIdx.x) return;
  atomicAdd(count, 2);
  while (atomicAdd(count, 0) != 3) {}  // BUG passed
}

__global__ void locks_in_opposite_orders(int *locks) {
  if (threadIdx.x) return;
  while (atomicCAS(locks + blockIdx.x, 0, 1)) {}
  atomicAdd(locks + 2, 1);
  while (atomicAdd(locks + 2, 0) < 2) {}
  while (atomicCAS(locks + 1 - blockIdx.x, 0, 1)) {}  // BUG deadlock
}

__global__ void setter(int *flag) { atomicExch(flag, 1); }

__global__ void waiter(int *flag) {
  while (atomicAdd(flag, 0) == 0) {}  // BUG stream
}

int main(int, char **argv) {
  std::string bug = argv[1];
  int *words;
  cudaMalloc(&words, 16);
  cudaMemset(words, 0, 16);
  if (bug == "lock") lock_within_a_wave<<<1, 32>>>(words);
  if (bug == "unreleased") lock_never_released<<<4, 64>>>(words);
  if (bug == "counted") flag_never_set<<<2, 64>>>(words);
  if (bug == "barrier") writer_behind_a_barrier<<<1, 128>>>(words);
  if (bug == "queued") waits_for_the_last_block<<<5000, 64, 32768>>>(words);
  if (bug == "passed") counter_passed<<<4, 64>>>(words);
  if (bug == "deadlock") locks_in_opposite_orders<<<2, 64>>>(words);
  if (bug == "stream") waiter<<<1, 1>>>(words), setter<<<1, 1>>>(words);
  cudaFree(words);
}
