// Races between streams, and with a host that has not waited.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int N = 128, BYTES = N * sizeof(int);
cudaStream_t first, second;

int *zeroed() {
  int *data;
  cudaMalloc(&data, BYTES);
  cudaMemset(data, 0, BYTES);
  cudaDeviceSynchronize();
  return data;
}

int *pinned(int value) {
  int *data;
  cudaMallocHost((void **)&data, BYTES);
  for (int i = 0; i < N; i++) data[i] = value;
  return data;
}

__global__ void fill_managed(int *data) { data[threadIdx.x] = threadIdx.x; }  // BUG

void managed_read_before_sync() {
  int *data;
  cudaMallocManaged(&data, BYTES);
  fill_managed<<<1, N>>>(data);
  for (int i = 0; i < N; i++) printf("%d\n", data[i]);  // BUG
}

__global__ void scale_managed(const int *factor, int *out) { out[threadIdx.x] = *factor * 2; }  // BUG

void managed_write_before_sync() {
  int *factor, *out = zeroed();
  cudaMallocManaged(&factor, sizeof(int));
  *factor = 1;
  scale_managed<<<1, N>>>(factor, out);
  *factor = 2;  // BUG
}

void download_read_before_sync() {
  int *device = zeroed(), *host = pinned(1);
  cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, first);  // BUG
  printf("%d\n", host[3]);                                              // BUG
}

void upload_buffer_reused() {
  int *device = zeroed(), *host = pinned(1);
  cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, first);  // BUG
  host[0] = 2;                                                          // BUG
}

__global__ void consume(const int *in, int *out) { out[threadIdx.x] = in[threadIdx.x]; }  // BUG

void upload_in_another_stream() {
  int *in = zeroed(), *out = zeroed(), *host = pinned(1);
  cudaMemcpyAsync(in, host, BYTES, cudaMemcpyHostToDevice, first);  // BUG
  consume<<<1, N, 0, second>>>(in, out);
}

__global__ void produce(int *out) { out[threadIdx.x] = 9; }  // BUG

void event_recorded_too_early() {
  int *out = zeroed(), *host = pinned(1);
  cudaEvent_t done;
  cudaEventCreate(&done);
  cudaEventRecord(done, first);
  produce<<<1, N, 0, first>>>(out);
  cudaStreamWaitEvent(second, done, 0);
  cudaMemcpyAsync(host, out, BYTES, cudaMemcpyDeviceToHost, second);  // BUG
}

__global__ void accumulate(int *total) { atomicAdd(total, 1); }  // BUG

void default_stream_and_non_blocking() {
  cudaStream_t independent;
  cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking);
  int *total = zeroed(), result;
  accumulate<<<1, N, 0, independent>>>(total);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);  // BUG
}

__global__ void overwrite(int *data) { data[threadIdx.x] = 3; }  // BUG

void freed_in_another_stream() {
  int *data, *other = zeroed();
  cudaEvent_t written;
  cudaEventCreate(&written);
  cudaMallocAsync((void **)&data, BYTES, first);
  overwrite<<<1, N, 0, first>>>(data);
  cudaEventRecord(written, first);
  for (int n = 0; n < 2; n++) accumulate<<<1, N, 0, second>>>(other);
  cudaFreeAsync(data, second);  // BUG
}

int main() {
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  void (*bugs[])() = {managed_read_before_sync, managed_write_before_sync, download_read_before_sync,
                      upload_buffer_reused,     upload_in_another_stream,  event_recorded_too_early,
                      default_stream_and_non_blocking, freed_in_another_stream};
  for (auto bug : bugs) bug(), cudaDeviceSynchronize();
}
