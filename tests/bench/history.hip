// Workloads for the history benchmark: `history WORKLOAD [ROUNDS]`.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <string>
#include <vector>

__global__ void stream(const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 2 * x[i] + y[i];
}

__global__ void scan(const float *x, float *y) {
  __shared__ float tile[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  tile[t] = x[i];
  for (int step = 1; step < 256; step *= 2) {
    __syncthreads();
    float left = t >= step ? tile[t - step] : 0;
    __syncthreads();
    tile[t] += left;
  }
  y[i] = tile[t];
}

__global__ void scatter(const float *x, float *y, unsigned mask) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i * 2654435761u & mask] = x[i] + 1;
}

__global__ void hash(float *y, int rounds) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = i;
  for (int round = 0; round < rounds; round++) {
    value = (value ^ value >> 15) * 2654435761u;
    value += round;  // @loop
  }
  y[i] = value;
}

int main(int argc, char **argv) {
  std::string workload = argv[1];
  int rounds = argc > 2 ? std::atoi(argv[2]) : 100;
  const int n = 1 << 22, blocks = n / 256;
  std::vector<float> ones(n, 1);
  float *x, *y;
  hipMalloc(&x, n * sizeof(float));
  workload == "managed" ? hipMallocManaged(&y, n * sizeof(float)) : hipMalloc(&y, n * sizeof(float));
  hipMemcpy(x, ones.data(), n * sizeof(float), hipMemcpyHostToDevice);
  for (int round = 0; round < rounds; round++) {
    ones[round] = round;
    if (workload == "copies") hipMemcpy(x, ones.data(), n * sizeof(float), hipMemcpyHostToDevice);
    if (workload == "stream" || workload == "managed" || workload == "copies") stream<<<blocks, 256>>>(x, y);
    if (workload == "scan") scan<<<blocks / 4, 256>>>(x, y);
    if (workload == "scatter") scatter<<<blocks / 4, 256>>>(x, y, n - 1);
    if (workload == "hash") hash<<<4864, 256>>>(y, 30);
    if (workload == "few-waves") hash<<<2, 128>>>(y, 200000);
    for (int launch = 0; workload == "launches" && launch < 200; launch++) {
      stream<<<1, 256>>>(x, y);
      hipDeviceSynchronize();
    }
    hipDeviceSynchronize();
  }
}
