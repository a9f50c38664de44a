// Ways to write mapped memory that are easy to miss, or to take for the device's: `unseen WAY`.
#include <hip/hip_runtime.h>

#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <thread>

constexpr int WORDS = 1 << 17, FAR = WORDS / 2;

__global__ void dawdle(int *data, int rounds) {
  for (int round = 0; round < rounds; round++) data[1] = round;
}

__global__ void look(int *data, int *seen) {
  *seen = data[0] + data[FAR];
}

__global__ void finish(int *data, int *seen) {}

void write_in_child(int *cell, int value) {
  if (!fork()) *cell = value, _exit(0);
  wait(nullptr);
}

int main(int, char **argv) {
  const std::string way = argv[1];
  int *data, *seen;
  hipStream_t aside;
  hipHostMalloc(&data, 4 * WORDS);
  hipMalloc(&seen, 4);
  hipStreamCreateWithFlags(&aside, hipStreamNonBlocking);
  data[1] = 0;
  if (way == "thread") {
    std::thread other([shared = (volatile int *)data] {
      while (!shared[1]) {}
      shared[0] = 7;
      while (!shared[2]) std::this_thread::yield();
    });
    dawdle<<<1, 1>>>(data, 1000000);
    hipDeviceSynchronize();
    data[2] = 1;
    other.join();
  } else if (way == "polling") {
    dawdle<<<1, 1>>>(data, 10000);
    if (hipStreamQuery(0) != hipSuccess) data[0] = 7;
    hipMemsetAsync(seen, 0, 4, aside);
    hipDeviceSynchronize();
  }
  for (int round = 0; round < 4; round++) {
    dawdle<<<1, 1>>>(data, 10);
    hipDeviceSynchronize();
    if (way == "plain" && round == 3) data[FAR] = 7;  // @plain
  }
  if (way == "fork") write_in_child(data + FAR, 7);
  if (way == "freed") data[0] = 7;
  look<<<1, 1>>>(data, seen);
  if (way == "freed") {
    hipDeviceSynchronize();
    data[FAR] = 1;
    hipHostFree(data);
  }
  if (way == "fork") hipDeviceSynchronize(), write_in_child(data + FAR, 1);
  finish<<<1, 1>>>(data, seen);
  hipDeviceSynchronize();
}
