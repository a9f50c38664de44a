// A host that uses mapped memory in every way between launches: `mapped SEED`.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <cstring>

constexpr int WORDS = 1 << 17;

__global__ void stir(unsigned *data, int first) {
  int i = first + blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = data[i] * 3 + 1;
}

int main(int, char **argv) {
  const int seed = std::atoi(argv[1]);
  unsigned *data, sum = 0;
  static unsigned plain[WORDS + 1];
  std::srand(seed);
  if (seed % 3 == 0) hipMallocManaged(&data, 4 * WORDS);
  if (seed % 3 == 1) hipHostMalloc(&data, 4 * WORDS);
  if (seed % 3 == 2) hipHostRegister(data = plain + 1, 4 * WORDS, 0);
  std::memset(data, 0, 4 * WORDS);
  for (int round = 0; round < 40; round++) {
    for (int deeds = std::rand() % 4; deeds--;) {
      const int at = std::rand() % (WORDS / 2), count = 1 + std::rand() % (std::rand() % 2 ? 8 : WORDS / 2);
      switch (std::rand() % 5) {
        case 0: data[at] = round; break;
        case 1: sum += data[at]; break;
        case 2: std::memset(data, 0, 4 * count); break;  // often what a stale copy holds
        case 3: data[at + count] = sum, hipMemset(data + at, round, 4 * count); break;
        case 4: hipMemset(data + at, 1, 4 * count), hipDeviceSynchronize(), data[at] = 0; break;
      }
      hipDeviceSynchronize();
    }
    stir<<<256, 256>>>(data, std::rand() % 2 * (WORDS / 2));
    hipDeviceSynchronize();
  }
}
