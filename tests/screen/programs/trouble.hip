// The first argument chooses what goes wrong.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <string>

__global__ void overrun(int *data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n)
    data[i] = i;
}

__global__ void race(int *data) {
  __shared__ int slots[128];
  slots[threadIdx.x] = threadIdx.x + 1;
  data[threadIdx.x % 100] = slots[127 - threadIdx.x];
}

__global__ void endless(int *data) {
  for (unsigned turn = 1; turn; turn += 2)
    data[threadIdx.x] = turn;
}

int main(int, char **argv) {
  std::string mode = argv[1];
  int *data, number = 0, sum = 0;
  hipMalloc(&data, 100 * sizeof(int));
  if (mode == "overrun") overrun<<<2, 64>>>(data, 100);
  if (mode == "race") race<<<1, 128>>>(data);
  if (mode == "endless") endless<<<8, 64>>>(data);
  while (mode == "chatter") std::printf("line %d\n", number++);
  while (mode == "input" && std::scanf("%d", &number) == 1) sum += number;
  hipDeviceSynchronize();
  std::printf("sum %d\n", sum);
  hipFree(data);
}
