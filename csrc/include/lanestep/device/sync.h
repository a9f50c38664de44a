// Barriers, fences, clocks and traps.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>

__LANESTEP_DEVICE void __syncthreads() { __lanestep_barrier(__lanestep::workgroup_barrier); }
__LANESTEP_DEVICE int __syncthreads_count(int predicate) { return __lanestep_barrier_count(predicate != 0); }
__LANESTEP_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__LANESTEP_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

__LANESTEP_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__LANESTEP_DEVICE void __threadfence_cluster() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__LANESTEP_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__LANESTEP_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

// The clocks count simulated work, not time.
__LANESTEP_DEVICE long long clock64() { return __lanestep_clock(); }
__LANESTEP_WEAK_DEVICE void __nanosleep(unsigned) { __lanestep_sleep(); }
#ifdef __LANESTEP_HIP__
__LANESTEP_DEVICE long long __clock() { return clock64(); }
__LANESTEP_DEVICE long long __clock64() { return clock64(); }
__LANESTEP_DEVICE long long wall_clock64() { return clock64(); }
#endif

__LANESTEP_WEAK_DEVICE void __trap() { __builtin_trap(); }
__LANESTEP_WEAK_DEVICE void __brkpt() { __builtin_debugtrap(); }
