// A host thread counts in pinned memory, and watches a word that the kernels only ever raise.
#include <hip/hip_runtime.h>

#include <atomic>
#include <thread>

__global__ void put(int *data, int value) {
  data[0] = value;
}

int main() {
  int *data;
  hipHostMalloc(&data, 8);
  std::atomic<bool> done = false, wrong = false;
  std::thread other([&, shared = (volatile int *)data] {
    for (int count = 0, last = 0; !done; std::this_thread::sleep_for(std::chrono::microseconds(100))) {
      const int now = shared[0];
      if (now < last || shared[1] != count) wrong = true;
      shared[1] = ++count;
      last = now;
    }
  });
  for (int value = 1; value <= 4; value++) {
    put<<<1, 1>>>(data, value);
    hipDeviceSynchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  done = true;
  other.join();
  return wrong;
}
