// cuda::atomic, cuda::atomic_ref and cuda::barrier, and atomics on 64-bit and 16-bit values.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Totals {
  cuda::atomic<int, cuda::thread_scope_device> count, largest;
  cuda::std::atomic<unsigned long long> bits;
  int by_reference, doubled_sum;
  float real;
  double wide;
  long long smallest;
  half2 halves;
  nv_bfloat16 brain;
  unsigned short swapped;
};

__global__ void accumulate(Totals *totals, const int *in) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int staged[64];
  auto block = cooperative_groups::this_thread_block();
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  if (t == 0) init(&barrier, 64);
  block.sync();
  cuda::memcpy_async(block, staged, in, sizeof staged, barrier);
  barrier.arrive_and_wait();
  int mirrored = staged[63 - t];
  barrier.wait(barrier.arrive());

  totals->count++;
  totals->largest.fetch_max(i * 37 % 101, cuda::memory_order_relaxed);
  totals->bits |= 1ull << i % 61;
  cuda::atomic_ref<int, cuda::thread_scope_device> by_reference(totals->by_reference),
      sum(totals->doubled_sum);
  by_reference.fetch_sub(mirrored * t, cuda::memory_order_acq_rel);
  for (int seen = sum.load(); !sum.compare_exchange_weak(seen, seen + 2 * i);) {}
  cuda::atomic_ref<float>(totals->real).fetch_add(0.25f);
  atomicAdd_system(&totals->wide, 0.5 * i);
  atomicMin(&totals->smallest, -(1ll << 33) * i);
  atomicAdd(&totals->halves, __floats2half2_rn(1, -0.5f));
  atomicAdd(&totals->brain, nv_bfloat16(2.f));
  if (i == 70) atomicCAS(&totals->swapped, (unsigned short)0, (unsigned short)4321);
}

int main() {
  Totals *totals;
  int *in;
  cudaMallocManaged(&totals, sizeof *totals);
  cudaMallocManaged(&in, 64 * sizeof *in);
  cudaMemset(totals, 0, sizeof *totals);
  cudaDeviceSynchronize();
  for (int i = 0; i < 64; i++) in[i] = i * i;
  totals->count.store(1000);
  accumulate<<<3, 64>>>(totals, in);
  cudaDeviceSynchronize();
  printf("%d %d %llx %d %d\n", totals->count.load(), int(totals->largest), totals->bits.load(),
         totals->by_reference, totals->doubled_sum);
  printf("%g %g %lld %g %g %g %d\n", totals->real, totals->wide, totals->smallest,
         __low2float(totals->halves), __high2float(totals->halves), float(totals->brain), totals->swapped);
  cudaFree(totals);
  cudaFree(in);
  return cudaGetLastError() != cudaSuccess;
}
