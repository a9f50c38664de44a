"""Runs the benchmark's kernels on an OpenCL implementation: PoCL or Oclgrind."""

import ctypes
import os
import re
import time
from ctypes import byref, c_size_t, c_void_p

import numpy as np

PRELUDE = """
#define __shared__ __local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define atomicAdd atomic_add
"""
QUERIES = {"threadIdx": "local_id", "blockIdx": "group_id", "blockDim": "local_size", "gridDim": "num_groups"}
ALL_DEVICES, COPY_HOST_MEMORY = 0xFFFFFFFF, 1 << 5


def twin(hip):
    """The same kernels in OpenCL C."""

    def signature(match):
        parameters = re.sub(r"([\w ]+\*)", r" __global \1", match[2]).replace("size_t", "ulong")
        return f"__kernel void {match[1]}({parameters})"

    text = re.sub(
        r'extern "C" __global__ void (\w+)\((.*?)\)', signature, hip.partition(".h>")[2], flags=re.S
    )
    text = re.sub(r"\b(\w+)\.([xy])\b(?<=[xm]\.[xy])", lambda match: _query(*match.groups()), text)
    return PRELUDE + re.sub(r"\b(sqrt|exp|log|sin|cos)f\(", r"\1(", text)


def _query(name, axis):
    return f"((uint)get_{QUERIES[name]}({'xy'.index(axis)}))" if name in QUERIES else f"{name}.{axis}"


class OpenCl:
    def __init__(self, library, hip_source):
        os.environ |= {"POCL_MAX_PTHREAD_COUNT": "1", "OCLGRIND_NUM_THREADS": "1"}
        self.library = ctypes.CDLL(library)
        platform, device = c_void_p(), c_void_p()
        self.call("GetPlatformIDs", 1, byref(platform), None)
        self.call("GetDeviceIDs", platform, c_size_t(ALL_DEVICES), 1, byref(device), None)
        self.context = self.create("Context", None, 1, byref(device), None, None)
        self.queue = self.create("CommandQueue", self.context, device, c_size_t(0))
        text = ctypes.c_char_p(twin(hip_source).encode())
        self.program = self.create("ProgramWithSource", self.context, 1, byref(text), None)
        self.call("BuildProgram", self.program, 0, None, b"-w", None, None)

    def call(self, name, *arguments):
        if status := getattr(self.library, f"cl{name}")(*arguments):
            raise RuntimeError(f"cl{name} failed with {status}")

    def create(self, name, *arguments):
        function = getattr(self.library, f"clCreate{name}")
        function.restype = c_void_p
        if not (handle := function(*arguments, None)):
            raise RuntimeError(f"clCreate{name} failed")
        return c_void_p(handle)

    def run(self, name, workload):
        """The seconds that one launch takes, and its output."""
        kernel, buffers = self.create("Kernel", self.program, name.encode()), []
        for index, argument in enumerate(workload.arguments):
            if isinstance(argument, np.ndarray):
                size, data = c_size_t(argument.nbytes), c_void_p(argument.ctypes.data)
                buffers.append(self.create("Buffer", self.context, c_size_t(COPY_HOST_MEMORY), size, data))
                self.call("SetKernelArg", kernel, index, c_size_t(8), byref(buffers[-1]))
            else:
                self.call("SetKernelArg", kernel, index, c_size_t(argument.nbytes), argument.tobytes())
        pair = c_size_t * 2
        items = pair(*(groups * size for groups, size in zip(workload.grid, workload.block, strict=True)))
        start = time.perf_counter()
        self.call(
            "EnqueueNDRangeKernel", self.queue, kernel, 2, None, items, pair(*workload.block), 0, None, None
        )
        self.call("Finish", self.queue)
        seconds = time.perf_counter() - start
        output = np.empty_like(workload.arguments[0])
        size, data = c_size_t(output.nbytes), c_void_p(output.ctypes.data)
        self.call("EnqueueReadBuffer", self.queue, buffers[0], 1, c_size_t(0), size, data, 0, None, None)
        for buffer in buffers:
            self.call("ReleaseMemObject", buffer)
        return seconds, output
