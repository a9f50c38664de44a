// One scenario for each argument. A test finds the line that it expects by the comment on it.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include <atomic>
#include <chrono>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__device__ int table[4];

__global__ void add(int *value, int amount) { atomicAdd(value, amount); }

__global__ void answer(volatile int *flags, int rounds) {
  for (int round = 1; round <= rounds; round++) {
    while (flags[0] != round) {} // waits
    flags[1] = round;
  }
}

__global__ void ask(volatile int *flags) { flags[0] = 1; }

__global__ void churn(volatile unsigned *value) {
  for (;;) *value = *value * 3 + 1; // churns
}

__global__ void take_tickets(int *next, int *order, int who) {
  for (int i = 0; i < 200; i++) order[atomicAdd(next, 1)] = who;
}

__global__ void measure(int *out) {
  atomicAdd(&out[0], 1);
  atomicMax(&out[1], blockIdx.x * 1000 + threadIdx.x);
}

__global__ void take_heap(int *got) { *got = (size_t)malloc(1 << 20) > 1; }

template <class T> T *zeroed(hipError_t (*allocate)(void **, size_t) = hipMalloc, size_t count = 2) {
  void *pointer;
  allocate(&pointer, count * sizeof(T));
  hipMemset(pointer, 0, count * sizeof(T));
  return (T *)pointer;
}

int fetch(const int *device) {
  int value = -1;
  hipMemcpy(&value, device, sizeof value, hipMemcpyDeviceToHost);
  return value;
}

hipStream_t independent_stream() {
  hipStream_t stream;
  hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
  return stream;
}

void say(hipError_t error) { puts(hipGetErrorName(error)); }

void converse(volatile int *flags) {
  answer<<<1, 1>>>(flags, 5);
  for (int round = 1; round <= 5; round++)
    for (flags[0] = round; flags[1] != round;) {}
  say(hipDeviceSynchronize());
}

void start_sleeper() {
  if (pid_t child = fork()) {
    printf("%d %d\n", getpid(), child);
    fflush(stdout);
  } else {
    close(1), close(2), sleep(60), _exit(0);
  }
}

int *volatile nowhere;

const std::map<std::string, void (*)()> scenarios = {
    {"poll-pinned", [] { converse(zeroed<int>(hipMallocHost)); }},
    {"poll-registered",
     [] {
       static int flags[2];
       hipHostRegister(flags, sizeof flags, hipHostRegisterMapped);
       converse(flags);
     }},
    {"poll-callback",
     [] {
       static std::atomic<bool> called;
       add<<<1, 1>>>(zeroed<int>(), 1);
       hipLaunchHostFunc(0, [](void *) { called = true; }, nullptr);
       while (!called) {}
       say(hipGetLastError());
     }},
    {"two-streams",
     [] {
       int *flags = zeroed<int>();
       answer<<<1, 1, 0, independent_stream()>>>(flags, 1);
       ask<<<1, 1, 0, independent_stream()>>>(flags);
       say(hipDeviceSynchronize());
     }},
    {"late-thread",
     [] {
       int *flags = zeroed<int>();
       std::thread releaser([=] {
         std::this_thread::sleep_for(std::chrono::milliseconds(1200));
         ask<<<1, 1, 0, independent_stream()>>>(flags);
       });
       answer<<<1, 1, 0, independent_stream()>>>(flags, 1);
       say(hipDeviceSynchronize());
       releaser.join();
     }},
    {"deadlock",
     [] {
       puts("buffered");
       answer<<<1, 1>>>(zeroed<int>(), 1);
       hipDeviceSynchronize();
     }},
    {"deadlock-in-thread",
     [] {
       answer<<<1, 1>>>(zeroed<int>(), 1);
       std::thread(hipDeviceSynchronize).join();
     }},
    {"schedule",
     [] {
       int *next = zeroed<int>(), *order = zeroed<int>(hipMalloc, 3 * 64 * 200), polls = 0;
       hipStream_t stream;
       for (int who = 1; who <= 3; who++) {
         take_tickets<<<64, 1, 0, stream = independent_stream()>>>(next, order, who);
         usleep(getpid() % 3 * 60000);
       }
       while (hipStreamQuery(stream)) polls++;
       hipDeviceSynchronize();
       printf("%d polls:", polls);
       for (int i = 0; i < 3 * 64 * 200; i += 997) printf(" %d", fetch(order + i));
     }},
    {"endless",
     [] {
       start_sleeper();
       churn<<<1, 1>>>(zeroed<unsigned>());
       hipDeviceSynchronize();
     }},
    {"endless-host", [] { for (;;) puts("again"); }},
    {"busy-host",
     [] {
       puts("buffered");
       while (!nowhere) {} // busy
     }},
    {"free-after-reset",
     [] {
       int *values = zeroed<int>();
       hipDeviceReset();
       say(hipFree(values));
     }},
    {"limit-after-reset",
     [] {
       hipDeviceSetLimit(hipLimitMallocHeapSize, 1024);
       hipDeviceReset();
       int *got = zeroed<int>();
       take_heap<<<1, 1>>>(got);
       printf("%d\n", fetch(got));
     }},
    {"third-file", [] { write(atoi(getenv("FILE")), "passed", 6); }},
    {"exit-in-kernel",
     [] {
       answer<<<1, 1>>>(zeroed<int>(), 1); // abandoned
       exit(7);
     }},
    {"crash",
     [] {
       start_sleeper();
       puts("buffered");
       *nowhere = 1; // crashes
     }},
    {"abort", [] { abort(); }},
    {"bad-source", [] { hipMemcpyAsync(zeroed<int>(), (void *)8, 4, hipMemcpyHostToDevice); }},
    {"fork",
     [] {
       int *value = zeroed<int>(), status;
       add<<<1, 3>>>(value, 1);
       if (!fork()) exit(hipDeviceSynchronize());
       wait(&status);
       printf("child %d, parent %d\n", WEXITSTATUS(status), fetch(value));
     }},
    {"fork-mapped",
     [] {
       int *pinned, *registered = (int *)malloc(1 << 16), status;
       hipHostMalloc(&pinned, 4);
       hipHostRegister(registered, 1 << 16, 0);
       int &word = registered[5000] = *pinned = 1;
       if (!fork()) _exit((*pinned)++ + word++);
       word += 10;
       wait(&status);
       add<<<1, 1>>>(&word, 100);
       hipDeviceSynchronize();
       printf("child %d, pinned %d, registered %d\n", WEXITSTATUS(status), *pinned, word);
     }},
    {"orphan", [] { std::thread([] { if (!fork()) printf("read %c\n", getchar()), exit(0); }).join(); }},
    {"stdin",
     [] {
       int *total = zeroed<int>();
       for (int amount; scanf("%d", &amount) == 1;) add<<<1, 2>>>(total, amount);
       printf("%d\n", fetch(total));
     }},
    {"host-dereference",
     [] {
       int *d_counts;
       hipMalloc(&d_counts, 64);
       *(volatile int *)d_counts = 1; // host-dereference
     }},
    {"overrun",
     [] {
       int values[32] = {}, *d_other, *d_values;
       hipMalloc(&d_other, 4), hipMalloc((void **)&d_values, 64);
       say(hipMemcpy(d_values, values, sizeof values, hipMemcpyHostToDevice)); // overrun
     }},
    {"symbol-overrun",
     [] {
       int values[4] = {};
       hipMemcpyToSymbol(HIP_SYMBOL(table), values, sizeof values, 4); // symbol-overrun
     }},
    {"stale-copy",
     [] {
       int *values = zeroed<int>();
       hipFree(values);
       hipMemset(values, 0, 4); // stale-copy
     }},
    {"double-free",
     [] {
       int *values = zeroed<int>();
       hipFree(values);
       hipFree(values); // double-free
     }},
    {"stale-pinned",
     [] {
       volatile int *values = zeroed<int>(hipMallocHost);
       hipHostFree((void *)values);
       values[1] = 2; // stale-pinned
     }},
    {"early-read",
     [] {
       int *total;
       hipMallocManaged(&total, sizeof *total);
       *total = 0;
       add<<<1, 4>>>(total, 1);
       printf("%d\n", *total); // early-read
       hipFree(total);
     }},
    {"managed-parameters",
     [] {
       struct Job { int *sum, one; void *arguments[2]; } *job;
       hipMallocManaged(&job, sizeof *job);
       *job = {nullptr, 1, {&job->sum, &job->one}};
       int *other = zeroed<int>();
       measure<<<1, 1>>>(other);
       say(hipMalloc(&job->sum, sizeof(int)));
       hipMemsetAsync(job->sum, 0, sizeof(int));
       say(hipLaunchKernel((void *)add, 1, 3, job->arguments, 0, 0));
       printf("%d\n", fetch(job->sum));
     }},
    {"leak",
     [] {
       int *d_kept;
       hipMalloc(&d_kept, 1000); // leak
     }},
    {"refused",
     [] {
       int *value = zeroed<int>();
       for (int i = 0; i < 3; i++) add<<<1, 1280>>>(value, 1); // refused
       say(hipGetLastError());
       printf("%d\n", fetch(value));
     }},
    {"too-much",
     [] {
       void *p;
       size_t available, total;
       hipMemGetInfo(&available, &total);
       say(hipMalloc(&p, total + 1)), say(hipHostMalloc(&p, size_t(1) << 44)), say(hipMalloc(&p, ~size_t(0)));
       say(hipMalloc(&p, 1 << 20));
       size_t before = available;
       hipMemGetInfo(&available, &total);
       printf("%zu\n", before - available);
     }},
    {"work-items",
     [] {
       int *out = zeroed<int>();
       hipFunction_t function;
       hipGetFuncBySymbol(&function, measure);
       size_t size = sizeof out;
       void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &out, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                        HIP_LAUNCH_PARAM_END};
       say(hipExtModuleLaunchKernel(function, 300, 1, 1, 128, 1, 1, 0, 0, nullptr, extra));
       printf("%d %d\n", fetch(out), fetch(out + 1));
     }},
    {"edit-graph",
     [] {
       int *out = zeroed<int>();
       hipGraph_t graph;
       hipGraphExec_t executable;
       hipGraphNode_t first, second, found;
       hipMemsetParams fill = {out, 0, 1, 4, 1, 1};
       hipHostNodeParams host = {[](void *text) { puts((char *)text); }, (void *)"old"};
       hipGraphCreate(&graph, 0);
       hipGraphAddMemsetNode(&first, graph, nullptr, 0, &fill);
       hipGraphAddHostNode(&second, graph, &first, 1, &host);
       host.userData = (void *)"new";
       hipGraphHostNodeSetParams(second, &host);
       say(hipGraphHostNodeSetParams(first, &host));
       hipGraphInstantiateWithFlags(&executable, graph, 0);
       fill.value = 7;
       hipGraphExecMemsetNodeSetParams(executable, first, &fill);
       hipGraphLaunch(executable, 0);
       size_t roots, before = 1;
       hipGraphGetRootNodes(graph, nullptr, &roots);
       hipGraphNodeGetDependencies(second, &found, &before);
       printf("%d %zu %d\n", fetch(out), roots, found == first);
     }},
    {"cluster",
     [] {
       int *out = zeroed<int>();
       hipLaunchAttribute attribute = {hipLaunchAttributeClusterDimension};
       attribute.val.clusterDim = {2, 1, 1};
       hipLaunchConfig_t config = {dim3(4), dim3(8), 0, 0, &attribute, 1};
       say(hipLaunchKernelEx(&config, add, out, 2.0));
       hipExtLaunchKernelGGL(add, 1, 1, 0, 0, nullptr, nullptr, 0, out, 'a');
       printf("%d\n", fetch(out));
     }},
    {"properties",
     [] {
       hipDeviceProp_t p;
       int units, blocks;
       hipGetDeviceProperties(&p, 0);
       hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0);
       hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 64, 16 << 10);
       printf("%s %d %d %d %zu %d %d\n", p.gcnArchName, p.warpSize, p.multiProcessorCount, units,
              p.sharedMemPerBlock, p.arch.hasDoubles, blocks);
     }},
};

int main(int, char **argv) { scenarios.at(argv[1])(); }
