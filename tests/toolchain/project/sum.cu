// No host code refers to this file, so the linker leaves it in the static library.
__device__ int sum(int a, int b) { return a + b; }
