// The calls on a graph's edges, with the parameters that CUDA 13 gives them.
#include <cstdio>

int main() {
  cudaGraph_t graph;
  cudaGraphNode_t first, second, found = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEmptyNode(&first, graph, nullptr, 0);
  cudaGraphAddEmptyNode(&second, graph, nullptr, 0);
  printf("add: %s\n", cudaGetErrorName(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1)));
  size_t count = 1;
  printf("get: %s\n", cudaGetErrorName(cudaGraphNodeGetDependencies(second, &found, NULL, &count)));
  printf("%zu, the first: %d\n", count, found == first);
  cudaGraphDestroy(graph);
}
