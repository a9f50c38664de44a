// A local array that AMD's back end would place in shared memory, beyond what an H100 allows a block.
#include <cstdio>

__global__ void count_digits(const char *text) {
  unsigned char counts[136] = {};
  for (const char *c = text; *c; c++) counts[(*c + threadIdx.x) % 136]++;
  printf("%d\n", counts[text[0]]);
}

int main() {
  char *text;
  cudaMallocManaged(&text, 8);
  strcpy(text, "31331");
  count_digits<<<1, 1>>>(text);
  return cudaGetLastError() || cudaDeviceSynchronize();
}
