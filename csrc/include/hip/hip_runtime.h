// HIP: the runtime API and the device library.
#pragma once
#pragma GCC system_header

#include <hip/hip_common.h>
#include <hip/hip_runtime_api.h>
#include <lanestep/device.h>

// Programs lean on the standard headers that the vendor's include in passing.
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __cplusplus
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <limits>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>
#endif

#ifdef __LANESTEP_GPU_SOURCE__
typedef unsigned char uchar;
#endif

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
