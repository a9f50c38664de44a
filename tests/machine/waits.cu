// Loops that wait, and loops that only look as if they did. `cells` starts as zeros.
#include <cooperative_groups.h>

#define KERNEL(name) extern "C" __global__ void name(int *cells, int n)
#define APART __device__ __noinline__

// Slow but correct: each leaves `n` in cells[1].

KERNEL(grid_barriers) {
  for (int round = 0; round < n; round++) cooperative_groups::this_grid().sync();
  cells[1] = n;
}

KERNEL(votes_at_a_barrier) {
  int rounds = 0;
  while (__syncthreads_or(rounds < n)) rounds++;
  cells[1] = rounds;
}

KERNEL(raises_its_own_flag) {
  __shared__ volatile bool done;
  float rounds = 0;
  do {
    rounds += 1;
    __syncthreads();
    done = rounds >= n;
    __syncthreads();
  } while (!done);
  cells[1] = rounds;
}

APART void advance(int *cells, int n) {
  if (atomicAdd(cells + 1, 1) == n - 1) atomicExch(cells, 1);
}
KERNEL(advances_in_a_helper) {
  while (threadIdx.x == 0 && !*(volatile int *)cells) advance(cells, n);
}

KERNEL(one_wave_counts_for_another) {
  __shared__ volatile int done;
  done = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    do __syncthreads();
    while (!done);
  } else {
    for (int round = 0; round < n; round++) __syncthreads();
    done = 1;
    cells[1] = n;
  }
}

// Ways to wait for cells[0], which is a lock that is taken if `n` is 0.

#define LOCKED(name, ...) \
  KERNEL(name) { \
    __VA_ARGS__; \
    *(volatile int *)(cells + 1) += 1; \
    atomicExch(cells, 0); \
  }
#define BUSY atomicCAS(cells, 0, 1) != 0

LOCKED(sleeps_ever_longer, for (unsigned ns = 8; BUSY; ns = min(2 * ns, 256u)) __nanosleep(ns))
LOCKED(idles_in_a_loop, while (BUSY) for (volatile int k = 0; k < 300; k = k + 1) {})
LOCKED(watches_the_clock, while (BUSY) for (long long start = clock64(); clock64() - start < 900;) {})
LOCKED(counts_in_memory, while (BUSY) cells[2 + threadIdx.x]++)
LOCKED(counts_atomically, while (BUSY) atomicAdd(cells + 2, 1))
LOCKED(shows_its_count, for (int tries = 0; BUSY;) cells[2 + threadIdx.x] = ++tries)

APART bool try_lock(int *cells) {
  if (BUSY) return atomicAdd(cells + 3, 1), false;
  cells[2] = threadIdx.x;
  return true;
}
LOCKED(tries_in_a_helper, while (!try_lock(cells)) {})

// These never count as hung.
LOCKED(gives_up, for (int tries = 0; BUSY; tries++) if (tries == 2000) return)
LOCKED(times_out, for (long long start = clock64(); BUSY;) if (clock64() - start > 10000000) return)
LOCKED(keeps_busy, for (unsigned x = 1; BUSY; x = x * 5 + 1) cells[2 + x % 64] = 1)

KERNEL(unequal_grid_barriers) {
  for (int round = 0; round <= blockIdx.x; round++) cooperative_groups::this_grid().sync();
}

// The ways to take a lock that are safe in lock-step, as long as the work stays in the loop.
#define WORK *(volatile int *)(cells + 1) += 1, atomicExch(cells, 0)
KERNEL(works_within_a_while) {
  bool done = false;
  while (!done)
    if (!(BUSY)) WORK, done = true;
}
KERNEL(works_within_a_do) {
  bool taken;
  do
    if ((taken = !(BUSY))) WORK;
  while (!taken);
}

KERNEL(relays_through_shared_memory) {
  __shared__ int taken;
  do {
    __syncthreads();
    if (threadIdx.x == 0) taken = *(volatile int *)cells;
    __syncthreads();
  } while (taken);
}

// Lanes overtake each other. Each work-item leaves its result in cells[64 + threadIdx.x].

__device__ void pass_lock(int *cells) {
  while (BUSY) {}
  atomicExch(cells, 0);
}
#define RESULT cells[64 + threadIdx.x]

KERNEL(counts_down_around_a_lock) {
  while (n--) {
    while (BUSY) {}
    atomicAdd(&RESULT, n);
    atomicExch(cells, 0);
  }
}

KERNEL(loops_from_an_earlier_value) {
  int from = blockIdx.x + n;
  if (threadIdx.x > 99) cells[from] = 0;
  while (BUSY) {}
  atomicExch(cells, 0);
#pragma nounroll
  for (int k = from; k != 0; k--) atomicAdd(&RESULT, k - 1);
}

KERNEL(works_long_after_a_lock) {
  while (BUSY) {}
  atomicExch(cells, 0);
  if (threadIdx.x > 1) return;
  unsigned sum = 0;
#pragma nounroll
  for (unsigned k = 0; k < 200000; k++) sum = sum * 3 + (k ^ threadIdx.x);
  RESULT = sum;
}

APART void lock_then_barrier(int *cells) {
  while (atomicCAS(cells + 2, 0, 1)) {}
  atomicAdd(cells + 1, 1);
  atomicExch(cells + 2, 0);
  __syncthreads();
}
KERNEL(barrier_in_a_helper) {
  for (int round = 0; round < n; round++) {
    lock_then_barrier(cells);
    RESULT += *(volatile int *)(cells + 1);
    __syncthreads();
    // Lane 0 goes ahead, and lane 1 must wait for it to do so.
    if (threadIdx.x == 0) atomicExch(cells + 2, 1), atomicExch(cells + 3, round + 1);
    while (threadIdx.x == 1 && *(volatile int *)(cells + 3) <= round) {}
    if (threadIdx.x == 2) {
      while (*(volatile int *)(cells + 3) <= round) {}
      atomicExch(cells + 2, 0);
      while (*(volatile int *)(cells + 1) < (round + 2) * 32 - 1 && round + 1 < n) {}
    }
  }
}

KERNEL(shuffles_a_uniform_value) {
  int lane = threadIdx.x, got;
  if (lane < 16) got = __shfl_sync(~0u, blockIdx.x + n, 31);
  else got = __shfl_sync(~0u, blockIdx.x + 3 * n, 0);
  RESULT = got;
}

KERNEL(meets_in_a_chain) {
  int lane = threadIdx.x, value = lane;
  if (lane == 1) value = __shfl_sync(6, value, 2), value = __shfl_sync(3, value, 1);
  else if (lane == 0) value = __shfl_sync(3, value, 1);
  else if (lane == 2) value = __shfl_sync(6, value, 2);
  RESULT = value;
}

// Lane n goes n % 4 calls deep, and counts the lanes that are with it on the way back.
APART int descend(int depth) {
  int below = depth < threadIdx.x % 4 ? descend(depth + 1) : 0;
  return below * 100 + __popc(__activemask());
}
KERNEL(votes_in_recursion) { RESULT = descend(0); }

KERNEL(meets_without_those_that_ended) {
  if (threadIdx.x < 8) {
    __syncwarp(0xffff);
    atomicExch(cells, 1);
  } else if (threadIdx.x >= 16) {
    while (!*(volatile int *)cells) {}
  }
  RESULT = 1;
}
