// Every runtime call: LANESTEP_CALL(name without its prefix, (parameters), (the words that the stub sends)).
// The function of that name in host/api answers it. A call without a row here is a build error.

// Devices
LANESTEP_CALL(GetDeviceCount, (int *count), (count))
LANESTEP_CALL(GetDevice, (int *device), (device))
LANESTEP_CALL(SetDevice, (int device), (device))
LANESTEP_CALL(ChooseDevice, (int *device, const __LANESTEP_DEVICE_PROP *wanted), (device, wanted))
LANESTEP_CALL(GetDeviceProperties, (__LANESTEP_DEVICE_PROP *properties, int device), (properties, device))
LANESTEP_CALL(DeviceGetAttribute,
  (int *value, __LANESTEP_DEVICE_ATTRIBUTE attribute, int device), (value, attribute, device))
LANESTEP_CALL(DeviceGetPCIBusId, (char *text, int length, int device), (text, length, device))
LANESTEP_CALL(SetDeviceFlags, (unsigned flags), (flags))
LANESTEP_CALL(GetDeviceFlags, (unsigned *flags), (flags))
LANESTEP_CALL(DeviceSetLimit, (__LANESTEP_LIMIT limit, size_t value), (limit, value))
LANESTEP_CALL(DeviceGetLimit, (size_t *value, __LANESTEP_LIMIT limit), (value, limit))
LANESTEP_CALL(DeviceSetCacheConfig, (__LANESTEP_FUNC_CACHE preference), (preference))
LANESTEP_CALL(DeviceGetCacheConfig, (__LANESTEP_FUNC_CACHE *preference), (preference))
LANESTEP_CALL(DeviceSetSharedMemConfig, (API(SharedMemConfig) banks), (banks))
LANESTEP_CALL(DeviceGetSharedMemConfig, (API(SharedMemConfig) *banks), (banks))
LANESTEP_CALL(DeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
LANESTEP_CALL(DeviceEnablePeerAccess, (int peer, unsigned flags), (peer, flags))
LANESTEP_CALL(DeviceDisablePeerAccess, (int peer), (peer))
LANESTEP_CALL(DeviceGetStreamPriorityRange, (int *least, int *greatest), (least, greatest))
LANESTEP_CALL(DeviceSynchronize, (void), ())
LANESTEP_CALL(DeviceReset, (void), ())
LANESTEP_CALL(DriverGetVersion, (int *version), (version))
LANESTEP_CALL(RuntimeGetVersion, (int *version), (version))
LANESTEP_CALL(ProfilerStart, (void), ())
LANESTEP_CALL(ProfilerStop, (void), ())

// Allocation
LANESTEP_CALL(Malloc, (void **pointer, size_t bytes), (pointer, bytes))
LANESTEP_CALL(MallocPitch,
  (void **pointer, size_t *pitch, size_t width, size_t height), (pointer, pitch, width, height))
LANESTEP_CALL(Malloc3D,
  (API(PitchedPtr) *pointer, API(Extent) extent), (pointer, extent.width, extent.height, extent.depth))
LANESTEP_CALL(MallocManaged,
  (void **pointer, size_t bytes, unsigned flags LANESTEP_DEFAULT(API(MemAttachGlobal))),
  (pointer, bytes, flags))
LANESTEP_CALL(MallocHost, (void **pointer, size_t bytes), (pointer, bytes))
LANESTEP_CALL(HostAlloc, (void **pointer, size_t bytes, unsigned flags), (pointer, bytes, flags))
LANESTEP_CALL(Free, (void *pointer), (pointer))
LANESTEP_CALL(FreeHost, (void *pointer), (pointer))
LANESTEP_CALL(HostRegister, (void *pointer, size_t bytes, unsigned flags), (pointer, bytes, flags))
LANESTEP_CALL(HostUnregister, (void *pointer), (pointer))
LANESTEP_CALL(HostGetDevicePointer,
  (void **device_pointer, void *pointer, unsigned flags), (device_pointer, pointer, flags))
LANESTEP_CALL(HostGetFlags, (unsigned *flags, void *pointer), (flags, pointer))
LANESTEP_CALL(PointerGetAttributes,
  (__LANESTEP_POINTER_ATTRIBUTES *attributes, const void *pointer), (attributes, pointer))
LANESTEP_CALL(MemGetInfo, (size_t *available, size_t *total), (available, total))
LANESTEP_CALL(MemPrefetchAsync,
  (const void *pointer, size_t bytes, int device, API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (pointer, bytes, device, stream))
LANESTEP_CALL(MemAdvise,
  (const void *pointer, size_t bytes, API(MemoryAdvise) advice, int device), (pointer, bytes, advice, device))
LANESTEP_CALL(StreamAttachMemAsync,
  (API(Stream_t) stream, void *pointer, size_t bytes LANESTEP_DEFAULT(0),
   unsigned flags LANESTEP_DEFAULT(API(MemAttachSingle))),
  (stream, pointer, bytes, flags))
LANESTEP_CALL(GetSymbolAddress, (void **pointer, const void *symbol), (pointer, symbol))
LANESTEP_CALL(GetSymbolSize, (size_t *bytes, const void *symbol), (bytes, symbol))

// Stream-ordered allocation
LANESTEP_CALL(MallocAsync, (void **pointer, size_t bytes, API(Stream_t) stream), (pointer, bytes, stream))
LANESTEP_CALL(MallocFromPoolAsync,
  (void **pointer, size_t bytes, API(MemPool_t) pool, API(Stream_t) stream), (pointer, bytes, pool, stream))
LANESTEP_CALL(FreeAsync, (void *pointer, API(Stream_t) stream), (pointer, stream))
LANESTEP_CALL(DeviceGetDefaultMemPool, (API(MemPool_t) *pool, int device), (pool, device))
LANESTEP_CALL(DeviceGetMemPool, (API(MemPool_t) *pool, int device), (pool, device))
LANESTEP_CALL(DeviceSetMemPool, (int device, API(MemPool_t) pool), (device, pool))
LANESTEP_CALL(MemPoolCreate, (API(MemPool_t) *pool, const API(MemPoolProps) *properties), (pool, properties))
LANESTEP_CALL(MemPoolDestroy, (API(MemPool_t) pool), (pool))
LANESTEP_CALL(MemPoolSetAttribute,
  (API(MemPool_t) pool, API(MemPoolAttr) attribute, void *value), (pool, attribute, value))
LANESTEP_CALL(MemPoolGetAttribute,
  (API(MemPool_t) pool, API(MemPoolAttr) attribute, void *value), (pool, attribute, value))
LANESTEP_CALL(MemPoolTrimTo, (API(MemPool_t) pool, size_t bytes), (pool, bytes))

// Copies and fills
LANESTEP_CALL(Memcpy,
  (void *to, const void *from, size_t bytes, API(MemcpyKind) kind), (to, from, bytes, kind))
LANESTEP_CALL(MemcpyAsync,
  (void *to, const void *from, size_t bytes, API(MemcpyKind) kind, API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to, from, bytes, kind, stream))
LANESTEP_CALL(MemcpyPeer,
  (void *to, int to_device, const void *from, int from_device, size_t bytes),
  (to, to_device, from, from_device, bytes))
LANESTEP_CALL(MemcpyPeerAsync,
  (void *to, int to_device, const void *from, int from_device, size_t bytes,
   API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to, to_device, from, from_device, bytes, stream))
LANESTEP_CALL(Memcpy2D,
  (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
   API(MemcpyKind) kind),
  (to, to_pitch, from, from_pitch, width, height, kind))
LANESTEP_CALL(Memcpy2DAsync,
  (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
   API(MemcpyKind) kind, API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to, to_pitch, from, from_pitch, width, height, kind, stream))
LANESTEP_CALL(Memcpy3D, (const API(Memcpy3DParms) *copy), (copy))
LANESTEP_CALL(Memcpy3DAsync,
  (const API(Memcpy3DParms) *copy, API(Stream_t) stream LANESTEP_DEFAULT(0)), (copy, stream))
LANESTEP_CALL(MemcpyToSymbol,
  (const void *symbol, const void *from, size_t bytes, size_t offset LANESTEP_DEFAULT(0),
   API(MemcpyKind) kind LANESTEP_DEFAULT(API(MemcpyHostToDevice))),
  (symbol, from, bytes, offset, kind))
LANESTEP_CALL(MemcpyToSymbolAsync,
  (const void *symbol, const void *from, size_t bytes, size_t offset, API(MemcpyKind) kind,
   API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (symbol, from, bytes, offset, kind, stream))
LANESTEP_CALL(MemcpyFromSymbol,
  (void *to, const void *symbol, size_t bytes, size_t offset LANESTEP_DEFAULT(0),
   API(MemcpyKind) kind LANESTEP_DEFAULT(API(MemcpyDeviceToHost))),
  (to, symbol, bytes, offset, kind))
LANESTEP_CALL(MemcpyFromSymbolAsync,
  (void *to, const void *symbol, size_t bytes, size_t offset, API(MemcpyKind) kind,
   API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to, symbol, bytes, offset, kind, stream))
LANESTEP_CALL(Memset, (void *to, int value, size_t bytes), (to, value, bytes))
LANESTEP_CALL(MemsetAsync,
  (void *to, int value, size_t bytes, API(Stream_t) stream LANESTEP_DEFAULT(0)), (to, value, bytes, stream))
LANESTEP_CALL(Memset2D,
  (void *to, size_t pitch, int value, size_t width, size_t height), (to, pitch, value, width, height))
LANESTEP_CALL(Memset2DAsync,
  (void *to, size_t pitch, int value, size_t width, size_t height, API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to, pitch, value, width, height, stream))
LANESTEP_CALL(Memset3D,
  (API(PitchedPtr) to, int value, API(Extent) extent),
  (to.ptr, to.pitch, to.ysize, value, extent.width, extent.height, extent.depth))
LANESTEP_CALL(Memset3DAsync,
  (API(PitchedPtr) to, int value, API(Extent) extent, API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to.ptr, to.pitch, to.ysize, value, extent.width, extent.height, extent.depth, stream))

// Streams and events
LANESTEP_CALL(StreamCreate, (API(Stream_t) *stream), (stream))
LANESTEP_CALL(StreamCreateWithFlags, (API(Stream_t) *stream, unsigned flags), (stream, flags))
LANESTEP_CALL(StreamCreateWithPriority,
  (API(Stream_t) *stream, unsigned flags, int priority), (stream, flags, priority))
LANESTEP_CALL(StreamDestroy, (API(Stream_t) stream), (stream))
LANESTEP_CALL(StreamGetFlags, (API(Stream_t) stream, unsigned *flags), (stream, flags))
LANESTEP_CALL(StreamGetPriority, (API(Stream_t) stream, int *priority), (stream, priority))
LANESTEP_CALL(StreamSetAttribute,
  (API(Stream_t) stream, API(StreamAttrID) attribute, const API(StreamAttrValue) *value),
  (stream, attribute, value))
LANESTEP_CALL(StreamSynchronize, (API(Stream_t) stream), (stream))
LANESTEP_CALL(StreamQuery, (API(Stream_t) stream), (stream))
LANESTEP_CALL(StreamWaitEvent,
  (API(Stream_t) stream, API(Event_t) event, unsigned flags LANESTEP_DEFAULT(0)), (stream, event, flags))
LANESTEP_CALL(StreamAddCallback,
  (API(Stream_t) stream, API(StreamCallback_t) callback, void *data, unsigned flags),
  (stream, callback, data, flags))
LANESTEP_CALL(LaunchHostFunc,
  (API(Stream_t) stream, API(HostFn_t) function, void *data), (stream, function, data))
LANESTEP_CALL(EventCreate, (API(Event_t) *event), (event))
LANESTEP_CALL(EventCreateWithFlags, (API(Event_t) *event, unsigned flags), (event, flags))
LANESTEP_CALL(EventDestroy, (API(Event_t) event), (event))
LANESTEP_CALL(EventRecord, (API(Event_t) event, API(Stream_t) stream LANESTEP_DEFAULT(0)), (event, stream))
LANESTEP_CALL(EventRecordWithFlags,
  (API(Event_t) event, API(Stream_t) stream LANESTEP_DEFAULT(0), unsigned flags LANESTEP_DEFAULT(0)),
  (event, stream, flags))
LANESTEP_CALL(EventSynchronize, (API(Event_t) event), (event))
LANESTEP_CALL(EventQuery, (API(Event_t) event), (event))
LANESTEP_CALL(EventElapsedTime,
  (float *milliseconds, API(Event_t) start, API(Event_t) stop), (milliseconds, start, stop))

// Kernels
LANESTEP_CALL(LaunchKernel,
  (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared LANESTEP_DEFAULT(0),
   API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, arguments, shared, stream))
LANESTEP_CALL(LaunchCooperativeKernel,
  (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared LANESTEP_DEFAULT(0),
   API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, arguments, shared, stream))
LANESTEP_CALL(LaunchKernelExC,
  (const API(LaunchConfig_t) *config, const void *kernel, void **arguments), (config, kernel, arguments))
LANESTEP_CALL(FuncGetAttributes, (API(FuncAttributes) *attributes, const void *kernel), (attributes, kernel))
LANESTEP_CALL(FuncSetAttribute,
  (const void *kernel, API(FuncAttribute) attribute, int value), (kernel, attribute, value))
LANESTEP_CALL(FuncSetCacheConfig,
  (const void *kernel, __LANESTEP_FUNC_CACHE preference), (kernel, preference))
LANESTEP_CALL(FuncSetSharedMemConfig, (const void *kernel, API(SharedMemConfig) banks), (kernel, banks))
LANESTEP_CALL(OccupancyMaxActiveBlocksPerMultiprocessor,
  (int *blocks, const void *kernel, int threads, size_t shared), (blocks, kernel, threads, shared))
LANESTEP_CALL(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
  (int *blocks, const void *kernel, int threads, size_t shared, unsigned flags),
  (blocks, kernel, threads, shared, flags))
LANESTEP_CALL(OccupancyMaxPotentialBlockSize,
  (int *blocks, int *threads, const void *kernel, size_t shared LANESTEP_DEFAULT(0),
   int most LANESTEP_DEFAULT(0)),
  (blocks, threads, kernel, shared, most))
LANESTEP_CALL(OccupancyAvailableDynamicSMemPerBlock,
  (size_t *shared, const void *kernel, int blocks, int threads), (shared, kernel, blocks, threads))
LANESTEP_CALL(OccupancyMaxActiveClusters,
  (int *clusters, const void *kernel, const API(LaunchConfig_t) *config), (clusters, kernel, config))
LANESTEP_CALL(OccupancyMaxPotentialClusterSize,
  (int *blocks, const void *kernel, const API(LaunchConfig_t) *config), (blocks, kernel, config))

// Graphs
LANESTEP_CALL(StreamBeginCapture, (API(Stream_t) stream, API(StreamCaptureMode) mode), (stream, mode))
LANESTEP_CALL(StreamEndCapture, (API(Stream_t) stream, API(Graph_t) *graph), (stream, graph))
LANESTEP_CALL(StreamIsCapturing, (API(Stream_t) stream, API(StreamCaptureStatus) *status), (stream, status))
LANESTEP_CALL(GraphCreate, (API(Graph_t) *graph, unsigned flags), (graph, flags))
LANESTEP_CALL(GraphClone, (API(Graph_t) *clone, API(Graph_t) graph), (clone, graph))
LANESTEP_CALL(GraphDestroy, (API(Graph_t) graph), (graph))
LANESTEP_CALL(GraphGetNodes,
  (API(Graph_t) graph, API(GraphNode_t) *nodes, size_t *count), (graph, nodes, count))
LANESTEP_CALL(GraphGetRootNodes,
  (API(Graph_t) graph, API(GraphNode_t) *nodes, size_t *count), (graph, nodes, count))
LANESTEP_CALL(GraphNodeGetDependencies,
  (API(GraphNode_t) node, API(GraphNode_t) *nodes, size_t *count), (node, nodes, count))
LANESTEP_CALL(GraphAddEmptyNode,
  (API(GraphNode_t) *node, API(Graph_t) graph, const API(GraphNode_t) *after, size_t count),
  (node, graph, after, count))
LANESTEP_CALL(GraphAddKernelNode,
  (API(GraphNode_t) *node, API(Graph_t) graph, const API(GraphNode_t) *after, size_t count,
   const API(KernelNodeParams) *launch),
  (node, graph, after, count, launch))
LANESTEP_CALL(GraphAddMemcpyNode,
  (API(GraphNode_t) *node, API(Graph_t) graph, const API(GraphNode_t) *after, size_t count,
   const API(Memcpy3DParms) *copy),
  (node, graph, after, count, copy))
LANESTEP_CALL(GraphAddMemcpyNode1D,
  (API(GraphNode_t) *node, API(Graph_t) graph, const API(GraphNode_t) *after, size_t count, void *to,
   const void *from, size_t bytes, API(MemcpyKind) kind),
  (node, graph, after, count, to, from, bytes, kind))
LANESTEP_CALL(GraphAddMemsetNode,
  (API(GraphNode_t) *node, API(Graph_t) graph, const API(GraphNode_t) *after, size_t count,
   const API(MemsetParams) *fill),
  (node, graph, after, count, fill))
LANESTEP_CALL(GraphAddHostNode,
  (API(GraphNode_t) *node, API(Graph_t) graph, const API(GraphNode_t) *after, size_t count,
   const API(HostNodeParams) *host),
  (node, graph, after, count, host))
LANESTEP_CALL(GraphAddDependencies,
  (API(Graph_t) graph, const API(GraphNode_t) *from, const API(GraphNode_t) *to, size_t count),
  (graph, from, to, count))
LANESTEP_CALL(GraphKernelNodeSetParams,
  (API(GraphNode_t) node, const API(KernelNodeParams) *launch), (node, launch))
LANESTEP_CALL(GraphInstantiateWithFlags,
  (API(GraphExec_t) *executable, API(Graph_t) graph, unsigned long long flags LANESTEP_DEFAULT(0)),
  (executable, graph, flags))
LANESTEP_CALL(GraphExecKernelNodeSetParams,
  (API(GraphExec_t) executable, API(GraphNode_t) node, const API(KernelNodeParams) *launch),
  (executable, node, launch))
LANESTEP_CALL(GraphMemcpyNodeSetParams, (API(GraphNode_t) node, const API(Memcpy3DParms) *copy), (node, copy))
LANESTEP_CALL(GraphExecMemcpyNodeSetParams,
  (API(GraphExec_t) executable, API(GraphNode_t) node, const API(Memcpy3DParms) *copy),
  (executable, node, copy))
LANESTEP_CALL(GraphMemsetNodeSetParams, (API(GraphNode_t) node, const API(MemsetParams) *fill), (node, fill))
LANESTEP_CALL(GraphExecMemsetNodeSetParams,
  (API(GraphExec_t) executable, API(GraphNode_t) node, const API(MemsetParams) *fill),
  (executable, node, fill))
LANESTEP_CALL(GraphHostNodeSetParams, (API(GraphNode_t) node, const API(HostNodeParams) *host), (node, host))
LANESTEP_CALL(GraphExecHostNodeSetParams,
  (API(GraphExec_t) executable, API(GraphNode_t) node, const API(HostNodeParams) *host),
  (executable, node, host))
LANESTEP_CALL(GraphUpload, (API(GraphExec_t) executable, API(Stream_t) stream), (executable, stream))
LANESTEP_CALL(GraphLaunch, (API(GraphExec_t) executable, API(Stream_t) stream), (executable, stream))
LANESTEP_CALL(GraphExecDestroy, (API(GraphExec_t) executable), (executable))

#ifdef __LANESTEP_HIP_NAMES

LANESTEP_CALL(Init, (unsigned flags), (flags))
LANESTEP_CALL(DeviceGet, (int *device, int ordinal), (device, ordinal))
LANESTEP_CALL(DeviceGetName, (char *name, int length, int device), (name, length, device))
LANESTEP_CALL(DeviceTotalMem, (size_t *bytes, int device), (bytes, device))
LANESTEP_CALL(DeviceComputeCapability,
  (int *major_version, int *minor_version, int device), (major_version, minor_version, device))
LANESTEP_CALL(HostMalloc,
  (void **pointer, size_t bytes, unsigned flags LANESTEP_DEFAULT(0)), (pointer, bytes, flags))
LANESTEP_CALL(HostFree, (void *pointer), (pointer))
LANESTEP_CALL(ExtMallocWithFlags, (void **pointer, size_t bytes, unsigned flags), (pointer, bytes, flags))
LANESTEP_CALL(MemGetAddressRange, (void **base, size_t *bytes, void *pointer), (base, bytes, pointer))
LANESTEP_CALL(MemcpyWithStream,
  (void *to, const void *from, size_t bytes, API(MemcpyKind) kind, API(Stream_t) stream),
  (to, from, bytes, kind, stream))
LANESTEP_CALL(MemcpyHtoD, (void *to, const void *from, size_t bytes), (to, from, bytes))
LANESTEP_CALL(MemcpyDtoH, (void *to, const void *from, size_t bytes), (to, from, bytes))
LANESTEP_CALL(MemcpyDtoD, (void *to, const void *from, size_t bytes), (to, from, bytes))
LANESTEP_CALL(MemcpyHtoDAsync,
  (void *to, const void *from, size_t bytes, API(Stream_t) stream), (to, from, bytes, stream))
LANESTEP_CALL(MemcpyDtoHAsync,
  (void *to, const void *from, size_t bytes, API(Stream_t) stream), (to, from, bytes, stream))
LANESTEP_CALL(MemcpyDtoDAsync,
  (void *to, const void *from, size_t bytes, API(Stream_t) stream), (to, from, bytes, stream))
LANESTEP_CALL(MemsetD8, (void *to, unsigned char value, size_t count), (to, value, count))
LANESTEP_CALL(MemsetD16, (void *to, unsigned short value, size_t count), (to, value, count))
LANESTEP_CALL(MemsetD32, (void *to, int value, size_t count), (to, value, count))
LANESTEP_CALL(MemsetD8Async,
  (void *to, unsigned char value, size_t count, API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to, value, count, stream))
LANESTEP_CALL(MemsetD16Async,
  (void *to, unsigned short value, size_t count, API(Stream_t) stream LANESTEP_DEFAULT(0)),
  (to, value, count, stream))
LANESTEP_CALL(MemsetD32Async,
  (void *to, int value, size_t count, API(Stream_t) stream LANESTEP_DEFAULT(0)), (to, value, count, stream))
LANESTEP_CALL(GetFuncBySymbol, (hipFunction_t *function, const void *kernel), (function, kernel))
LANESTEP_CALL(ExtLaunchKernel,
  (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, API(Stream_t) stream,
   API(Event_t) start, API(Event_t) stop, int flags),
  (kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, arguments, shared, stream, start, stop, flags))
LANESTEP_CALL(ModuleLaunchKernel,
  (hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
   unsigned block_y, unsigned block_z, unsigned shared, API(Stream_t) stream, void **arguments, void **extra),
  (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, arguments, extra))
LANESTEP_CALL(ExtModuleLaunchKernel,
  (hipFunction_t function, unsigned items_x, unsigned items_y, unsigned items_z, unsigned block_x,
   unsigned block_y, unsigned block_z, size_t shared, API(Stream_t) stream, void **arguments, void **extra,
   API(Event_t) start LANESTEP_DEFAULT(0), API(Event_t) stop LANESTEP_DEFAULT(0),
   unsigned flags LANESTEP_DEFAULT(0)),
  (function, items_x, items_y, items_z, block_x, block_y, block_z, shared, stream, arguments, extra, start,
   stop, flags))
LANESTEP_CALL(GraphInstantiate,
  (API(GraphExec_t) *executable, API(Graph_t) graph, API(GraphNode_t) *failed, char *log, size_t log_bytes),
  (executable, graph))
LANESTEP_CALL(GraphExecUpdate,
  (API(GraphExec_t) executable, API(Graph_t) graph, API(GraphNode_t) *failed,
   API(GraphExecUpdateResult) *result),
  (executable, graph, result))

#else

LANESTEP_CALL(ThreadSynchronize, (void), ())
LANESTEP_CALL(ThreadExit, (void), ())
LANESTEP_CALL(ThreadSetLimit, (cudaLimit limit, size_t value), (limit, value))
LANESTEP_CALL(ThreadGetLimit, (size_t *value, cudaLimit limit), (value, limit))
LANESTEP_CALL(ThreadSetCacheConfig, (cudaFuncCache preference), (preference))
LANESTEP_CALL(CtxResetPersistingL2Cache, (void), ())
LANESTEP_CALL(GraphInstantiate,
  (API(GraphExec_t) *executable, API(Graph_t) graph, unsigned long long flags LANESTEP_DEFAULT(0)),
  (executable, graph))
LANESTEP_CALL(GraphExecUpdate,
  (API(GraphExec_t) executable, API(Graph_t) graph, API(GraphExecUpdateResultInfo) *info),
  (executable, graph, info))

#endif
