// Runs a kernel over a list of inputs, one for each thread, and prints a line for each expression in it.
// A line shows a hash of all the results; with any argument, the program prints the results themselves.
#pragma once
#include <cstdio>
#include <cstring>

struct Table {
  static constexpr int ROWS = 256, COLUMNS = 64;
  unsigned long long bits[ROWS][COLUMNS];
  int rows;

  template <class T> __device__ void put(int row, T value) {
    unsigned long long raw = 0;
    memcpy(&raw, &value, sizeof value);
    bits[row][threadIdx.x] = raw;
    if (threadIdx.x == 0) rows = row + 1;
  }
};

// A program defines EXPRESSIONS(X) as a list of X(expression), then uses these two on it.
#define TABLE_ROW(...) table->put(row++, __VA_ARGS__);
#define TABLE_NAME(...) #__VA_ARGS__,

template <class T, int N>
int tabulate(void (*kernel)(const T *, int, Table *), const T (&in)[N], const char *const *names,
             bool in_full) {
  static Table table;
  Table *d_table;
  T *d_in;
  cudaMalloc(&d_in, sizeof in);
  cudaMalloc(&d_table, sizeof table);
  cudaMemset(d_table, 0, sizeof table);
  cudaMemcpy(d_in, in, sizeof in, cudaMemcpyHostToDevice);
  kernel<<<1, N>>>(d_in, N, d_table);
  cudaMemcpy(&table, d_table, sizeof table, cudaMemcpyDeviceToHost);
  for (int row = 0; row < table.rows; row++) {
    unsigned long long hash = 0;
    for (int i = 0; i < N; i++) {
      hash = (hash ^ hash >> 29 ^ table.bits[row][i]) * 0x9e3779b97f4a7c15;
      if (in_full) printf("%s [%d] %llx\n", names[row], i, table.bits[row][i]);
    }
    if (!in_full) printf("%08llx %s\n", hash >> 32, names[row]);
  }
  cudaFree(d_in);
  cudaFree(d_table);
  return cudaGetLastError() != cudaSuccess;
}
