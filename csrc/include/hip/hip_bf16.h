#pragma once
#pragma GCC system_header

#include <hip/hip_common.h>
#include <lanestep/narrow_float_family.h>

__LANESTEP_NARROW_FAMILY(__hip_bfloat16, __hip_bfloat162, bfloat16)
