// The runtime API's constants and structures. API(Name) is hipName or cudaName.
// Where host/api unpacks a structure, the two must agree on its layout.

#define __LANESTEP_ENUM(name, ...) typedef enum name { __VA_ARGS__ } name
#define __LANESTEP_STRUCT(name) typedef struct name name; struct name

// Devices

__LANESTEP_STRUCT(API(UUID_t)) { char bytes[16]; };
__LANESTEP_STRUCT(API(DeviceArch_t)) {
  unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1,
      hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1,
      hasSharedInt64Atomics : 1, hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1, hasWarpShuffle : 1,
      hasFunnelShift : 1, hasThreadFenceSystem : 1, hasSyncThreadsExt : 1, has3dGrid : 1,
      hasSurfaceFuncs : 1, hasDynamicParallelism : 1;
};
__LANESTEP_STRUCT(__LANESTEP_DEVICE_PROP) {
#include <lanestep/api/properties.h>
  API(DeviceArch_t) arch;
  API(UUID_t) uuid;
};
__LANESTEP_ENUM(API(ComputeMode), API(ComputeModeDefault), API(ComputeModeExclusive),
                API(ComputeModeProhibited), API(ComputeModeExclusiveProcess));
__LANESTEP_ENUM(__LANESTEP_LIMIT, API(LimitStackSize), API(LimitPrintfFifoSize), API(LimitMallocHeapSize),
                API(LimitDevRuntimeSyncDepth), API(LimitDevRuntimePendingLaunchCount),
                API(LimitMaxL2FetchGranularity), API(LimitPersistingL2CacheSize));
__LANESTEP_ENUM(__LANESTEP_FUNC_CACHE, API(FuncCachePreferNone), API(FuncCachePreferShared),
                API(FuncCachePreferL1), API(FuncCachePreferEqual));
__LANESTEP_ENUM(API(SharedMemConfig), API(SharedMemBankSizeDefault), API(SharedMemBankSizeFourByte),
                API(SharedMemBankSizeEightByte));
enum {
  API(DeviceScheduleAuto) = 0,
  API(DeviceScheduleSpin) = 1,
  API(DeviceScheduleYield) = 2,
  API(DeviceScheduleBlockingSync) = 4,
  API(DeviceScheduleMask) = 7,
  API(DeviceMapHost) = 8,
  API(DeviceLmemResizeToMax) = 16,
  API(CpuDeviceId) = -1,
  API(InvalidDeviceId) = -2,
};

// Memory

__LANESTEP_ENUM(API(MemcpyKind), API(MemcpyHostToHost), API(MemcpyHostToDevice), API(MemcpyDeviceToHost),
                API(MemcpyDeviceToDevice), API(MemcpyDefault));
__LANESTEP_ENUM(API(MemoryType), API(MemoryTypeUnregistered), API(MemoryTypeHost), API(MemoryTypeDevice),
                API(MemoryTypeManaged));
__LANESTEP_ENUM(API(MemoryAdvise), API(MemAdviseSetReadMostly) = 1, API(MemAdviseUnsetReadMostly),
                API(MemAdviseSetPreferredLocation), API(MemAdviseUnsetPreferredLocation),
                API(MemAdviseSetAccessedBy), API(MemAdviseUnsetAccessedBy));
__LANESTEP_ENUM(API(MemLocationType), API(MemLocationTypeInvalid), API(MemLocationTypeDevice),
                API(MemLocationTypeHost), API(MemLocationTypeHostNuma), API(MemLocationTypeHostNumaCurrent));
__LANESTEP_ENUM(API(MemPoolAttr), API(MemPoolReuseFollowEventDependencies) = 1,
                API(MemPoolReuseAllowOpportunistic), API(MemPoolReuseAllowInternalDependencies),
                API(MemPoolAttrReleaseThreshold), API(MemPoolAttrReservedMemCurrent),
                API(MemPoolAttrReservedMemHigh), API(MemPoolAttrUsedMemCurrent), API(MemPoolAttrUsedMemHigh));
__LANESTEP_ENUM(API(MemAllocationType), API(MemAllocationTypeInvalid), API(MemAllocationTypePinned));
__LANESTEP_ENUM(API(MemAllocationHandleType), API(MemHandleTypeNone));
enum {
  API(HostAllocDefault) = 0,
  API(HostAllocPortable) = 1,
  API(HostAllocMapped) = 2,
  API(HostAllocWriteCombined) = 4,
  API(HostRegisterDefault) = 0,
  API(HostRegisterPortable) = 1,
  API(HostRegisterMapped) = 2,
  API(HostRegisterIoMemory) = 4,
  API(HostRegisterReadOnly) = 8,
  API(MemAttachGlobal) = 1,
  API(MemAttachHost) = 2,
  API(MemAttachSingle) = 4,
};
__LANESTEP_STRUCT(API(MemLocation)) {
  API(MemLocationType) type;
  int id;
};
__LANESTEP_STRUCT(API(MemPoolProps)) {
  API(MemAllocationType) allocType;
  API(MemAllocationHandleType) handleTypes;
  API(MemLocation) location;
  void *win32SecurityAttributes;
  size_t maxSize;
};
__LANESTEP_STRUCT(__LANESTEP_POINTER_ATTRIBUTES) {
  API(MemoryType) type;
  int device;
  void *devicePointer, *hostPointer;
  int isManaged;
  unsigned allocationFlags;
};
__LANESTEP_STRUCT(API(Extent)) { size_t width, height, depth; };
__LANESTEP_STRUCT(API(Pos)) { size_t x, y, z; };
__LANESTEP_STRUCT(API(PitchedPtr)) {
  void *ptr;
  size_t pitch, xsize, ysize;
};
__LANESTEP_STRUCT(API(Memcpy3DParms)) {
  void *srcArray;
  API(Pos) srcPos;
  API(PitchedPtr) srcPtr;
  void *dstArray;
  API(Pos) dstPos;
  API(PitchedPtr) dstPtr;
  API(Extent) extent;
  API(MemcpyKind) kind;
};

#ifdef __LANESTEP_HIP_NAMES
#define __LANESTEP_MAKER(type) __LANESTEP_BOTH hip##type make_hip##type
#else
#define __LANESTEP_MAKER(type) __LANESTEP_BOTH cuda##type make_cuda##type
#endif
__LANESTEP_MAKER(Extent)(size_t width, size_t height, size_t depth) {
  API(Extent) made = {width, height, depth};
  return made;
}
__LANESTEP_MAKER(Pos)(size_t x, size_t y, size_t z) {
  API(Pos) made = {x, y, z};
  return made;
}
__LANESTEP_MAKER(PitchedPtr)(void *pointer, size_t pitch, size_t xsize, size_t ysize) {
  API(PitchedPtr) made = {pointer, pitch, xsize, ysize};
  return made;
}

// Streams and events

// Programs pass this flag as a stream too, which only a literal zero can be.
#ifdef __LANESTEP_HIP_NAMES
#define hipStreamDefault 0x00
#else
#define cudaStreamDefault 0x00
#endif

enum {
  API(StreamNonBlocking) = 1,
  API(EventDefault) = 0,
  API(EventBlockingSync) = 1,
  API(EventDisableTiming) = 2,
  API(EventInterprocess) = 4,
  API(EventRecordDefault) = 0,
  API(EventWaitDefault) = 0,
};
typedef void (*API(HostFn_t))(void *data);
typedef void (*API(StreamCallback_t))(API(Stream_t) stream, API(Error_t) status, void *data);

// Launches

__LANESTEP_ENUM(API(FuncAttribute), API(FuncAttributeMaxDynamicSharedMemorySize) = 8,
                API(FuncAttributePreferredSharedMemoryCarveout),
                API(FuncAttributeNonPortableClusterSizeAllowed) = 14,
                API(FuncAttributeClusterSchedulingPolicyPreference));
__LANESTEP_ENUM(API(SharedCarveout), API(SharedmemCarveoutDefault) = -1, API(SharedmemCarveoutMaxL1) = 0,
                API(SharedmemCarveoutMaxShared) = 100);
enum { API(OccupancyDefault) = 0, API(OccupancyDisableCachingOverride) = 1 };
__LANESTEP_STRUCT(API(FuncAttributes)) {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA;
  int maxDynamicSharedSizeBytes, preferredShmemCarveout;
  int requiredClusterWidth, requiredClusterHeight, requiredClusterDepth, nonPortableClusterSizeAllowed;
};
__LANESTEP_ENUM(API(AccessProperty), API(AccessPropertyNormal), API(AccessPropertyStreaming),
                API(AccessPropertyPersisting));
__LANESTEP_STRUCT(API(AccessPolicyWindow)) {
  void *base_ptr;
  size_t num_bytes;
  float hitRatio;
  API(AccessProperty) hitProp, missProp;
};
__LANESTEP_ENUM(API(ClusterSchedulingPolicy), API(ClusterSchedulingPolicyDefault),
                API(ClusterSchedulingPolicySpread), API(ClusterSchedulingPolicyLoadBalancing));
__LANESTEP_ENUM(API(LaunchAttributeID), API(LaunchAttributeIgnore), API(LaunchAttributeAccessPolicyWindow),
                API(LaunchAttributeCooperative), API(LaunchAttributeClusterDimension) = 4,
                API(LaunchAttributeClusterSchedulingPolicyPreference),
                API(LaunchAttributeProgrammaticStreamSerialization), API(LaunchAttributePriority) = 8,
                API(StreamAttributeAccessPolicyWindow) = 1, API(StreamAttributePriority) = 8);
typedef union API(LaunchAttributeValue) {
  char pad[64];
  API(AccessPolicyWindow) accessPolicyWindow;
  int cooperative;
  struct {
    unsigned x, y, z;
  } clusterDim;
  API(ClusterSchedulingPolicy) clusterSchedulingPolicyPreference;
  int programmaticStreamSerializationAllowed;
  int priority;
} API(LaunchAttributeValue), API(StreamAttrValue);
typedef API(LaunchAttributeID) API(StreamAttrID);
__LANESTEP_STRUCT(API(LaunchAttribute)) {
  API(LaunchAttributeID) id;
  char pad[4];
  union {
    API(LaunchAttributeValue) val, value;
  };
};
__LANESTEP_STRUCT(API(LaunchConfig_t)) {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  API(Stream_t) stream;
  API(LaunchAttribute) *attrs;
  unsigned numAttrs;
};

// Graphs

__LANESTEP_ENUM(API(StreamCaptureMode), API(StreamCaptureModeGlobal), API(StreamCaptureModeThreadLocal),
                API(StreamCaptureModeRelaxed));
__LANESTEP_ENUM(API(StreamCaptureStatus), API(StreamCaptureStatusNone), API(StreamCaptureStatusActive),
                API(StreamCaptureStatusInvalidated));
enum { API(GraphInstantiateFlagAutoFreeOnLaunch) = 1 };
__LANESTEP_STRUCT(API(KernelNodeParams)) {
  void *func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
};
__LANESTEP_STRUCT(API(MemsetParams)) {
  void *dst;
  size_t pitch;
  unsigned value, elementSize;
  size_t width, height;
};
__LANESTEP_STRUCT(API(HostNodeParams)) {
  API(HostFn_t) fn;
  void *userData;
};
__LANESTEP_ENUM(API(GraphExecUpdateResult), API(GraphExecUpdateSuccess), API(GraphExecUpdateError),
                API(GraphExecUpdateErrorTopologyChanged));
__LANESTEP_STRUCT(API(GraphExecUpdateResultInfo)) {
  API(GraphExecUpdateResult) result;
  API(GraphNode_t) errorNode, errorFromNode;
};

#undef __LANESTEP_MAKER
#undef __LANESTEP_STRUCT
#undef __LANESTEP_ENUM
