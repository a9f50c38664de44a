// For the scale benchmark: `scale WORKGROUPS`. Each wave reaches the marked line with some work behind it.
#include <hip/hip_runtime.h>

#include <cstdlib>

__global__ void smooth(float *data) {
  __shared__ float tile[256];
  int t = threadIdx.x;
  float centre = data[t];
  tile[t] = centre;
  __syncthreads();
  float left = tile[(t + 255) % 256], right = tile[(t + 1) % 256];
  float mean = (left + centre + right) / 3;
  if (blockIdx.x == 0) data[256 + t] = mean;  // @stop
}

int main(int, char **argv) {
  float *data;
  hipMalloc(&data, 512 * sizeof(float));
  smooth<<<std::atoi(argv[1]), 256>>>(data);
  hipDeviceSynchronize();
}
