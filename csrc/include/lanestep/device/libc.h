// The part of the C and C++ run-time libraries that kernels may call.
// It comes before the host's headers, so that their `using ::malloc` brings both versions into std.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>

static __LANESTEP_DEVICE void *malloc(__SIZE_TYPE__ size) { return __lanestep_malloc(size); }
static __LANESTEP_DEVICE void free(void *address) { __lanestep_free(address); }
static __LANESTEP_DEVICE void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
  return __builtin_memcpy(to, from, size);
}
static __LANESTEP_DEVICE void *memset(void *to, int byte, __SIZE_TYPE__ size) {
  return __builtin_memset(to, byte, size);
}
static __LANESTEP_DEVICE long clock() { return __lanestep_clock(); }
static __LANESTEP_DEVICE __attribute__((noreturn)) void abort() { __builtin_trap(); }

// What the C library's assert macro calls.
static __LANESTEP_DEVICE __attribute__((noreturn)) void
__assert_fail(const char *expression, const char *file, unsigned line, const char *function) {
  __lanestep_assert_fail(expression, file, line, function);
}

#include <new>

#define __LANESTEP_ALLOCATION(brackets) \
  __LANESTEP_DEVICE void *operator new brackets(__SIZE_TYPE__ size) { return malloc(size ? size : 1); } \
  __LANESTEP_DEVICE void *operator new brackets(__SIZE_TYPE__ size, const std::nothrow_t &) noexcept { \
    return malloc(size ? size : 1); \
  } \
  __LANESTEP_DEVICE void *operator new brackets(__SIZE_TYPE__, void *place) noexcept { return place; } \
  __LANESTEP_DEVICE void operator delete brackets(void *address) noexcept { free(address); } \
  __LANESTEP_DEVICE void operator delete brackets(void *address, __SIZE_TYPE__) noexcept { free(address); } \
  __LANESTEP_DEVICE void operator delete brackets(void *, void *) noexcept {}
__LANESTEP_ALLOCATION()
__LANESTEP_ALLOCATION([])
#undef __LANESTEP_ALLOCATION

// Virtual tables name these for functions that must never be called.
#ifdef __LANESTEP_DEVICE_PASS__
extern "C" __device__ __attribute__((weak, nodebug)) void __cxa_pure_virtual() { __builtin_trap(); }
extern "C" __device__ __attribute__((weak, nodebug)) void __cxa_deleted_virtual() { __builtin_trap(); }
#endif
