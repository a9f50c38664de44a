#include <hip/hip_runtime.h>
__global__ void counted(int *data, int *flag) {
  __shared__ int s[64 * 32];
  int t = threadIdx.x;
  s[t * 32] = data[t];
  s[t] = data[t * 16];
  if (t < 16)
    atomicAdd(flag + 1, s[0]);
  if (blockIdx.x == 0)
    while (atomicAdd(flag, 0) == 0) {}
  else *(volatile int *)flag = 1;
}
__global__ void endless(unsigned *data) {
  for (unsigned k = 1; k; k += 2)
    for (int n = 0; n < 9; n++) data[n] += k;
}
int main(int count, char **) {
  int *data, *flag;
  hipMalloc(&data, 4096), hipMalloc(&flag, 8), hipMemset(data, 0, 4096), hipMemset(flag, 0, 8);
  if (count > 1) endless<<<1, 1>>>((unsigned *)data);
  counted<<<2, 64>>>(data, flag);
  hipFree(data), hipFree(flag);
}
