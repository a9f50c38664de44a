// HIP's own part of the device library, on waves of either size. Each kernel asserts what plain
// arithmetic says the answer must be.
#include <complex>
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

namespace cg = cooperative_groups;

// Nothing before these lines has converted such elements.
__constant__ float4 corners[2] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
__device__ short2 offset = {1l, 2u};

__global__ void lanes() {
  const int lane = __lane_id(), last = warpSize - 1;
  const unsigned long long all = ~0ull >> (64 - warpSize), odd = all & 0xaaaaaaaaaaaaaaaa;
  assert(lane == threadIdx.x % warpSize);
  assert(__shfl(lane * 0.5, last) == last * 0.5);
  assert(__shfl(lane, 3, 16) == lane / 16 * 16 + 3);
  assert(__shfl_up(lane, 20) == (lane >= 20 ? lane - 20 : lane));
  assert(__shfl_down(1ll << lane, 30) == 1ll << (lane + 30 <= last ? lane + 30 : lane));
  assert(__shfl_xor(lane, 32) == (warpSize == 64 ? lane ^ 32 : lane));
  assert(__ballot(lane % 2) == odd && __any(lane == last) && !__all(lane < last));
  assert(__match_any(lane % 2) == (lane % 2 ? odd : all ^ odd));
  assert(__reduce_add_sync(~0ull, lane) == last * warpSize / 2);
  if (lane % 2) {
    assert(__activemask() == odd && __builtin_amdgcn_readfirstlane(lane) == 1);
    assert(__builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0)) == lane / 2);
    cg::coalesced_group active = cg::coalesced_threads();
    assert(active.size() == warpSize / 2 && active.shfl(lane, active.size() - 1) == last);
  }
  auto wave = cg::tiled_partition<warpSize>(cg::this_thread_block());
  assert(cg::inclusive_scan(wave, 2) == 2 * lane + 2 && wave.ballot(true) == all);
}

__global__ void builtins() {
  const int lane = __lane_id();
  assert(__builtin_amdgcn_ds_bpermute(4 * (lane ^ 5), lane) == (lane ^ 5));
  assert(__builtin_amdgcn_ds_permute(4 * (lane + 1), lane) == (lane + warpSize - 1) % warpSize);
  assert(__hip_ds_bpermutef(4 * (lane ^ 5), lane + 0.5f) == (lane ^ 5) + 0.5f);
  assert(__hip_ds_permutef(4 * (lane ^ 2), lane + 0.5f) == (lane ^ 2) + 0.5f);
  assert(__hip_ds_swizzlef(lane + 0.5f, 0x041f) == (lane ^ 1) + 0.5f);
  assert(__builtin_amdgcn_ds_swizzle(lane, 0x041f) == (lane ^ 1));
  assert(__builtin_amdgcn_ds_swizzle(lane, 0x801b) == (lane ^ 3));
  assert(__builtin_amdgcn_update_dpp(-1, lane, 0x112, 0xf, 0xf, false) == (lane % 16 < 2 ? -1 : lane - 2));
  assert(__builtin_amdgcn_sdot4(0x01ff0203, lane, 10, false) == 10 + 3 * lane);
  assert(__builtin_amdgcn_udot4(0xff, 0xff, ~0u - lane, true) == ~0u);
  assert(int(__builtin_amdgcn_sbfe(0xe0 + lane / 64, 4, 4)) == -2);
  assert(__builtin_amdgcn_perm(0x44332211, lane, 0x0d0c0700) == (0xff004400u | lane));
  assert(__builtin_amdgcn_fmed3f(lane, 3, 9) == min(max(lane, 3), 9));
  assert(__bitinsert_u32(~0u, lane, 8, 8) == (0xffff00ffu | lane << 8));
}

__global__ void values(float one) {
  float4 v = make_float4(1, 2, 3, 4) * one + float4(0.5f);
  v -= 2 * float4(int4(1, 1, 1, 1));
  assert(v == float4(-0.5f, 0.5f, 1.5f, 2.5f) && (-v).w == -2.5f && (uint2(6, 9) >> 1) % 2 == uint2(1, 0));
  uint3 index = threadIdx;
  assert(index.x == hipThreadIdx_x && dim3(blockDim).x == hipBlockDim_x);
  assert(__half2float(__hfma(half(one), half(3), half(0.25))) == 3.25f);
  assert(float(__hip_bfloat16(257 * one)) == 256 && hip_bfloat16(259 * one) + hip_bfloat16(one) == 260.f);
  assert(hipCmulf(hipComplex(one, 2), hipComplex(3, 4)) == hipComplex(-5, 10));
  assert(std::abs(std::complex<float>(3 * one, 4) / std::complex<float>(0, 1)) == 5);
  assert(std::pow(2 * one, 3) == 8 && std::sqrt(int(4 * one)) == 2 && min(1ll << 40, int(one)) == 1);
}

__device__ float largest;
__device__ unsigned long long total;
__global__ void atomics() {
  atomicMax(&largest, threadIdx.x * 0.5f);
  atomicSub(&total, 2ull);
  __syncthreads();
  assert(corners[threadIdx.x % 2].z + offset.y == 5 + threadIdx.x % 2 * 4);
  assert(largest == 63.5f && total == -256ull);
}

int main() {
  lanes<<<1, 128>>>();
  builtins<<<1, 128>>>();
  values<<<1, 128>>>(1);
  atomics<<<1, 128>>>();
  puts(hipGetErrorName(hipDeviceSynchronize()));
}
