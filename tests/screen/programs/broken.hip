#include <hip/hip_runtime.h>

__global__ void store(int *data) { data[0] = missing; }

int main() { store<<<1, 1>>>(nullptr); }
