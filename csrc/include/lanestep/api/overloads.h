// The C++ forms of the runtime calls, which take typed pointers, kernels and device variables.

#define __LANESTEP_OVERLOAD template <class T> inline API(Error_t)

__LANESTEP_OVERLOAD API(Malloc)(T **pointer, size_t bytes) { return API(Malloc)((void **)pointer, bytes); }
__LANESTEP_OVERLOAD API(MallocPitch)(T **pointer, size_t *pitch, size_t width, size_t height) {
  return API(MallocPitch)((void **)pointer, pitch, width, height);
}
__LANESTEP_OVERLOAD API(MallocManaged)(T **pointer, size_t bytes, unsigned flags = API(MemAttachGlobal)) {
  return API(MallocManaged)((void **)pointer, bytes, flags);
}
__LANESTEP_OVERLOAD API(MallocHost)(T **pointer, size_t bytes, unsigned flags = 0) {
  return flags ? API(HostAlloc)((void **)pointer, bytes, flags) : API(MallocHost)((void **)pointer, bytes);
}
__LANESTEP_OVERLOAD API(HostAlloc)(T **pointer, size_t bytes, unsigned flags = 0) {
  return API(HostAlloc)((void **)pointer, bytes, flags);
}
__LANESTEP_OVERLOAD API(HostGetDevicePointer)(T **device_pointer, void *pointer, unsigned flags) {
  return API(HostGetDevicePointer)((void **)device_pointer, pointer, flags);
}
__LANESTEP_OVERLOAD API(MallocAsync)(T **pointer, size_t bytes, API(Stream_t) stream) {
  return API(MallocAsync)((void **)pointer, bytes, stream);
}
__LANESTEP_OVERLOAD API(MallocFromPoolAsync)(T **pointer, size_t bytes, API(MemPool_t) pool,
                                             API(Stream_t) stream) {
  return API(MallocFromPoolAsync)((void **)pointer, bytes, pool, stream);
}
__LANESTEP_OVERLOAD API(MallocAsync)(T **pointer, size_t bytes, API(MemPool_t) pool, API(Stream_t) stream) {
  return API(MallocFromPoolAsync)((void **)pointer, bytes, pool, stream);
}
inline API(Error_t) API(EventCreate)(API(Event_t) *event, unsigned flags) {
  return API(EventCreateWithFlags)(event, flags);
}

// A device variable is named by the address of its shadow on the host.
#define __LANESTEP_SHADOW(symbol) ((const void *)__builtin_addressof(symbol))
__LANESTEP_OVERLOAD API(GetSymbolAddress)(void **pointer, const T &symbol) {
  return API(GetSymbolAddress)(pointer, __LANESTEP_SHADOW(symbol));
}
__LANESTEP_OVERLOAD API(GetSymbolSize)(size_t *bytes, const T &symbol) {
  return API(GetSymbolSize)(bytes, __LANESTEP_SHADOW(symbol));
}
__LANESTEP_OVERLOAD API(MemcpyToSymbol)(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                        API(MemcpyKind) kind = API(MemcpyHostToDevice)) {
  return API(MemcpyToSymbol)(__LANESTEP_SHADOW(symbol), from, bytes, offset, kind);
}
__LANESTEP_OVERLOAD API(MemcpyToSymbolAsync)(const T &symbol, const void *from, size_t bytes,
                                             size_t offset = 0, API(MemcpyKind) kind = API(MemcpyHostToDevice),
                                             API(Stream_t) stream = 0) {
  return API(MemcpyToSymbolAsync)(__LANESTEP_SHADOW(symbol), from, bytes, offset, kind, stream);
}
__LANESTEP_OVERLOAD API(MemcpyFromSymbol)(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                          API(MemcpyKind) kind = API(MemcpyDeviceToHost)) {
  return API(MemcpyFromSymbol)(to, __LANESTEP_SHADOW(symbol), bytes, offset, kind);
}
__LANESTEP_OVERLOAD API(MemcpyFromSymbolAsync)(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                               API(MemcpyKind) kind = API(MemcpyDeviceToHost),
                                               API(Stream_t) stream = 0) {
  return API(MemcpyFromSymbolAsync)(to, __LANESTEP_SHADOW(symbol), bytes, offset, kind, stream);
}
#undef __LANESTEP_SHADOW

__LANESTEP_OVERLOAD API(LaunchKernel)(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                                      API(Stream_t) stream = 0) {
  return API(LaunchKernel)((const void *)kernel, grid, block, arguments, shared, stream);
}
__LANESTEP_OVERLOAD API(LaunchCooperativeKernel)(T *kernel, dim3 grid, dim3 block, void **arguments,
                                                 size_t shared = 0, API(Stream_t) stream = 0) {
  return API(LaunchCooperativeKernel)((const void *)kernel, grid, block, arguments, shared, stream);
}
#if __cplusplus >= 201103L
template <class... Parameters, class... Arguments>
inline API(Error_t) API(LaunchKernelEx)(const API(LaunchConfig_t) *config, void (*kernel)(Parameters...),
                                        Arguments &&...arguments) {
  return __lanestep::with_parameters(
      kernel, [&](void **parameters) { return API(LaunchKernelExC)(config, (const void *)kernel, parameters); },
      static_cast<Arguments &&>(arguments)...);
}
#endif
__LANESTEP_OVERLOAD API(FuncGetAttributes)(API(FuncAttributes) *attributes, T *kernel) {
  return API(FuncGetAttributes)(attributes, (const void *)kernel);
}
__LANESTEP_OVERLOAD API(FuncSetAttribute)(T *kernel, API(FuncAttribute) attribute, int value) {
  return API(FuncSetAttribute)((const void *)kernel, attribute, value);
}
__LANESTEP_OVERLOAD API(FuncSetCacheConfig)(T *kernel, __LANESTEP_FUNC_CACHE preference) {
  return API(FuncSetCacheConfig)((const void *)kernel, preference);
}
__LANESTEP_OVERLOAD API(FuncSetSharedMemConfig)(T *kernel, API(SharedMemConfig) banks) {
  return API(FuncSetSharedMemConfig)((const void *)kernel, banks);
}

__LANESTEP_OVERLOAD API(OccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks, T *kernel, int threads,
                                                                   size_t shared) {
  return API(OccupancyMaxActiveBlocksPerMultiprocessor)(blocks, (const void *)kernel, threads, shared);
}
__LANESTEP_OVERLOAD API(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int *blocks, T *kernel, int threads,
                                                                            size_t shared, unsigned flags) {
  return API(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(blocks, (const void *)kernel, threads, shared,
                                                                 flags);
}
__LANESTEP_OVERLOAD API(OccupancyMaxPotentialBlockSize)(int *blocks, int *threads, T *kernel, size_t shared = 0,
                                                        int most = 0) {
  return API(OccupancyMaxPotentialBlockSize)(blocks, threads, (const void *)kernel, shared, most);
}
__LANESTEP_OVERLOAD API(OccupancyMaxPotentialBlockSizeWithFlags)(int *blocks, int *threads, T *kernel,
                                                                 size_t shared = 0, int most = 0, unsigned = 0) {
  return API(OccupancyMaxPotentialBlockSize)(blocks, threads, (const void *)kernel, shared, most);
}
__LANESTEP_OVERLOAD API(OccupancyAvailableDynamicSMemPerBlock)(size_t *shared, T *kernel, int blocks,
                                                               int threads) {
  return API(OccupancyAvailableDynamicSMemPerBlock)(shared, (const void *)kernel, blocks, threads);
}
__LANESTEP_OVERLOAD API(OccupancyMaxActiveClusters)(int *clusters, T *kernel,
                                                    const API(LaunchConfig_t) *config) {
  return API(OccupancyMaxActiveClusters)(clusters, (const void *)kernel, config);
}
__LANESTEP_OVERLOAD API(OccupancyMaxPotentialClusterSize)(int *blocks, T *kernel,
                                                          const API(LaunchConfig_t) *config) {
  return API(OccupancyMaxPotentialClusterSize)(blocks, (const void *)kernel, config);
}

// Tries every block size, because only the caller's function knows the shared bytes that each one needs.
template <class SharedBytes, class T>
inline API(Error_t) API(OccupancyMaxPotentialBlockSizeVariableSMem)(int *blocks, int *threads, T *kernel,
                                                                    SharedBytes shared_for, int most = 0) {
  API(FuncAttributes) attributes;
  __LANESTEP_DEVICE_PROP device;
  if (API(Error_t) error = API(FuncGetAttributes)(&attributes, kernel)) return error;
  if (API(Error_t) error = API(GetDeviceProperties)(&device, 0)) return error;
  if (most <= 0 || most > attributes.maxThreadsPerBlock) most = attributes.maxThreadsPerBlock;
  *blocks = *threads = 0;
  for (int size = most; size > 0; size = (size - 1) / device.warpSize * device.warpSize) {
    int active;
    if (API(Error_t) error =
            API(OccupancyMaxActiveBlocksPerMultiprocessor)(&active, kernel, size, shared_for(size)))
      return error;
    active *= device.multiProcessorCount;
    if (active * size > *blocks * *threads) *blocks = active, *threads = size;
  }
  return API(Success);
}

#ifdef __LANESTEP_HIP_NAMES

__LANESTEP_OVERLOAD hipHostMalloc(T **pointer, size_t bytes, unsigned flags = 0) {
  return hipHostMalloc((void **)pointer, bytes, flags);
}
__LANESTEP_OVERLOAD hipGetFuncBySymbol(hipFunction_t *function, T *kernel) {
  return hipGetFuncBySymbol(function, (const void *)kernel);
}

#else

// These changed their parameters in CUDA 12 and 13. Programs of either age are accepted.
inline cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, cudaMemLocation where, unsigned,
                                        cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(pointer, bytes, where.type == cudaMemLocationTypeDevice ? where.id : -1, stream);
}
inline cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice,
                                 cudaMemLocation where) {
  return cudaMemAdvise(pointer, bytes, advice, where.type == cudaMemLocationTypeDevice ? where.id : -1);
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, cudaGraphNode_t *, char *,
                                        size_t) {
  return cudaGraphInstantiate(executable, graph);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t *,
                                       cudaGraphExecUpdateResult *result) {
  cudaGraphExecUpdateResultInfo info;
  cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
  if (result) *result = info.result;
  return error;
}

// Only plain edges are supported, so the type is left incomplete and a program can pass only null.
struct cudaGraphEdgeData;
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                            const cudaGraphNode_t *to, const cudaGraphEdgeData *, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, count);
}
inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                                cudaGraphEdgeData *, size_t *count) {
  return cudaGraphNodeGetDependencies(node, nodes, count);
}

#endif

#undef __LANESTEP_OVERLOAD
