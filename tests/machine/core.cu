// Small kernels for the tests of the machine itself.
#include <cstdio>

#define KERNEL extern "C" __global__ void

KERNEL number_items(unsigned *out, int width, int height) {
  int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y, z = blockIdx.z * 3 + threadIdx.z;
  atomicAdd(&out[(z * height + y) * width + x], 1 + 16 * blockDim.x);
}

// The index and the bounds are a per-lane pattern plus a scalar, and may wrap anywhere in a wave.
KERNEL shifted(unsigned *out, const unsigned *in, unsigned shift, unsigned bound, int pitch) {
  unsigned item = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned index = (blockIdx.x + shift) + threadIdx.y * pitch + threadIdx.x;
  out[item] = 0;
  if (index < 512) out[item] = in[index];
  if (index < bound) atomicAdd(out + item, 1000);
  if ((int)index >= (int)bound && threadIdx.x != 3) atomicAdd(out + item, 2000);
  if (index == bound || (int)index < 0) atomicAdd(out + item, 4000);
}

KERNEL prefix_sums(unsigned *out, int rounds, int stray_from) {
  __shared__ unsigned sums[256];
  int t = threadIdx.x;
  sums[t] = blockIdx.x ^ t;
  for (int round = 0; round < rounds; round++)
    for (int distance = 1; distance < blockDim.x; distance *= 2) {
      __syncthreads();
      unsigned before = t >= distance ? sums[t - distance] : 0;
      __syncthreads();
      sums[t] += before;
    }
  out[blockIdx.x * blockDim.x + t + (blockIdx.x >= stray_from ? 1 << 24 : 0)] = sums[t];
}

KERNEL poke(unsigned long long address, long long stride, int how, unsigned *out) {
  __shared__ int shared[8];
  int local[8] = {};
  shared[threadIdx.x % 8] = local[how % 8] = 1;
  char *base = how & 8 ? (char *)shared : how & 16 ? (char *)local : how & 32 ? (char *)out : nullptr;
  char *place = (char *)((unsigned long long)base + address + threadIdx.x * stride);
  switch (how % 8) {
    case 0: *place = 1; break;
    case 1: out[0] = *(long long *)place; break;
    case 2: *(float4 *)place = make_float4(1, 2, 3, 4); break;
    case 3: atomicAdd((int *)place, 1); break;
    case 4: memset(place, 7, stride); break;
    case 5: memcpy(out, place, stride); break;
    case 6: ((void (*)())place)(); break;
    case 7: printf("%s", place); break;
  }
}

KERNEL take_turns(int *lock, unsigned *count) {
  while (atomicCAS(lock, 0, 1)) {}
  *(volatile unsigned *)count += 1;
  atomicExch(lock, 0);
}

KERNEL wait_counting(volatile int *flag, unsigned *tries) {
  unsigned count = 0;
  while (!*flag) count++;
  *tries = count;
}

// Two workgroups hand one flag back and forth, so each wait looks just like the one before.
__device__ __noinline__ void await(volatile int *flag, int value) {
  while (*flag != value) {}
}
KERNEL ping_pong(volatile int *flag, int rounds) {
  for (int round = 0; round < rounds; round++) {
    await(flag, blockIdx.x);
    *flag = 1 - blockIdx.x;
  }
}

__device__ __noinline__ int depth_of(int n, int *above) {
  int here = *above + 1;
  return n ? depth_of(n - 1, &here) + here % 2 : here;
}
KERNEL recurse(int *out, int n) {
  int zero = 0;
  out[threadIdx.x] = depth_of(n + threadIdx.x, &zero);
}
