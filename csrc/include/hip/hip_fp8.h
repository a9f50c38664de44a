#pragma once
#pragma GCC system_header

#include <hip/hip_bf16.h>
#include <lanestep/float8.h>

enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };

__LANESTEP_BOTH __lanestep::float8_format __hip_fp8_format(__hip_fp8_interpretation_t kind) {
  return {kind == __HIP_E4M3 || kind == __HIP_E4M3_FNUZ ? 3 : 2, kind >= __HIP_E4M3_FNUZ, false};
}

__LANESTEP_FLOAT8_FUNCTIONS(__hip)
__LANESTEP_FLOAT8_TYPES(__hip, e4m3, __HIP_E4M3, )
__LANESTEP_FLOAT8_TYPES(__hip, e5m2, __HIP_E5M2, )
__LANESTEP_FLOAT8_TYPES(__hip, e4m3_fnuz, __HIP_E4M3_FNUZ, )
__LANESTEP_FLOAT8_TYPES(__hip, e5m2_fnuz, __HIP_E5M2_FNUZ, )
