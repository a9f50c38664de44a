#pragma once
#pragma GCC system_header

#include <lanestep/complex.h>

__LANESTEP_COMPLEX(cu)
