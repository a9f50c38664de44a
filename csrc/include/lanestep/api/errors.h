// LANESTEP_ERROR(HIP's code, name after hipError, CUDA's code, name after cudaError, HIP's text, CUDA's text)
LANESTEP_ERROR(1, InvalidValue, 1, InvalidValue, "invalid argument", "invalid argument")
LANESTEP_ERROR(2, OutOfMemory, 2, MemoryAllocation, "out of memory", "out of memory")
LANESTEP_ERROR(3, NotInitialized, 3, InitializationError, "initialization error", "initialization error")
LANESTEP_ERROR(4, Deinitialized, 4, CudartUnloading, "driver shutting down", "driver shutting down")
LANESTEP_ERROR(9, InvalidConfiguration, 9, InvalidConfiguration,
  "invalid configuration argument", "invalid configuration argument")
LANESTEP_ERROR(12, InvalidPitchValue, 12, InvalidPitchValue,
  "invalid pitch argument", "invalid pitch argument")
LANESTEP_ERROR(13, InvalidSymbol, 13, InvalidSymbol, "invalid device symbol", "invalid device symbol")
LANESTEP_ERROR(17, InvalidDevicePointer, 17, InvalidDevicePointer,
  "invalid device pointer", "invalid device pointer")
LANESTEP_ERROR(21, InvalidMemcpyDirection, 21, InvalidMemcpyDirection,
  "invalid copy direction for memcpy", "invalid copy direction for memcpy")
LANESTEP_ERROR(35, InsufficientDriver, 35, InsufficientDriver,
  "driver version is insufficient for runtime version",
  "CUDA driver version is insufficient for CUDA runtime version")
LANESTEP_ERROR(46, DevicesUnavailable, 46, DevicesUnavailable,
  "devices are busy or unavailable", "CUDA-capable device(s) is/are busy or unavailable")
LANESTEP_ERROR(52, MissingConfiguration, 52, MissingConfiguration,
  "__global__ function call is not configured", "__global__ function call is not configured")
LANESTEP_ERROR(53, PriorLaunchFailure, 53, PriorLaunchFailure,
  "unspecified launch failure in prior launch", "unspecified launch failure in prior launch")
LANESTEP_ERROR(98, InvalidDeviceFunction, 98, InvalidDeviceFunction,
  "invalid device function", "invalid device function")
LANESTEP_ERROR(100, NoDevice, 100, NoDevice,
  "no ROCm-capable device is detected", "no CUDA-capable device is detected")
LANESTEP_ERROR(101, InvalidDevice, 101, InvalidDevice, "invalid device ordinal", "invalid device ordinal")
LANESTEP_ERROR(200, InvalidImage, 200, InvalidKernelImage,
  "device kernel image is invalid", "device kernel image is invalid")
LANESTEP_ERROR(201, InvalidContext, 201, DeviceUninitialized,
  "invalid device context", "invalid device context")
LANESTEP_ERROR(205, MapFailed, 205, MapBufferObjectFailed,
  "mapping of buffer object failed", "mapping of buffer object failed")
LANESTEP_ERROR(206, UnmapFailed, 206, UnmapBufferObjectFailed,
  "unmapping of buffer object failed", "unmapping of buffer object failed")
LANESTEP_ERROR(209, NoBinaryForGpu, 209, NoKernelImageForDevice,
  "no kernel image is available for execution on the device",
  "no kernel image is available for execution on the device")
LANESTEP_ERROR(214, ECCNotCorrectable, 214, ECCUncorrectable,
  "uncorrectable ECC error encountered", "uncorrectable ECC error encountered")
LANESTEP_ERROR(215, UnsupportedLimit, 215, UnsupportedLimit,
  "limit is not supported on this architecture", "limit is not supported on this architecture")
LANESTEP_ERROR(216, ContextAlreadyInUse, 216, DeviceAlreadyInUse,
  "exclusive-thread device already in use by a different thread",
  "exclusive-thread device already in use by a different thread")
LANESTEP_ERROR(217, PeerAccessUnsupported, 217, PeerAccessUnsupported,
  "peer access is not supported between these two devices",
  "peer access is not supported between these two devices")
LANESTEP_ERROR(218, InvalidKernelFile, 218, InvalidPtx,
  "invalid kernel file", "a PTX JIT compilation failed")
LANESTEP_ERROR(300, InvalidSource, 300, InvalidSource,
  "device kernel image is invalid", "device kernel image is invalid")
LANESTEP_ERROR(301, FileNotFound, 301, FileNotFound, "file not found", "file not found")
LANESTEP_ERROR(302, SharedObjectSymbolNotFound, 302, SharedObjectSymbolNotFound,
  "shared object symbol not found", "shared object symbol not found")
LANESTEP_ERROR(303, SharedObjectInitFailed, 303, SharedObjectInitFailed,
  "shared object initialization failed", "shared object initialization failed")
LANESTEP_ERROR(304, OperatingSystem, 304, OperatingSystem,
  "OS call failed or operation not supported on this OS",
  "OS call failed or operation not supported on this OS")
LANESTEP_ERROR(400, InvalidHandle, 400, InvalidResourceHandle,
  "invalid resource handle", "invalid resource handle")
LANESTEP_ERROR(401, IllegalState, 401, IllegalState,
  "the operation cannot be performed in the present state",
  "the operation cannot be performed in the present state")
LANESTEP_ERROR(500, NotFound, 500, SymbolNotFound, "named symbol not found", "named symbol not found")
LANESTEP_ERROR(600, NotReady, 600, NotReady, "device not ready", "device not ready")
LANESTEP_ERROR(700, IllegalAddress, 700, IllegalAddress,
  "an illegal memory access was encountered", "an illegal memory access was encountered")
LANESTEP_ERROR(701, LaunchOutOfResources, 701, LaunchOutOfResources,
  "too many resources requested for launch", "too many resources requested for launch")
LANESTEP_ERROR(702, LaunchTimeOut, 702, LaunchTimeout,
  "the launch timed out and was terminated", "the launch timed out and was terminated")
LANESTEP_ERROR(704, PeerAccessAlreadyEnabled, 704, PeerAccessAlreadyEnabled,
  "peer access is already enabled", "peer access is already enabled")
LANESTEP_ERROR(705, PeerAccessNotEnabled, 705, PeerAccessNotEnabled,
  "peer access has not been enabled", "peer access has not been enabled")
LANESTEP_ERROR(708, SetOnActiveProcess, 708, SetOnActiveProcess,
  "cannot set while device is active in this process", "cannot set while device is active in this process")
LANESTEP_ERROR(709, ContextIsDestroyed, 709, ContextIsDestroyed,
  "context is destroyed", "context is destroyed")
LANESTEP_ERROR(710, Assert, 710, Assert, "device-side assert triggered", "device-side assert triggered")
LANESTEP_ERROR(712, HostMemoryAlreadyRegistered, 712, HostMemoryAlreadyRegistered,
  "part or all of the requested memory range is already mapped",
  "part or all of the requested memory range is already mapped")
LANESTEP_ERROR(713, HostMemoryNotRegistered, 713, HostMemoryNotRegistered,
  "pointer does not correspond to a registered memory region",
  "pointer does not correspond to a registered memory region")
LANESTEP_ERROR(716, MisalignedAddress, 716, MisalignedAddress, "misaligned address", "misaligned address")
LANESTEP_ERROR(719, LaunchFailure, 719, LaunchFailure,
  "unspecified launch failure", "unspecified launch failure")
LANESTEP_ERROR(720, CooperativeLaunchTooLarge, 720, CooperativeLaunchTooLarge,
  "too many blocks in cooperative launch", "too many blocks in cooperative launch")
LANESTEP_ERROR(800, NotPermitted, 800, NotPermitted, "operation not permitted", "operation not permitted")
LANESTEP_ERROR(801, NotSupported, 801, NotSupported, "operation not supported", "operation not supported")
LANESTEP_ERROR(900, StreamCaptureUnsupported, 900, StreamCaptureUnsupported,
  "operation not permitted when stream is capturing", "operation not permitted when stream is capturing")
LANESTEP_ERROR(901, StreamCaptureInvalidated, 901, StreamCaptureInvalidated,
  "operation failed due to a previous error during capture",
  "operation failed due to a previous error during capture")
LANESTEP_ERROR(902, StreamCaptureMerge, 902, StreamCaptureMerge,
  "operation would result in a merge of separate capture sequences",
  "operation would result in a merge of separate capture sequences")
LANESTEP_ERROR(903, StreamCaptureUnmatched, 903, StreamCaptureUnmatched,
  "capture was not ended in the same stream as it began",
  "capture was not ended in the same stream as it began")
LANESTEP_ERROR(904, StreamCaptureUnjoined, 904, StreamCaptureUnjoined,
  "capturing stream has unjoined work", "capturing stream has unjoined work")
LANESTEP_ERROR(905, StreamCaptureIsolation, 905, StreamCaptureIsolation,
  "dependency created on uncaptured work in another stream",
  "dependency created on uncaptured work in another stream")
LANESTEP_ERROR(906, StreamCaptureImplicit, 906, StreamCaptureImplicit,
  "operation would make the legacy stream depend on a capturing blocking stream",
  "operation would make the legacy stream depend on a capturing blocking stream")
LANESTEP_ERROR(907, CapturedEvent, 907, CapturedEvent,
  "operation not permitted on an event last recorded in a capturing stream",
  "operation not permitted on an event last recorded in a capturing stream")
LANESTEP_ERROR(908, StreamCaptureWrongThread, 908, StreamCaptureWrongThread,
  "attempt to terminate a thread-local capture sequence from another thread",
  "attempt to terminate a thread-local capture sequence from another thread")
LANESTEP_ERROR(910, GraphExecUpdateFailure, 910, GraphExecUpdateFailure,
  "the graph update was not performed because it included changes which violated constraints specific to instantiated graph update",
  "the graph update was not performed because it included changes which violated constraints specific to instantiated graph update")
LANESTEP_ERROR(1054, InvalidClusterSize, 912, InvalidClusterSize,
  "a kernel launch error has occurred due to cluster misconfiguration",
  "a kernel launch error has occurred due to cluster misconfiguration")
LANESTEP_ERROR(999, Unknown, 999, Unknown, "unknown error", "unknown error")
