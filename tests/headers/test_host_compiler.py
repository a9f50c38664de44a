"""The headers under a plain compiler, which knows neither HIP nor CUDA."""

import subprocess

import pytest

from lanestep.toolchain.paths import INCLUDE


def assert_compiles_quietly(source, *flags):
    command = ["g++", *flags, "-Wall", "-Werror", "-fsyntax-only", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("language", "headers"),
    [
        ("c", ["cuda.h", "cuda_runtime.h", "cuComplex.h", "vector_types.h"]),
        ("c", ["hip/driver_types.h", "hip/hip_runtime.h", "hip/hip_complex.h"]),
        ("c++", ["cuda_runtime.h", "cuda_bf16.h", "cuda/atomic", "complex"]),
        ("c++", ["hip/hip_runtime.h", "hip/hip_fp16.h", "hip/hip_bfloat16.h"]),
    ],
)
def test_a_host_compiler_sees_the_types(language, headers):
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += (
        "float second(void) { float4 v = make_float4(1, 2, 3, 4); dim3 d = {1, 2, 3}; return v.y + d.y; }"
    )
    assert_compiles_quietly(source, "-x", language, "-isystem", INCLUDE)


@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]])
def test_a_plain_compiler_takes_both_vendors_headers_at_once(language):
    source = """
        #include <cuda_runtime_api.h>
        #include <hip/hip_runtime_api.h>
        int count(void) {
          struct cudaDeviceProp device;
          void *pointer;
          return cudaGetDeviceProperties(&device, 0) + (int)hipHostMalloc(&pointer, 4, hipHostMallocMapped);
        }
    """
    assert_compiles_quietly(source, *language, f"-I{INCLUDE}")
