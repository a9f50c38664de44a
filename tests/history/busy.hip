// A host thread counts in pinned memory, and watches a word that the kernels only ever raise.
// With an argument, a forked process does.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

enum { RAISED, COUNT, DONE, WRONG, WORDS };

__global__ void put(int *data, int value) {
  data[RAISED] = value;
}

void keep_busy(volatile int *shared) {
  for (int count = 0, last = 0; !shared[DONE]; usleep(100)) {
    const int now = shared[RAISED];
    if (now < last || shared[COUNT] != count) shared[WRONG] = true;
    shared[COUNT] = ++count;
    last = now;
  }
}

int main(int argc, char **) {
  int *data;
  hipHostMalloc(&data, 4 * WORDS);
  std::thread other;
  if (argc == 1) other = std::thread(keep_busy, data);
  else if (!fork()) keep_busy(data), _exit(0);
  for (int value = 1; value <= 4; value++) {
    put<<<1, 1>>>(data, value);
    hipDeviceSynchronize();
    usleep(2000);
  }
  data[DONE] = true;
  if (argc == 1) other.join();
  wait(nullptr);
  return data[WRONG];
}
