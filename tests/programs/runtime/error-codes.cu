// What the runtime answers to calls that are wrong, or only just right. The .out is an H100's.
#include <cstdio>
#include <initializer_list>

#define SHOW(call) show(#call, call)
void show(const char *call, cudaError_t error) {
  printf("%s: %s, last %d\n", call, cudaGetErrorName(error), cudaGetLastError());
}

__device__ int table[4];
__global__ void touch(int *p) { *p += 1; }
void CUDART_CB allocate(void *result) {
  void *p;
  *(cudaError_t *)result = cudaMalloc(&p, 4);
}

void memory() {
  int *d, *pinned, *managed, plain[64] = {}, other[64];
  void *p = plain;
  size_t size;
  cudaMalloc(&d, 256), cudaMallocHost(&pinned, 256), cudaMallocManaged(&managed, 256);
  SHOW(cudaMalloc(&p, 0));
  printf("null %d\n", p == nullptr);
  SHOW(cudaMalloc((void **)nullptr, 4));
  SHOW(cudaMallocHost(&p, 0));
  SHOW(cudaMallocManaged(&p, 0));
  SHOW(cudaMallocManaged(&p, 4, 0));
  SHOW(cudaHostAlloc(&p, 4, 0x100));
  SHOW(cudaFree(plain));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(d));
  SHOW(cudaFreeHost(plain));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMemcpy(d, plain, 256, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(plain, d, 256, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d, plain, 256, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(plain, d, 256, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(d, plain, 256, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(plain, d, 256, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(d, d + 32, 16, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d, d + 32, 16, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(other, plain, 256, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(other, plain, 256, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(other, plain, 256, cudaMemcpyDefault));
  SHOW(cudaMemcpy(pinned, plain, 256, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d, pinned, 256, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(managed, plain, 256, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(d, plain, 256, (cudaMemcpyKind)7));
  SHOW(cudaMemcpy(nullptr, plain, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(d, 8, plain, 16, 16, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(plain, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemcpyToSymbol(plain, other, 4));
  SHOW(cudaMemcpyToSymbol(table, other, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaGetSymbolSize(&size, plain));
  SHOW(cudaHostGetDevicePointer(&p, plain, 0));
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaHostRegister(plain, 256, 0));
  SHOW(cudaHostRegister(plain + 1, 8, 0));
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaHostRegister(pinned, 256, 0));
  SHOW(cudaHostRegister(plain, 0, 0));
  for (void *pointer : {(void *)d, (void *)pinned, (void *)managed, (void *)plain}) {
    cudaPointerAttributes a;
    cudaError_t error = cudaPointerGetAttributes(&a, pointer);
    printf("%d: type %d device %d, %d %d\n", error, a.type, a.device, a.devicePointer == pointer,
           a.hostPointer == pointer);
  }
  for (size_t width : {1, 512, 513}) cudaMallocPitch(&p, &size, width, 3), printf("pitch %zu\n", size);
}

void streams() {
  cudaStream_t s;
  cudaEvent_t recorded, fresh, untimed;
  float ms;
  int least, greatest;
  cudaEventCreate(&recorded), cudaEventCreate(&fresh);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventRecord(recorded), cudaEventRecord(untimed), cudaDeviceSynchronize();
  SHOW(cudaEventQuery(fresh));
  SHOW(cudaEventSynchronize(fresh));
  SHOW(cudaStreamWaitEvent(0, fresh));
  SHOW(cudaEventElapsedTime(&ms, recorded, fresh));
  SHOW(cudaEventElapsedTime(&ms, recorded, untimed));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventCreateWithFlags(&fresh, 64));
  SHOW(cudaStreamDestroy(0));
  SHOW(cudaStreamCreateWithFlags(&s, 8));
  cudaDeviceGetStreamPriorityRange(&least, &greatest);
  cudaStreamCreateWithPriority(&s, 0, -100);
  printf("priorities %d %d\n", least, greatest);
  cudaStreamGetPriority(s, &least);
  printf("clamped to %d\n", least);
  cudaError_t inside;
  cudaLaunchHostFunc(s, allocate, &inside);
  cudaStreamSynchronize(s);
  printf("in a callback: %s\n", cudaGetErrorName(inside));
}

void capture() {
  cudaStream_t s, side;
  cudaEvent_t fork;
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  int *d, *more, h;
  cudaStreamCreate(&s), cudaStreamCreate(&side), cudaEventCreate(&fork), cudaMalloc(&d, 4);
  SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(s, &graph));
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  SHOW(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamSynchronize(s));
  cudaStreamIsCapturing(s, &status);
  printf("status %d\n", status);
  SHOW(cudaMemsetAsync(d, 0, 4, s));
  SHOW(cudaStreamEndCapture(s, &graph));
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  SHOW(cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaStreamEndCapture(s, &graph));
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  SHOW(cudaMalloc(&more, 4));
  SHOW(cudaStreamEndCapture(s, &graph));
  cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed);
  SHOW(cudaMalloc(&more, 4));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaStreamEndCapture(s, &graph));
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, s), cudaStreamWaitEvent(side, fork);
  touch<<<1, 1, 0, side>>>(d);
  SHOW(cudaStreamEndCapture(s, &graph));
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, s);
  SHOW(cudaEventQuery(fork));
  SHOW(cudaStreamEndCapture(s, &graph));
}

void devices() {
  int value, *d;
  void *arguments[] = {&d};
  cudaDeviceProp properties;
  cudaMalloc(&d, 4);
  SHOW(cudaGetDeviceProperties(&properties, 1));
  SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)9999, 0));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaDeviceSetLimit((cudaLimit)99, 1));
  SHOW(cudaSetDeviceFlags(3));
  SHOW(cudaLaunchKernel((const void *)show, 1, 1, arguments));
  SHOW(cudaLaunchCooperativeKernel((const void *)touch, 100000, 32, arguments));
  SHOW(cudaFuncSetAttribute(touch, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, touch, 0, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, touch, 2048, 0));
  printf("%d blocks\n", value);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, touch, 32, 60000));
  printf("%d blocks\n", value);
  cudaFuncAttributes a;
  cudaFuncGetAttributes(&a, touch);
  printf("%d threads, %d dynamic, carveout %d\n", a.maxThreadsPerBlock, a.maxDynamicSharedSizeBytes,
         a.preferredShmemCarveout);
  value = 5;
  cudaMemcpyToSymbol(table, &value, 4);
  SHOW(cudaDeviceReset());
  cudaMemcpyFromSymbol(&value, table, 4);
  printf("after a reset %d\n", value);
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  memory(), streams(), capture(), devices();
}
