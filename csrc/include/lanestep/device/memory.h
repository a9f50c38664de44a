// Loads and stores with cache hints, and questions about a pointer's address space.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>
#include <type_traits>

namespace __lanestep {
// An access that goes past the first-level cache sees other workgroups' writes, as a volatile one does.
template <unsigned Bytes>
using unit = typename std::conditional<
    Bytes == 1, char,
    typename std::conditional<Bytes == 2, short,
                              typename std::conditional<Bytes == 4, int, long>::type>::type>::type;
template <class T> __LANESTEP_DEVICE T load_uncached(const T *address) {
  using Unit __attribute__((may_alias)) = unit<alignof(T)>;
  struct { Unit units[sizeof(T) / sizeof(Unit)]; } copy;
  for (unsigned i = 0; i < sizeof(T) / sizeof(Unit); i++) copy.units[i] = ((const volatile Unit *)address)[i];
  return __builtin_bit_cast(T, copy);
}

// One thread's share of a copy that `threads` threads make together.
__LANESTEP_DEVICE void copy_together(unsigned long rank, unsigned long threads, void *to, const void *from,
                                     unsigned long bytes) {
  using any_word __attribute__((may_alias)) = int;
  if (((unsigned long)to | (unsigned long)from | bytes) % 4 == 0)
    for (unsigned long i = rank; i < bytes / 4; i += threads)
      ((any_word *)to)[i] = ((const any_word *)from)[i];
  else
    for (unsigned long i = rank; i < bytes; i += threads) ((char *)to)[i] = ((const char *)from)[i];
}
} // namespace __lanestep

// The empty pack lets a program define such a template of its own, which then takes precedence.
#define __LANESTEP_LOAD(name, value) \
  template <class T, class... None> __LANESTEP_DEVICE T name(const T *address, None...) { return value; }
#define __LANESTEP_STORE(name) \
  template <class T, class U, class... None> __LANESTEP_DEVICE void name(T *address, U value, None...) { \
    *address = value; \
  }
__LANESTEP_LOAD(__ldg, *address)
__LANESTEP_LOAD(__ldca, *address)
__LANESTEP_LOAD(__ldcs, *address)
__LANESTEP_LOAD(__ldlu, *address)
__LANESTEP_LOAD(__ldcg, __lanestep::load_uncached(address))
__LANESTEP_LOAD(__ldcv, __lanestep::load_uncached(address))
__LANESTEP_STORE(__stwb) __LANESTEP_STORE(__stcg) __LANESTEP_STORE(__stcs) __LANESTEP_STORE(__stwt)
#undef __LANESTEP_LOAD
#undef __LANESTEP_STORE

__LANESTEP_DEVICE unsigned __isGlobal(const void *address) {
  return __lanestep_space(address) == __lanestep::global_space;
}
__LANESTEP_DEVICE unsigned __isShared(const void *address) {
  return __lanestep_space(address) == __lanestep::shared_space;
}
__LANESTEP_DEVICE unsigned __isLocal(const void *address) {
  return __lanestep_space(address) == __lanestep::private_space;
}
