__device__ int factor;

__device__ int scale(int value) {
  return value * factor;
}
