// Values that are only partly set, and lanes that are absent, where nothing depends on the rest.
#include <cuda_runtime.h>

constexpr int N = 64;

struct Padded {
  char tag;
  double weight;
  short count;
};

struct Small {
  char tag;
  int value;
};

struct Bits {
  unsigned kind : 3, level : 9;
  bool seen : 1;
};

__device__ Small doubled(Small small) { return small.value *= 2, small; }

__global__ void padding(int *out, int *fresh) {
  __shared__ Padded items[N];
  Padded item;
  item.tag = 1, item.weight = 2, item.count = 3;
  items[threadIdx.x] = item;
  __syncthreads();
  Padded other = items[N - 1 - threadIdx.x];
  Small small;  // halfway
  small.tag = other.tag, small.value = other.count;
  ((Small *)fresh)[threadIdx.x] = doubled(small);
  out[threadIdx.x] = other.weight + ((Small *)fresh)[threadIdx.x].value;
}

__global__ void bit_fields(int *out, int *fresh) {
  Bits bits;
  bits.kind = threadIdx.x, bits.seen = true;
  Bits *stored = (Bits *)fresh + threadIdx.x;
  stored->level = 0;
  stored->level += bits.kind;
  out[threadIdx.x] = bits.seen ? stored->level : 0;
}

__global__ void copies(int *out, int *fresh) {
  __shared__ int staged[N];
  int unset, loaded = fresh[threadIdx.x];
  staged[threadIdx.x] = loaded;
  __syncthreads();
  int chosen = threadIdx.x < N ? 1 : unset;
  fresh[threadIdx.x] = staged[N - 1 - threadIdx.x];
  float4 vector;
  vector.x = 1, vector.y = 2;
  float4 copy = vector;
  out[threadIdx.x] = chosen + copy.x + copy.y;
}

__device__ void split(int value, int &high, int *low) { high = value / 8, *low = value % 8; }

__global__ void set_later(int *out, int *fresh) {
  int high, low, leader_value, cleared[5];
  split(threadIdx.x, high, &low);
  memset(cleared, 0, sizeof cleared);
  if (threadIdx.x % 32 == 0) leader_value = 3;
  atomicExch(fresh + threadIdx.x, 1);
  out[threadIdx.x] = high + cleared[low % 5] + __shfl_sync(~0u, leader_value, 0) + fresh[threadIdx.x];
}

__global__ void absent_lanes_are_not_read(int *out, int *) {
  auto members = __ballot_sync(~0u, threadIdx.x < 16);
  if (threadIdx.x >= 16) return;
  int v = threadIdx.x;
  for (int d = 8; d > 0; d /= 2) v += __shfl_down_sync(members, v, d);
  int next = __shfl_down_sync(members, int(threadIdx.x), 1);
  __syncwarp();
  if (threadIdx.x == 0) out[N - 1] = v;
  if (threadIdx.x < 15) out[threadIdx.x] = next;
}

__global__ void uniform_exits(int *out, int *) {
  if (out[0] == -1) return;
  __syncthreads();
  for (int left = threadIdx.x; __syncthreads_or(left > 0);) left -= 20;
  if (threadIdx.x > 5) return;
  out[threadIdx.x] = __popcll(__activemask());
}

__global__ void fill_first(int *data) { data[0] = 1; }
__global__ void increment(int *data) { data[threadIdx.x]++; }

void managed_filled_by_both_sides() {
  int *data;
  cudaMallocManaged(&data, N * sizeof(int));
  fill_first<<<1, 1>>>(data);
  cudaDeviceSynchronize();
  for (int i = 1; i < N; i++) data[i] = 0;
  increment<<<1, N>>>(data);
  cudaFree(data);
}

int main() {
  managed_filled_by_both_sides();
  void (*kernels[])(int *, int *) = {padding,   bit_fields,    copies,
                                     set_later, uniform_exits, absent_lanes_are_not_read};
  for (auto kernel : kernels) {
    int *out, *fresh, host[2 * N];
    cudaMalloc(&out, N * sizeof(int));
    cudaMalloc(&fresh, sizeof host);
    cudaMemset(out, 0, N * sizeof(int));
    kernel<<<1, N>>>(out, fresh);
    cudaMemcpy(host, fresh, sizeof host, cudaMemcpyDeviceToHost);
    cudaFree(out), cudaFree(fresh);
  }
  return cudaGetLastError();
}
