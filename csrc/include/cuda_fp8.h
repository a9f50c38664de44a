#pragma once
#pragma GCC system_header

#include <cuda_bf16.h>
#include <lanestep/float8.h>

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

__LANESTEP_BOTH __lanestep::float8_format __nv_fp8_format(__nv_fp8_interpretation_t kind) {
  return {kind == __NV_E4M3 ? 3 : 2, false, true};
}

__LANESTEP_FLOAT8_FUNCTIONS(__nv)
__LANESTEP_FLOAT8_TYPES(__nv, e4m3, __NV_E4M3, explicit)
__LANESTEP_FLOAT8_TYPES(__nv, e5m2, __NV_E5M2, explicit)
