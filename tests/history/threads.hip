// Kernels that run on several threads. The tests say which of them deserve to.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__device__ unsigned churn(unsigned value, int rounds) {
  for (int round = 0; round < rounds; round++) value = value * 1664525 + 1013904223;
  return value;
}

KERNEL in_place(unsigned *data, unsigned *other, int rounds) {
  unsigned unset;
  if (threadIdx.x % 5 == 0) unset = blockIdx.x;
  data[INDEX] = churn(data[INDEX] + other[INDEX / 2] + unset, rounds + blockIdx.x % 7 * rounds);
}

KERNEL scattered(unsigned *data, unsigned *other, int rounds) {
  __shared__ unsigned tile[64];
  tile[threadIdx.x] = churn(data[INDEX], rounds);
  __syncthreads();
  other[INDEX * 2654435761u % 32768] += tile[63 - threadIdx.x];
}

// The first workgroups only read, so threads start before anything is known to be written.
KERNEL writes_late(unsigned *data, unsigned *, int rounds) {
  unsigned value = churn(data[INDEX], rounds + 200);
  if (blockIdx.x > 100) data[INDEX] = value;
}

// Many workgroups write the same words, but all with one value.
KERNEL raises_flags(unsigned *data, unsigned *other, int rounds) {
  const unsigned value = data[INDEX] = churn(data[INDEX], rounds);
  if (value % 3 == 0) ((char *)other)[value % 999] = rounds;
}

// Tiles of 13 by 4 bytes share words with their neighbours, but no byte.
KERNEL shares_words(unsigned *data, unsigned *, int rounds) {
  const int column = blockIdx.x / 32 * 13 + threadIdx.x % 16, row = blockIdx.x % 32 * 4 + threadIdx.x / 16;
  char &cell = ((char *)data)[row * 211 + column];
  if (threadIdx.x % 16 < 13) cell = churn(cell, rounds);
}

KERNEL shares_bytes(unsigned *data, unsigned *, int rounds) {
  char &cell = ((char *)data)[blockIdx.x * 63 + threadIdx.x];
  cell = churn(cell + blockIdx.x, rounds) >> 9;
}

KERNEL flags_differ(unsigned *data, unsigned *other, int rounds) {
  if (churn(data[INDEX], rounds) % 3 == 0) other[threadIdx.x] = blockIdx.x / 7;
}

KERNEL flags_differ_in_size(unsigned *data, unsigned *other, int rounds) {
  if (churn(data[INDEX], rounds) % 3) return;
  if (blockIdx.x / 7 % 2) other[threadIdx.x] = 1;
  else ((char *)other)[4 * threadIdx.x + 1] = 1;
}

KERNEL flag_is_read(unsigned *data, unsigned *other, int rounds) {
  if (churn(data[INDEX], rounds) % 64 == 0 && other[blockIdx.x % 300] != 7) other[blockIdx.x % 300] = 7, data[INDEX]++;
}

KERNEL chained(unsigned *data, unsigned *, int rounds) {
  data[INDEX + 64] += churn(data[INDEX], rounds);
}

KERNEL chained_late(unsigned *data, unsigned *, int rounds) {
  unsigned value = churn(data[INDEX], rounds + 200);
  if (blockIdx.x > 100) data[INDEX + 64] = value;
}

KERNEL one_counter(unsigned *data, unsigned *other, int rounds) {
  other[0] = churn(other[0] + blockIdx.x, rounds);
}

KERNEL last_wins(unsigned *data, unsigned *other, int rounds) {
  other[INDEX * 7919 % 1021] = churn(data[INDEX] + INDEX, rounds);
}

struct Block {
  unsigned words[40];
};

KERNEL copies_blocks(unsigned *data, unsigned *, int rounds) {
  Block *blocks = (Block *)data;
  if (threadIdx.x == churn(0, rounds) % 64) blocks[blockIdx.x + 1] = blocks[blockIdx.x];
}

KERNEL faults(unsigned *data, unsigned *, int rounds) {
  data[INDEX + (blockIdx.x % 150 == 149) * 1000000] = churn(data[INDEX], rounds);
}

KERNEL counts_and_faults(unsigned *data, unsigned *other, int rounds) {
  data[INDEX + (blockIdx.x % 150 == 9) * 1000000] = churn(atomicAdd(other, 1), rounds);
}

KERNEL counts_and_prints(unsigned *data, unsigned *other, int rounds) {
  data[INDEX] = churn(atomicAdd(other, 1), rounds);
  if (INDEX % 9000 == 0) printf("%u\n", data[INDEX]);
}

// Its workgroups are short, but for one that needs several turns.
KERNEL uneven(unsigned *data, unsigned *, int rounds) {
  data[INDEX] = churn(data[INDEX], blockIdx.x == 400 ? rounds : 10);
}

// `strides` lays out rows of `width` lanes, eight workgroups to a line, and each lane's three words.
// The last lane of each workgroup has its last word `slip` further on.
KERNEL laid_out(unsigned *data, const int *strides, int width, int slip) {
  const int lane = threadIdx.x % width * strides[0] + threadIdx.x / width * strides[1];
  const int group = blockIdx.x % 8 * strides[2] + blockIdx.x / 8 * strides[3];
  for (int word = 0; word < 3; word++) {
    unsigned &cell = data[lane + group + word * strides[4] + (word == 2 && threadIdx.x == 63) * slip];
    cell = churn(cell + blockIdx.x, 8);
  }
}

// Each lane changes the cell that `places` gives it, if any. With `straight`, that is its own.
template <class Cell> __device__ void change(Cell *data, const int *places, bool straight) {
  const int place = places[INDEX];
  Cell *cell = data + (straight ? INDEX : place);
  if (place >= 0) *cell = churn(*cell + blockIdx.x, 8) >> 3;
}

KERNEL placed(void *data, const int *places, int size, int straight) {
  if (size == 1) change((char *)data, places, straight);
  else if (size == 4) change((unsigned *)data, places, straight);
  else change((long *)data, places, straight);
}

KERNEL roomy(unsigned *data, unsigned *, int rounds) {
  unsigned table[64];
  for (int n = 0; n < 64; n++) table[n] = churn(data[INDEX % 64] + n, rounds);
  if (blockIdx.x < 512) data[64 + INDEX] = table[threadIdx.x];
}
