#pragma once
#pragma GCC system_header

#include <hip/hip_common.h>
#include <lanestep/complex.h>

__LANESTEP_COMPLEX(hip)
