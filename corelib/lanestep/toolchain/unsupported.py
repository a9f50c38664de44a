"""Names the unsupported feature behind a compile error that would only call a header or a name unknown."""

import re

_MISSING_HEADER = r"error: '(?:{})[^']*' file not found"
_UNKNOWN_NAME = (
    r"error: (?:use of undeclared identifier|unknown type name|no (?:member|template|type) named"
    r"|call to undeclared function|variable has incomplete type) '(?:struct )?(?:{})'"
)

_LIBRARIES = {
    "Thrust": "thrust/",
    "CUB, hipCUB and rocPRIM": "cub/|hipcub/|rocprim/",
    "the BLAS libraries": "cublas|hipblas|rocblas",
    "the sparse-matrix libraries": "cusparse|hipsparse|rocsparse",
    "the FFT libraries": "cufft|hipfft|rocfft",
    "the random-number libraries": "curand|hiprand|rocrand",
    "the solver libraries": "cusolver|hipsolver|rocsolver",
    "the deep-learning and imaging libraries": "cudnn|miopen/|npp|nvjpeg|cutlass/|cute/|ck/",
    "the collective-communication libraries": "nccl|rccl|nvshmem|rocshmem",
    "the profiling and management libraries": "nvToolsExt|nvtx3/|roctx|roctracer|cupti|nvml|rocm_smi",
    "matrix-core (WMMA) operations": r"mma\.h|rocwmma/",
    "floats of fewer than 8 bits": "cuda_fp[46]|hip/hip_fp[46]",
    "run-time compilation": "nvrtc|hip/hiprtc",
    "graphics interoperation": "cuda_e?gl_interop|hip/hip_gl_interop",
    "this part of libcu++": "cuda/",
}

_FEATURES = {
    **{name: _MISSING_HEADER.format(headers) for name, headers in _LIBRARIES.items()},
    "textures and surfaces": _UNKNOWN_NAME.format(
        r"texture|surface|(?:tex|surf)(?:[123]D|Cubemap)\w*"
        r"|(?:cuda|hip)(?:\w*(?:Texture|Surface|ChannelFormat|ChannelDesc|Array)\w*|ResourceDesc)"
    )
    + "|"
    + _MISSING_HEADER.format(r"(?:hip/hip_|hip/|cuda_)?(?:texture|surface)_\w+\.h"),
    "the CUDA driver API": _UNKNOWN_NAME.format(
        r"CU(?:result|device|deviceptr|context|module|function|stream)"
        r"|cu(?:Init|(?:Ctx|Device|Module|Mem|Launch|Stream|Event)\w+)"
    ),
    "direct calls of AMD's device libraries (OCML and OCKL)": _UNKNOWN_NAME.format(r"__oc[mk]l_\w+"),
    "launching a kernel from a kernel": "error: device-side kernel call",
    "clusters on this device (`lanestep devices` shows which have them)": "error: 'cluster_dims' is not",
    "inline assembly": "error: invalid (?:in|out)put constraint '[^']*' in asm",
}


def refusals(messages: str) -> list[str]:
    """A sentence for each unsupported feature that the compiler's messages point to."""
    return [
        f"lanestep does not support {feature}"
        for feature, pattern in _FEATURES.items()
        if re.search(pattern, messages)
    ]
