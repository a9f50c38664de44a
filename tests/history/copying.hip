// A host that copies and fills in every way between launches: `copying SEED`.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdlib>

constexpr int WORDS = 5 << 16, BYTES = 4 * WORDS; // enough for the paths of large copies

__global__ void stir(unsigned *data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int at = i; at < WORDS; at += 1021) data[at] = data[at] * 3 + 1;
}

int main(int, char **argv) {
  const int seed = std::atoi(argv[1]);
  static unsigned plain[WORDS];
  unsigned *mapped, *first, *second;
  std::srand(seed);
  seed % 2 ? hipMallocManaged(&mapped, BYTES) : hipHostMalloc(&mapped, BYTES);
  hipMalloc(&first, BYTES);
  hipMalloc(&second, BYTES);
  unsigned *const buffers[] = {mapped, first, second, plain};
  for (int round = 0; round < 40; round++) {
    if (seed % 3 == 0 && round % 20 < 15) std::fill(mapped, mapped + WORDS, round / 3);
    for (int deeds = std::rand() % 4; deeds--;) {
      unsigned *const to = buffers[std::rand() % 3], *const from = buffers[std::rand() % 4];
      const int at = std::rand() % 5000, count = 1 + std::rand() % (WORDS - 10000);
      switch (std::rand() % 7) {
        case 0: mapped[count] = plain[count] = round; break;
        case 1: hipMemsetD16((char *)to + 2 * at, 0x1234 + round, count); break;
        case 2: hipMemset2D(to + at, 4000, round, 1 + at % 4000, 20); break;
        case 3: hipMemcpy(to + at, from + 5000, 4 * count, hipMemcpyDefault); break; // which may overlap
        case 4: hipMemcpy2D(to + at, 3000, from, 5000, 1 + at % 3000, 30, hipMemcpyDefault); break;
        case 5: hipMemcpy(to, from, BYTES, hipMemcpyDefault); break;
        case 6: // the same data again, up to one word
          hipMemcpy(plain, to, BYTES, hipMemcpyDefault), plain[count]++;
          hipMemcpy(to, plain, BYTES, hipMemcpyDefault);
      }
      hipDeviceSynchronize();
    }
    stir<<<1, 64>>>(buffers[std::rand() % 2 * (1 + std::rand() % 2)]);
    hipDeviceSynchronize();
  }
}
