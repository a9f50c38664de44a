#pragma once

namespace parts {
template <class T> __device__ T larger(T a, T b) {
  return a > b ? a : b; // @larger
}
} // namespace parts
