// Most programs include this header out of habit and never call the driver API, which lanestep lacks.
#pragma once

#define CUDA_VERSION 13000

#include <stdint.h>
#include <stdlib.h>
