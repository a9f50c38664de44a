// Workloads for the history benchmark: `history WORKLOAD ROUNDS`.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <cstring>
#include <string>

__global__ void stream(const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 2 * x[i] + y[i];
}

__global__ void scan(const float *x, float *y) {
  __shared__ float tile[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  tile[t] = x[i];
  for (int step = 1; step < 256; step *= 2) {
    __syncthreads();
    float left = t >= step ? tile[t - step] : 0;
    __syncthreads();
    tile[t] += left;
  }
  y[i] = tile[t];
}

__global__ void scatter(const float *x, float *y, unsigned mask) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i * 2654435761u & mask] = x[i] + 1;
}

__global__ void hash(float *y, int rounds) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = i;
  for (int round = 0; round < rounds; round++) {
    value = (value ^ value >> 15) * 2654435761u;
    value += round;  // @loop
  }
  y[i] = value;
}

__global__ void stencil(const float *x, float *y, int side) {
  int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y, i = row * side + column;
  if (column > 0 && row > 0 && column < side - 1 && row < side - 1)
    y[i] = (x[i - 1] + x[i + 1] + x[i - side] + x[i + side]) / 4 + 1;
}

__global__ void transpose(const float *x, float *y, int side) {
  int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  y[column * side + row] = x[row * side + column] + 1;
}

__global__ void product(const float *x, float *y, int side) {
  int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < side; k++) sum += x[row * side + k] * x[k * side + column];
  y[row * side + column] += sum;
}

struct Particle {
  float position[2], speed[2];
};

__global__ void drift(Particle *particles, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  for (int axis = 0; axis < 2; axis++) particles[i].position[axis] += particles[i].speed[axis] + 1;
}

__global__ void attract(Particle *particles, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = particles[i].position[0], y = particles[i].position[1], pull = 0;
  for (int j = 0; j < count; j++) {
    float dx = particles[j].position[0] - x, dy = particles[j].position[1] - y;
    pull += dx * rsqrtf(dx * dx + dy * dy + 1);
  }
  particles[i].speed[0] += pull;
}

__global__ void running_sums(const float *x, float *y, int side) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < side; k++) y[row * side + k] = sum += x[row * side + k];
}

__global__ void histogram(const float *x, float *y) {
  atomicAdd(y + (unsigned)x[blockIdx.x * blockDim.x + threadIdx.x] * 2654435761u % 65536, 1.0f);
}

__global__ void converge(const float *x, float *y, bool *changed) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float next = (x[i] + y[i]) / 2 + i % 3;
  if (next != x[i]) *changed = true;
  y[i] = next;
}

__global__ void expand(const float *depths, float *reached, unsigned mask, int depth) {
  unsigned node = blockIdx.x * blockDim.x + threadIdx.x;
  if ((unsigned)depths[node] * 2654435761u >> 28 != depth) return;
  for (unsigned edge = 1; edge <= 4; edge++) reached[node * (40503 + edge) >> 3 & mask] = depth + 1;
}

__global__ void brighten(unsigned char *image, int side) {
  int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  if (column < side && row < side) image[row * side + column] += 3;
}

__global__ void relax(float *y, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < count - 1) y[i] = (y[i - 1] + y[i + 1]) / 2 + 1;
}

int main(int, char **argv) {
  std::string workload = argv[1];
  auto has = [&](const char *word) { return workload.find(word) != std::string::npos; };
  const int rounds = std::atoi(argv[2]), n = has("large") ? 1 << 26 : 1 << 22, blocks = n / 256;
  const size_t bytes = n * sizeof(float);
  const bool has_reader = has("read"), has_news = has("new-copies"), has_writer = has("write");
  const dim3 tiles(128, 128), tile(16, 16);
  float *input, *x, *y;
  if (has("pinned")) hipHostMalloc(&input, bytes);
  else input = (float *)std::malloc(bytes);
  for (int i = 0; i < 1 << 22; i++) input[i] = i;
  for (int i = 1 << 22; i < n; i += 1 << 22) std::memcpy(input + i, input, 4 << 22);
  bool *changed;
  hipMalloc(&changed, 1);
  hipMalloc(&x, bytes);
  has("flag") ? hipHostMalloc(&y, 1024) : has("managed") ? hipMallocManaged(&y, bytes) : hipMalloc(&y, bytes);
  hipMemcpy(x, input, bytes, hipMemcpyHostToDevice);
  if (has("managed")) std::memcpy(y, input, bytes);
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; has_news && i < n; i += 1024) input[i] = round;  // every page differs
    for (int i = 0; has_writer && i < n; i++) y[i] = i + round;
    if (has("copies")) hipMemcpy(x, input, bytes, hipMemcpyHostToDevice);
    if (has("reset")) hipMemcpy(y, input, bytes, hipMemcpyHostToDevice);
    if (has("memset")) hipMemset(y, 0, bytes);
    if (has("fresh")) hipFree(y), hipMalloc(&y, bytes);
    if (has("launches")) {
      for (int launch = 0; launch < 200; launch++) {
        stream<<<1, 256>>>(x, y);
        hipDeviceSynchronize();
      }
    } else if (has("scan")) scan<<<blocks / 4, 256>>>(x, y);
    else if (has("scatter")) scatter<<<blocks / 4, 256>>>(x, y, n - 1);
    else if (has("hash")) hash<<<4864, 256>>>(y, 30);
    else if (has("few-waves")) hash<<<2, 128>>>(y, 200000);
    else if (has("stencil")) round % 2 ? stencil<<<tiles, tile>>>(y, x, 2048) : stencil<<<tiles, tile>>>(x, y, 2048);
    else if (has("transpose")) transpose<<<tiles, tile>>>(x, y, 2048);
    else if (has("product")) product<<<dim3(20, 20), tile>>>(x, y, 320);
    else if (has("structs")) drift<<<blocks / 4, 256>>>((Particle *)x, n / 4);
    else if (has("bodies")) attract<<<64, 128>>>((Particle *)x, 8192);
    else if (has("rows")) running_sums<<<64, 128>>>(x, y, 500);
    else if (has("histogram")) histogram<<<blocks / 4, 256>>>(x, y);
    else if (has("converge")) converge<<<blocks, 256>>>(x, y, changed);
    else if (has("frontier")) expand<<<blocks / 4, 256>>>(x, y, n / 4 - 1, round % 16);
    else if (has("bytes")) brighten<<<tiles, tile>>>((unsigned char *)y, 2047);
    else if (has("racing")) relax<<<blocks, 256>>>(y, n);
    else stream<<<blocks, 256>>>(x, y);
    hipDeviceSynchronize();
    if (has("results")) hipMemcpy(input, y, bytes, hipMemcpyDeviceToHost);
    for (int i = 0; has_reader && i < n; i += 16) input[0] += y[i];  // every cache line
  }
}
