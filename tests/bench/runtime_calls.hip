// Times runtime calls from inside the program, and memcpy beside them. Prints "name microseconds" lines.
#include <hip/hip_runtime.h>

#include <chrono>

__global__ void bump(int *value) { *value += 1; }

template <class Work> void time(const char *name, int times, Work work) {
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; i++) work();
  std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  printf("%s %f\n", name, taken.count() / times);
}

int main() {
  constexpr size_t LARGE = 256 << 20;
  int *value, small[64] = {};
  // Volatile, or the compiler would see that the yardstick only fills its target, and call memset.
  char *large, *twin, *volatile source = (char *)malloc(LARGE), *volatile target = (char *)malloc(LARGE);
  hipMalloc(&value, sizeof small), hipMalloc(&large, LARGE), hipMalloc(&twin, LARGE);
  memset(source, 1, LARGE), memset(target, 2, LARGE);

  time("launch", 10000, [&] { bump<<<1, 1>>>(value), hipDeviceSynchronize(); });
  time("small-up", 10000, [&] { hipMemcpy(value, small, sizeof small, hipMemcpyHostToDevice); });
  time("small-down", 10000, [&] { hipMemcpy(small, value, sizeof small, hipMemcpyDeviceToHost); });
  time("memcpy", 4, [&] { memcpy(target, source, LARGE); });
  for (int times : {1, 4}) {
    time(times == 1 ? "first-up" : "up", times, [&] { hipMemcpy(large, source, LARGE, hipMemcpyHostToDevice); });
    time(times == 1 ? "first-across" : "across", times,
         [&] { hipMemcpy(twin, large, LARGE, hipMemcpyDeviceToDevice), hipDeviceSynchronize(); });
  }
  time("down", 4, [&] { hipMemcpy(target, twin, LARGE, hipMemcpyDeviceToHost); });
  return hipGetLastError() || target[LARGE - 1] != 1;
}
