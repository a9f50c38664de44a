// Sums a binary tree in one launch. Each thread owns a cell and
// polls its two children, which later workgroups own.
//
// If the whole grid is resident, the waiting is only slow. If it
// is not, the resident workgroups wait for ones that cannot start
// until they retire: a deadlock.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

constexpr int LEAVES = 8192, CELLS = LEAVES - 1, THREADS = 256;
constexpr int NOT_READY = -1;

// The children of cell i are 2i + 1 and 2i + 2; leaves come last.
__global__ void sum_tree(volatile int *sums) {
  int cell = blockIdx.x * blockDim.x + threadIdx.x;
  bool waiting = cell < CELLS;
  // The wave leaves together: a lane may wait for its neighbour,
  // which in lock-step could not publish from beyond the loop.
  while (__any(waiting)) {
    if (waiting) {
      int left = sums[2 * cell + 1], right = sums[2 * cell + 2];
      if (left != NOT_READY && right != NOT_READY) {
        sums[cell] = left + right;
        waiting = false;
      }
    }
  }
}

int main() {
  std::vector<int> tree(CELLS, NOT_READY);
  for (int leaf = 1; leaf <= LEAVES; leaf++)
    tree.push_back(leaf);

  size_t bytes = tree.size() * sizeof(int);
  int *sums, root;
  hipMalloc(&sums, bytes);
  hipMemcpy(sums, tree.data(), bytes, hipMemcpyHostToDevice);
  sum_tree<<<LEAVES / THREADS, THREADS>>>(sums);
  hipMemcpy(&root, sums, sizeof root, hipMemcpyDeviceToHost);
  std::printf("1 + 2 + ... + %d = %d\n", LEAVES, root);
  hipFree(sums);
}
