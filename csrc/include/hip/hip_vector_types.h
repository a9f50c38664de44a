#pragma once

#include <hip/hip_common.h>
#include <lanestep/vector_types.h>
