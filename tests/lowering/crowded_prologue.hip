// More addresses depend only on threadIdx than the prologue has room for. Some are used in an inner loop,
// and later workgroups inherit the registers that hold them.
#include <hip/hip_runtime.h>

constexpr int ROWS = 48, GROUPS = 8, THREADS = 64;

__host__ __device__ int column(int row, int t) { return (t * (2 * row + 3) + 1) % THREADS; }

__global__ void gather(const int *in, int *out, int rounds) {
  __shared__ int rows[ROWS][THREADS];
  int t = threadIdx.x, sum = in[(blockIdx.x * 7 + t * t) % THREADS];
#pragma unroll
  for (int r = 0; r < ROWS; r++) rows[r][t] = r * t + blockIdx.x;
  __syncthreads();
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int r = 0; r < ROWS; r++) sum += *(&rows[r][0] + column(r, t));
    __syncthreads();
  }
  out[blockIdx.x * THREADS + t] = sum;
}

int main() {
  int *in, *out, wrong = 0;
  hipMallocManaged(&in, THREADS * sizeof(int));
  hipMallocManaged(&out, GROUPS * THREADS * sizeof(int));
  for (int t = 0; t < THREADS; t++) in[t] = t * 3;
  gather<<<GROUPS, THREADS>>>(in, out, 2);
  hipDeviceSynchronize();
  for (int i = 0; i < GROUPS * THREADS; i++) {
    int group = i / THREADS, t = i % THREADS, sum = in[(group * 7 + t * t) % THREADS];
    for (int r = 0; r < ROWS; r++) sum += 2 * (r * column(r, t) + group);
    wrong += out[i] != sum;
  }
  printf("%d wrong\n", wrong);
}
