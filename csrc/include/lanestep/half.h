// __half and __half2.
#pragma once
#pragma GCC system_header

#include <lanestep/narrow_float_family.h>

__LANESTEP_NARROW_FAMILY(__half, __half2, half)

typedef __half half;
typedef __half2 half2;
