#pragma once

#include <hip/hip_common.h>
#include <lanestep/half.h>
