// Something for every pane: a struct, a shared tile, divergence, a barrier and two streams.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

#include "tour.h"

constexpr int SIDE = 16, BLOCKS = 6;

__global__ void blur(const float *image, float *out, Window window) {
  __shared__ float tile[SIDE][SIDE];
  int x = threadIdx.x, y = threadIdx.y;
  int i = (blockIdx.x * SIDE + y) * SIDE + x;
  float pixel = image[i];
  tile[y][x] = pixel;
  __syncthreads();
  float mixed = 0;
  if (x % 8 < 5) {
    mixed = clamped(pixel + tile[y][x + 1], window);
  } else {
    mixed = pixel / (x - 7);
  }
  __syncthreads();
  out[i] = mixed;
}

__global__ void fill(int *counts) { counts[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

void report(int index, int pixel) {
  std::printf("[bold]pixel %d[/bold] is \x1b[31m%d\n", index, pixel);
}

int main() {
  std::vector<float> pixels(BLOCKS * SIDE * SIDE);
  for (int i = 0; i < (int)pixels.size(); i++)
    pixels[i] = (i % SIDE - 8) * (i % SIDE - 8) + (i / SIDE % SIDE - 8) * (i / SIDE % SIDE - 8);
  size_t bytes = pixels.size() * sizeof(float);
  float *image, *out;
  int *counts;
  hipMalloc(&image, bytes);
  hipMalloc(&out, bytes);
  hipMalloc(&counts, 400 * sizeof(int));
  hipMemcpy(image, pixels.data(), bytes, hipMemcpyHostToDevice);
  hipStream_t stream;
  hipStreamCreate(&stream);
  fill<<<4, 100, 0, stream>>>(counts);
  hipStreamSynchronize(stream);
  blur<<<BLOCKS, dim3(SIDE, SIDE)>>>(image, out, Window{10, 150});
  hipMemcpy(pixels.data(), out, bytes, hipMemcpyDeviceToHost);
  report(2, (int)pixels[2]);
  hipFree(image);
  hipFree(out);
  hipFree(counts);
}
