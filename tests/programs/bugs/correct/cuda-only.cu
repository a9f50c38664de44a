// Correct uses of ordered atomics, clusters and graphs, which only CUDA's profiles all have.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_runtime.h>

#include <cuda/atomic>

namespace cg = cooperative_groups;

constexpr int BLOCKS = 4, THREADS = 64;

__global__ void release_and_acquire(int *data, int *word) {
  cuda::atomic_ref<int, cuda::thread_scope_device> turn(*word);
  if (threadIdx.x) return;
  while (turn.load(cuda::memory_order_acquire) != BLOCKS - 1 - int(blockIdx.x)) {}
  data[0] += blockIdx.x + 1;
  turn.fetch_add(1, cuda::memory_order_release);
}

__global__ void lock_in_one_warp(int *data, int *lock) {
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  data[0] += 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void __cluster_dims__(2, 1, 1) peers(int *data, int *) {
  __shared__ int inbox[THREADS];
  auto cluster = cg::this_cluster();
  cluster.sync();
  cluster.map_shared_rank(inbox, cluster.block_rank() ^ 1)[threadIdx.x] = threadIdx.x + 1;
  data[blockIdx.x * THREADS + threadIdx.x] = 1;
  cluster.sync();
  data[(blockIdx.x ^ 1) * THREADS + threadIdx.x] += inbox[THREADS - 1 - threadIdx.x];
}

__global__ void both_branches_meet(int *data, int *count) {
  __shared__ int s[THREADS];
  int t = threadIdx.x, v;
  if (t % 2) {
    s[t] = t;
    v = __shfl_xor_sync(~0u, t, 1);
    __syncwarp();
  } else {
    s[t] = -t;
    v = __shfl_xor_sync(~0u, 2 * t, 1);
    __syncwarp();
  }
  data[blockIdx.x * THREADS + t] = v + s[t ^ 1];
  if (t % 3) return;
  auto active = cg::coalesced_threads();
  int base, sum = cg::reduce(active, t, cg::plus<int>());
  if (active.thread_rank() == 0) base = atomicAdd(count, sum);
  data[blockIdx.x * THREADS + t] = active.shfl(base, 0) + active.thread_rank();
}

__global__ void add(int *data, int step) { data[threadIdx.x] += step; }

void forked_graph(int *data) {
  cudaStream_t main, side;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamCreate(&main), cudaStreamCreate(&side), cudaEventCreate(&fork), cudaEventCreate(&join);
  cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal);
  add<<<1, 2 * THREADS, 0, main>>>(data, 1);
  cudaEventRecord(fork, main), cudaStreamWaitEvent(side, fork, 0);
  add<<<1, THREADS, 0, main>>>(data, 2);
  add<<<1, THREADS, 0, side>>>(data + THREADS, 3);
  cudaEventRecord(join, side), cudaStreamWaitEvent(main, join, 0);
  add<<<1, 2 * THREADS, 0, main>>>(data, 4);
  cudaStreamEndCapture(main, &graph);
  cudaGraphInstantiate(&instance, graph, nullptr, nullptr, 0);
  for (int round = 0; round < 3; round++) cudaGraphLaunch(instance, main);
  cudaStreamSynchronize(main);
}

__global__ void answer_the_host(int *result, volatile int *done) {
  result[threadIdx.x] = threadIdx.x + 1;
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) *done = 1;
}

int host_polls_a_flag() {
  int *result, *done;
  cudaMallocHost((void **)&result, THREADS * sizeof(int)), cudaMallocHost((void **)&done, sizeof(int));
  *done = 0;
  answer_the_host<<<1, THREADS>>>(result, done);
  while (!*(volatile int *)done) {}
  int first = result[0];
  cudaFreeHost(result), cudaFreeHost(done);
  return first;
}

int main() {
  int *data, *word;
  cudaMalloc(&data, BLOCKS * THREADS * sizeof(int));
  cudaMalloc(&word, sizeof(int));
  for (auto kernel : {release_and_acquire, lock_in_one_warp, peers, both_branches_meet}) {
    cudaMemset(data, 0, BLOCKS * THREADS * sizeof(int));
    cudaMemset(word, 0, sizeof(int));
    kernel<<<BLOCKS, THREADS>>>(data, word);
  }
  forked_graph(data);
  cudaFree(data), cudaFree(word);
  return host_polls_a_flag() != 1 || cudaGetLastError();
}
