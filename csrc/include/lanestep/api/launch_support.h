// What clang needs to compile <<<...>>>, and the helper behind launches that take typed arguments.
#pragma once
#pragma GCC system_header

#include <lanestep/vector_types.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus

extern "C" int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void *stream = 0);

#ifdef __LANESTEP_CUDA__
// Clang looks this name up in CUDA sources too. As a C++ overload it clashes with nothing.
int hipLaunchKernel(const void *, dim3, dim3, void **, size_t, struct __lanestep_stream *);
#endif

#if __cplusplus >= 201103L
namespace __lanestep {

template <class T> struct same {
  typedef T type;
};

// Converts the arguments to the kernel's parameter types, and hands their addresses to `launch`.
template <class Launch, class... Parameters>
inline auto with_parameters(void (*)(Parameters...), Launch launch, typename same<Parameters>::type... values)
    -> decltype(launch(nullptr)) {
  void *addresses[] = {(void *)__builtin_addressof(values)..., nullptr};
  return launch(addresses);
}

} // namespace __lanestep
#endif

#endif
