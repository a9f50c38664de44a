// Softmax, one workgroup per row. Most rows come out right,
// but a few turn into NaN. One character is to blame.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int ROWS = 6000, COLUMNS = 120, THREADS = 128;

// The largest value that any thread of the workgroup holds.
__device__ float largest(float value) {
  __shared__ float best[THREADS];
  int t = threadIdx.x;
  best[t] = value;
  __syncthreads();
  for (int step = THREADS / 2; step > 1; step /= 2) {
    if (t < step)
      best[t] = fmaxf(best[t], best[t + step]);
    __syncthreads();
  }
  return best[0];
}

// The sum of the values that the workgroup's threads hold.
__device__ float total(float value) {
  __shared__ float part[THREADS];
  int t = threadIdx.x;
  part[t] = value;
  __syncthreads();
  for (int step = THREADS / 2; step > 0; step /= 2) {
    if (t < step)
      part[t] += part[t + step];
    __syncthreads();
  }
  return part[0];
}

__global__ void softmax(const float *in, float *out) {
  int column = threadIdx.x;
  int i = blockIdx.x * COLUMNS + column;
  bool inside = column < COLUMNS;
  float score = inside ? in[i] : -INFINITY;

  // Subtracting the row's peak keeps expf from overflowing.
  float peak = largest(score);
  float weight = expf(score - peak);
  float sum = total(weight);
  float share = weight / sum;
  if (inside)
    out[i] = share;
}

int main() {
  // Gentle waves, and one very confident score in some rows.
  std::vector<float> scores(ROWS * COLUMNS);
  for (int i = 0; i < ROWS * COLUMNS; i++)
    scores[i] = 3 * std::sin(i * 0.1f);
  for (int row = 0; row < ROWS; row += 1000)
    scores[row * COLUMNS + 21 + row / 1000] = 100;

  size_t bytes = scores.size() * sizeof(float);
  float *in, *out;
  hipMalloc(&in, bytes);
  hipMalloc(&out, bytes);
  hipMemcpy(in, scores.data(), bytes, hipMemcpyHostToDevice);
  softmax<<<ROWS, THREADS>>>(in, out);
  std::vector<float> shares(scores.size());
  hipMemcpy(shares.data(), out, bytes, hipMemcpyDeviceToHost);

  int wrong = 0;
  for (int row = 0; row < ROWS; row++) {
    float sum = 0;
    for (int column = 0; column < COLUMNS; column++)
      sum += shares[row * COLUMNS + column];
    if (!(std::fabs(sum - 1) < 1e-3f)) {
      std::printf("row %d adds up to %g\n", row, std::fabs(sum));
      wrong++;
    }
  }
  std::printf("%d of %d rows are wrong\n", wrong, ROWS);
  hipFree(in);
  hipFree(out);
}
