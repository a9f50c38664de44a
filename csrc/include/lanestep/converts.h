// std::is_convertible, in a form that also works in the initialiser of a device variable.
// There clang may call only device functions, and the library's trait is written over host ones.
#pragma once
#pragma GCC system_header

#include <type_traits>

namespace __lanestep {
#ifdef __clang__
template <class From, class To>
struct converts : std::integral_constant<bool, __is_convertible_to(From, To)> {};
#else
template <class From, class To> struct converts : std::is_convertible<From, To> {};
#endif
} // namespace __lanestep
