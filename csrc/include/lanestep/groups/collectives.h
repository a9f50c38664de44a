// What a cooperative group does together: reduce, scan, copy and invoke.
#pragma once
#pragma GCC system_header

#include <lanestep/groups/tiles.h>

namespace cooperative_groups {

#define __LANESTEP_OPERATION(name, combiner) \
  template <class T> struct name { \
    __LANESTEP_DEVICE T operator()(T a, T b) const { return __lanestep::combine_##combiner()(a, b); } \
  };
__LANESTEP_OPERATION(plus, add)
__LANESTEP_OPERATION(less, min)
__LANESTEP_OPERATION(greater, max)
__LANESTEP_OPERATION(bit_and, and)
__LANESTEP_OPERATION(bit_or, or)
__LANESTEP_OPERATION(bit_xor, xor)
#undef __LANESTEP_OPERATION

// The operation's type, not the argument's, is the type of the result.
#define __LANESTEP_COMBINED typename std::decay<decltype(operation(given, given))>::type
#define __LANESTEP_COMBINING(name, Group) \
  __LANESTEP_DEVICE auto name(const Group &group, T given, Operation operation = Operation()) \
      ->__LANESTEP_COMBINED

template <unsigned Size, class T, class Operation> __LANESTEP_COMBINING(reduce, __warp_tile<Size>) {
  __LANESTEP_COMBINED value = given;
  for (unsigned distance = Size / 2; distance; distance /= 2)
    value = operation(value, group.shfl_xor(value, distance));
  return value;
}

template <class T, class Operation> __LANESTEP_COMBINING(reduce, coalesced_group) {
  return __lanestep::reduce<__LANESTEP_COMBINED>(group.__members, given, operation);
}

template <class Group, class T, class Operation = plus<T>>
__LANESTEP_COMBINING(inclusive_scan, __lanestep::warp_group<Group>) {
  return __lanestep::scan<__LANESTEP_COMBINED>(group.__members, given, operation);
}

template <class Group, class T, class Operation = plus<T>>
__LANESTEP_COMBINING(exclusive_scan, __lanestep::warp_group<Group>) {
  using namespace __lanestep;
  unsigned previous = previous_member(group.__members);
  auto earlier = read_lane(group.__members, inclusive_scan(group, given, operation), previous);
  return previous == lane() ? decltype(earlier)() : earlier;
}

template <unsigned Size, class T, class Operation = plus<T>>
__LANESTEP_COMBINING(inclusive_scan, __lanestep::wide_tile<Size>) {
  return group.template __scan<__LANESTEP_COMBINED>(given, operation);
}
template <unsigned Size, class T, class Operation = plus<T>>
__LANESTEP_COMBINING(exclusive_scan, __lanestep::wide_tile<Size>) {
  return group.__previous(cooperative_groups::inclusive_scan(group, given, operation));
}
template <unsigned Size, class T, class Operation> __LANESTEP_COMBINING(reduce, __lanestep::wide_tile<Size>) {
  return group.shfl(cooperative_groups::inclusive_scan(group, given, operation), Size - 1);
}
#undef __LANESTEP_COMBINING
#undef __LANESTEP_COMBINED

template <class Group, class Function, class... Arguments>
__LANESTEP_DEVICE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__LANESTEP_DEVICE auto invoke_one_broadcast(const Group &group, Function &&function, Arguments &&...arguments)
    -> typename std::decay<decltype(function(static_cast<Arguments &&>(arguments)...))>::type {
  typename std::decay<decltype(function(static_cast<Arguments &&>(arguments)...))>::type result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
  return group.shfl(result, 0);
}

// The copy is made at once, so waiting for it is only a barrier.
template <class Group, class T>
__LANESTEP_DEVICE void memcpy_async(const Group &group, T *to, const T *from, __SIZE_TYPE__ bytes) {
  __lanestep::copy_together(group.thread_rank(), group.size(), to, from, bytes);
}
template <class Group, class T>
__LANESTEP_DEVICE void memcpy_async(const Group &group, T *to, __SIZE_TYPE__ room, const T *from,
                                    __SIZE_TYPE__ count) {
  cooperative_groups::memcpy_async(group, to, from, (room < count ? room : count) * sizeof(T));
}
template <class Group> __LANESTEP_DEVICE void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> __LANESTEP_DEVICE void wait_prior(const Group &group) {
  group.sync();
}

} // namespace cooperative_groups
