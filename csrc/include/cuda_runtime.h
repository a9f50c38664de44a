// CUDA: the runtime API and the device library.
#pragma once
#pragma GCC system_header

// Programs test this guard before they define their own helpers.
#define __CUDA_RUNTIME_H__

#include <cuda_runtime_api.h>
#include <lanestep/device.h>

// Programs lean on the standard headers that the vendor's include in passing.
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __cplusplus
#include <utility>
#endif
