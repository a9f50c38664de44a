#include <hip/hip_runtime.h>

#include <string>
#include <thread>

__device__ int launches;

__global__ void square(int *data) {
  data[threadIdx.x] *= data[threadIdx.x]; // @square
  if (threadIdx.x == 0) launches++;
}

int sum(const std::vector<int> &values) {
  int total = 0; // @total
  for (int value : values) {
    total += value; // @add
  }
  return total;
}

void crash(int *pointer) {
  *pointer = 1; // @crash
}

int main(int count, char **) {
  std::vector<int> values{1, 2, 3, 4};
  int *on_device, first = 0;
  hipMalloc(&on_device, 16);
  hipMemcpy(on_device, values.data(), 16, hipMemcpyHostToDevice);
  square<<<1, 4>>>(on_device);                             // @launch-square
  hipMemcpy(&first, on_device + 3, 4, hipMemcpyDeviceToHost); // @wait
  hipMemcpy(values.data(), on_device, 16, hipMemcpyDeviceToHost); // @after
  int total = sum(values); // @call-sum
  std::thread([&] {
    hipFree(on_device); // @thread
  }).join();
  if (count > 1) crash(nullptr);
  printf("total %d\n", total);
}
