// Loops of each kind, structs returned through memory, and a template that host and device both use.
#include <hip/hip_runtime.h>

struct Point {
  static constexpr int axes = 2;
  int x, y;
};
struct Path {
  Point ends[2];
  double lengths[4];
};
__constant__ float weights[16];

__device__ Path path_from(int x) {
  return {{{x, 1}, {2, 3}}, {0.5}}; // @path
}

template <class T> __host__ __device__ T halved(T value) {
  return value / 2;
}

__global__ void habits(int *out) {
  __shared__ int tile[128];
  int t = threadIdx.x, n = 0;
  tile[t] = t;
  while (n < 2) { // @while
    n++;          // @up
  }
  do {
    n--;           // @down
  } while (n > 0); // @do-test
  do {
    n++; // @again
  }
  while (n < 2); // @own-line
  Path path = path_from(t);
  struct { unsigned low : 3, high : 5; } bits = {};
  bits.high = 9; // @high
  bits.low = 1;
  bits.high = 2;
  if (t == 5)
    n = 9;                                                            // @rare
  out[t] = halved(n) + halved(weights[0]) + path.ends[0].x + tile[t]; // @sum
}

int main() {
  int *out;
  Point origin{4, int(halved(10.0))};
  hipMalloc(&out, 128 * sizeof(int)); // @origin
  habits<<<2, 128>>>(out);
  hipDeviceSynchronize();
  hipSetDevice(99);
  return origin.x;
}
