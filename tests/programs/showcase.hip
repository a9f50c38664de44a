// One of everything that an expression can meet. The tests stop at the lines marked STOP.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace physics {
constexpr float gravity = 9.75f;
constexpr long below = -3;
enum class Phase : unsigned char { Solid, Liquid = 5, Gas };
__device__ int table[3] = {10, 20, 30};
}  // namespace physics

enum Access { READ = 1, WRITE = 2, RUN = 4 };
typedef float real;
typedef float native4 __attribute__((ext_vector_type(4)));

__constant__ float weights[4] = {0.5f, 1.5f, 2.5f, 3.5f};
__managed__ int managed_count = 7;

struct Tag { int tag; };
struct Mass { double mass; };
struct Particle : Tag, Mass {
  static constexpr int axes = 3;
  float3 position;
  unsigned kind : 3;
  int charge : 5;
  union { int bits; float weight; };
  Particle *next;
  __device__ double energy(double speed) const {
    double half_mass = mass / 2;
    return half_mass * speed * speed * axes;
  }
};
struct Shared : virtual Tag { int own; };
struct Limits { int low, high; };
__device__ float3 corner(int t) { return make_float3(t, 2, 3); }

template <class T, int N> __device__ T total(const T (&items)[N]) {
  T sum = 0;
  for (int i = 0; i < N; i++) {
    sum += items[i];  // STOP template
  }
  return sum;
}

__device__ int factorial(int n) {
  int doubled = 2 * n;
  if (n <= 1) return doubled / 2;
  return n * factorial(n - 1);
}

__global__ void showcase(const float *input, float *output, int n, Limits limits) {
  __shared__ int tile[4][20];
  extern __shared__ __align__(16) real scratch[];
  int t = threadIdx.x;
  int i = blockIdx.x * blockDim.x + t;
  tile[t / 20][t % 20] = t * t;
  scratch[t] = t + 0.5f;
  __syncthreads();

  Particle particle;
  particle.tag = t, particle.mass = 4, particle.position = corner(t);
  particle.kind = 5, particle.charge = -t % 16, particle.weight = 1, particle.next = nullptr;
  Shared diamond;
  diamond.tag = 8, diamond.own = 9;
  int counts[3] = {t, 2, 3};
  int &second = counts[1];
  char word[8] = "lane\n";
  const char *greeting = "hello";
  const float *mine = input + i;
  bool odd = t & 1;
  signed char tiny = -t;
  unsigned short narrow = 65000 + t;
  unsigned wrapped = 3u - t;
  long wide = -5000000000L * t;
  uint64_t hash = 0x9E3779B97F4A7C15 * t;
  __int128 huge = (__int128)t << 100;
  __half half_value = __float2half(t * 0.25f);
  native4 packed = {1, 2, 3, (float)t};
  std::array<int, 2> pair = {t, std::min(-t, 0)};
  physics::Phase phase = physics::Phase::Liquid;
  Access access = Access(READ | RUN);
  real ratio = *mine / (i - 90) * physics::gravity;
  double root = std::sqrt(i == 5 || i == 150 ? -1.0 : i);
  auto [low, high] = limits;
  auto shifted = [&, t](int by) {
    return t + by + counts[2];  // STOP lambda
  };
  float result = physics::table[1] + weights[2] + managed_count + physics::below;  // STOP kernel

  if (odd) {
    int t = 1000 + i;
    result += t;  // STOP branch
  }
  result += shifted(low + high) + total(counts) + particle.energy(3) + factorial(4);
  if (i < n) output[i] = result + ratio + root;
}

int main() {
  const int n = 160;
  float *input, *output, host[n];
  for (int i = 0; i < n; i++) host[i] = i * 0.5f;
  hipMalloc(&input, sizeof host);
  hipMalloc(&output, sizeof host);
  hipMemcpy(input, host, sizeof host, hipMemcpyHostToDevice);
  showcase<<<2, 80, 80 * sizeof(float)>>>(input, output, n, Limits{-1, 6});
  hipMemcpy(host, output, sizeof host, hipMemcpyDeviceToHost);
  printf("%g\n", host[0]);
}
