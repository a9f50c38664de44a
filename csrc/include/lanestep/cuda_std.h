// cuda::std is the host's standard library: whatever is constexpr there can be called from a kernel.
#pragma once
#pragma GCC system_header

#include <cstddef>
#include <cstdint>

namespace cuda {
namespace std {
using namespace ::std;
}
} // namespace cuda
