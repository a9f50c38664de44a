// Correct uses of the runtime, one family after another. The .out is an H200's.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#define MUST(call) must(call, __LINE__)
void must(cudaError_t error, int line) {
  if (error) printf("line %d: %s\n", line, cudaGetErrorName(error));
}

__global__ void affine(int *values, int count, int factor, int term) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = values[i] * factor + term;
}

struct Odd {
  char tag;
  double weight;
  short parts[3];
};
__global__ void unpack(char first, Odd odd, bool flag, float4 quad, short last, double *out) {
  *out = first + odd.tag + odd.weight + odd.parts[2] + flag + quad.w + last;
}

__global__ void greet(int number) { printf("device %d\n", number); }

unsigned hash(const void *data, size_t bytes) {
  unsigned h = 0;
  for (size_t i = 0; i < bytes; i++) h = h * 31 + ((const unsigned char *)data)[i];
  return h;
}

void arguments() {
  double *out;
  MUST(cudaMallocManaged(&out, sizeof *out));
  unpack<<<1, 1>>>(1, Odd{2, 0.5, {0, 0, 30}}, true, make_float4(0, 0, 0, 400), 5000, out);
  MUST(cudaDeviceSynchronize());
  printf("arguments %.1f\n", *out);
  MUST(cudaFree(out));
}

void output_order() {
  printf("host 1\n");
  greet<<<1, 1>>>(1);
  printf("host 2\n");
  MUST(cudaDeviceSynchronize());
  printf("host 3\n");
}

void boxes() {
  std::vector<unsigned char> in(10 * 6 * 4), out(in.size());
  std::iota(in.begin(), in.end(), 1);
  cudaExtent whole = make_cudaExtent(10, 6, 4);
  cudaPitchedPtr box;
  MUST(cudaMalloc3D(&box, whole));
  MUST(cudaMemset3D(box, 0xee, whole));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(in.data(), 10, 10, 6), copy.srcPos = make_cudaPos(1, 2, 1);
  copy.dstPtr = box, copy.dstPos = make_cudaPos(3, 0, 2);
  copy.extent = make_cudaExtent(5, 3, 2), copy.kind = cudaMemcpyHostToDevice;
  MUST(cudaMemcpy3D(&copy));
  MUST(cudaMemset2D((char *)box.ptr + 1, box.pitch, 7, 2, 5));
  MUST(cudaMemcpy2D((char *)box.ptr + 6 * box.pitch, box.pitch, (char *)box.ptr + 12 * box.pitch, box.pitch, 9, 2,
                    cudaMemcpyDeviceToDevice));
  copy = {};
  copy.srcPtr = box, copy.dstPtr = make_cudaPitchedPtr(out.data(), 10, 10, 6);
  copy.extent = whole, copy.kind = cudaMemcpyDeviceToHost;
  MUST(cudaMemcpy3DAsync(&copy));
  MUST(cudaStreamSynchronize(0));
  printf("boxes %08x\n", hash(out.data(), out.size()));
  MUST(cudaFree(box.ptr));
}

// An asynchronous copy has read plain memory by the time that it returns, whatever its size.
void staging(int count) {
  std::vector<int> values(count, 1);
  int *d;
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMallocAsync(&d, count * sizeof(int), stream));
  MUST(cudaMemsetAsync(d, 0, count * sizeof(int), stream));
  affine<<<1, 32, 0, stream>>>(d, count, 0, 9);
  MUST(cudaMemcpyAsync(d, values.data(), count * sizeof(int), cudaMemcpyHostToDevice, stream));
  values.assign(count, 2);
  affine<<<(count + 255) / 256, 256, 0, stream>>>(d, count, 3, 4);
  MUST(cudaMemcpyAsync(values.data(), d, count * sizeof(int), cudaMemcpyDeviceToHost, stream));
  printf("staging %d: %d %d\n", count, values.front(), values.back());
  MUST(cudaFreeAsync(d, stream));
  MUST(cudaStreamDestroy(stream));
}

// The two ranges share a page with each other, and their outer pages with other data.
void registered() {
  constexpr int N = 3000;
  std::vector<int> all(2 * N + 2, 1);
  int *first = &all[1], *second = first + N, *d;
  MUST(cudaHostRegister(first, N * sizeof(int), cudaHostRegisterMapped));
  MUST(cudaHostRegister(second, N * sizeof(int), cudaHostRegisterMapped));
  std::iota(first, first + 2 * N, 0);
  MUST(cudaHostGetDevicePointer(&d, first, 0));
  affine<<<12, 256>>>(d, N, 2, 1);
  all.front() = all.back() = -7;
  MUST(cudaMemcpyAsync(second + N - 5, first, 5 * sizeof(int), cudaMemcpyDefault));
  MUST(cudaDeviceSynchronize());
  printf("registered %08x\n", hash(all.data(), all.size() * sizeof(int)));
  MUST(cudaHostUnregister(first));
  MUST(cudaHostUnregister(second));
  printf("unregistered %08x\n", hash(all.data(), all.size() * sizeof(int)));
}

void CUDART_CB add_hundred(void *value) { *(int *)value += 100; }
void CUDART_CB tell(cudaStream_t, cudaError_t status, void *value) {
  printf("callback %d sees %d\n", status, *(int *)value);
}

void callbacks() {
  int *value;
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMallocHost(&value, sizeof *value));
  *value = 1;
  affine<<<1, 1, 0, stream>>>(value, 1, 2, 0);
  MUST(cudaLaunchHostFunc(stream, add_hundred, value));
  affine<<<1, 1, 0, stream>>>(value, 1, 3, 0);
  MUST(cudaStreamAddCallback(stream, tell, value, 0));
  MUST(cudaStreamSynchronize(stream));
  MUST(cudaFreeHost(value));
}

void captured_graph() {
  int *d, result[2], one[2] = {1, 1};
  cudaStream_t stream, side;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo info;
  cudaStreamCreate(&stream), cudaStreamCreate(&side), cudaEventCreate(&fork), cudaEventCreate(&join);
  MUST(cudaMalloc(&d, sizeof one));
  MUST(cudaMemcpy(d, one, sizeof one, cudaMemcpyHostToDevice));
  for (int term : {1, 50}) {
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    affine<<<1, 2, 0, stream>>>(d, 2, 1, term);
    cudaEventRecord(fork, stream), cudaStreamWaitEvent(side, fork);
    affine<<<1, 1, 0, stream>>>(d, 1, 2, 0);
    affine<<<1, 1, 0, side>>>(d + 1, 1, 3, 0);
    cudaEventRecord(join, side), cudaStreamWaitEvent(stream, join);
    MUST(cudaMemcpyAsync(result, d, sizeof result, cudaMemcpyDeviceToHost, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(term == 1 ? cudaGraphInstantiate(&executable, graph) : cudaGraphExecUpdate(executable, graph, &info));
    size_t nodes;
    MUST(cudaGraphGetNodes(graph, nullptr, &nodes));
    MUST(cudaGraphDestroy(graph));
    for (int round = 0; round < 3; round++) MUST(cudaGraphLaunch(executable, stream));
    MUST(cudaStreamSynchronize(stream));
    printf("captured %zu nodes: %d %d\n", nodes, result[0], result[1]);
  }
  MUST(cudaGraphExecDestroy(executable));
  MUST(cudaFree(d));
}

void built_graph() {
  int *d, *result, count = 1, factor = 2, term = 5;
  cudaMalloc(&d, sizeof *d), cudaMallocHost(&result, sizeof *result);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t fill, kernel, copy, host;
  void *parameters[] = {&d, &count, &factor, &term};
  cudaKernelNodeParams launch = {(void *)affine, dim3(1), dim3(1), 0, parameters, nullptr};
  cudaMemsetParams pattern = {d, 0, 1000, 4, 1, 1};
  cudaHostNodeParams function = {add_hundred, result};
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &pattern));
  MUST(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch));
  MUST(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, result, d, sizeof *d, cudaMemcpyDeviceToHost));
  MUST(cudaGraphAddHostNode(&host, graph, &copy, 1, &function));
  MUST(cudaGraphInstantiate(&executable, graph));
  for (factor = 3; factor < 5; factor++) {
    MUST(cudaGraphLaunch(executable, 0));
    MUST(cudaDeviceSynchronize());
    printf("built %d\n", *result);
    MUST(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  }
  cudaFree(d), cudaFreeHost(result);
}

void threads() {
  int results[4];
  std::vector<std::thread> workers;
  cudaSetDevice(5);
  for (int id = 0; id < 4; id++)
    workers.emplace_back([id, &results] {
      int *d;
      MUST(cudaGetLastError());
      MUST(cudaMalloc(&d, sizeof *d));
      MUST(cudaMemsetAsync(d, 0, sizeof *d, cudaStreamPerThread));
      for (int round = 0; round < 20; round++) affine<<<1, 1, 0, cudaStreamPerThread>>>(d, 1, 1, id + round);
      MUST(cudaMemcpyAsync(&results[id], d, sizeof *d, cudaMemcpyDeviceToHost, cudaStreamPerThread));
      MUST(cudaStreamSynchronize(cudaStreamPerThread));
      MUST(cudaFree(d));
    });
  for (auto &worker : workers) worker.join();
  printf("threads %d %d %d %d, main's error %d\n", results[0], results[1], results[2], results[3],
         cudaGetLastError());
}

void long_queue() {
  int *d, total;
  float milliseconds;
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop), cudaMalloc(&d, sizeof *d), cudaMemset(d, 0, sizeof *d);
  MUST(cudaEventRecord(start));
  for (int i = 0; i < 1500; i++) affine<<<1, 1>>>(d, 1, 1, i);
  MUST(cudaEventRecord(stop));
  while (cudaEventQuery(stop) == cudaErrorNotReady) {}
  MUST(cudaGetLastError());
  MUST(cudaEventElapsedTime(&milliseconds, start, stop));
  MUST(cudaMemcpy(&total, d, sizeof total, cudaMemcpyDeviceToHost));
  printf("long queue %d, time passed %d\n", total, milliseconds > 0);
  cudaFree(d);
}

// Reads and writes a pinned buffer through the C library while a kernel works on another.
void files() {
  constexpr int BYTES = 1 << 16;
  char *text;
  int *busy;
  cudaMallocHost(&text, 2 * BYTES), cudaMallocHost(&busy, sizeof *busy);
  memset(text, 'x', BYTES), *busy = 0;
  FILE *file = tmpfile();
  affine<<<1, 1>>>(busy, 1, 1, 1);
  size_t written = fwrite(text, 1, BYTES, file);
  rewind(file);
  size_t got = fread(text + BYTES, 1, BYTES, file);
  MUST(cudaDeviceSynchronize());
  printf("files %zu %zu %c %d\n", written, got, text[2 * BYTES - 1], *busy);
  cudaFreeHost(text), cudaFreeHost(busy);
}

int main() {
  arguments(), output_order(), boxes(), staging(64), staging(100000), registered(), callbacks();
  captured_graph(), built_graph(), threads(), long_queue(), files();
  MUST(cudaDeviceSynchronize());
}
