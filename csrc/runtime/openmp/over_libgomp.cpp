// OpenMP for host code. clang's -fopenmp calls LLVM's libomp, which few machines have; g++ brings libgomp.
// These are the libomp entry points of the common constructs, on libgomp's threads. Any other construct (tasks,
// `ordered`, `threadprivate` objects, offloading) is a link error that names its entry point.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <type_traits>
#include <utility>

extern "C" {
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);
void GOMP_barrier();
void GOMP_critical_name_start(void **lock);
void GOMP_critical_name_end(void **lock);
bool GOMP_single_start();
int omp_get_thread_num();
int omp_get_num_threads();
}

namespace {

enum { MOST_SHARED_VARIABLES = 64, STATIC_CHUNKED = 33, SCHEDULE_MODIFIERS = 3 << 29 };

struct Region {
  void *body;
  void *shared[MOST_SHARED_VARIABLES];
};

thread_local unsigned requested_threads;

// The body takes one word for each shared variable, and the calling convention lets it ignore the others.
template <size_t... Index> void enter(const Region &region, std::index_sequence<Index...>) {
  int32_t thread = omp_get_thread_num();
  auto body = (void (*)(int32_t *, int32_t *, decltype((void)Index, (void *)nullptr)...))region.body;
  body(&thread, &thread, region.shared[Index]...);
}

// clang numbers every loop's iterations from `lower` to `upper` inclusive, in steps of one.
template <class T, class Step = std::make_signed_t<T>>
void share_out(int32_t schedule, int32_t *last, T *lower, T *upper, Step *stride, Step chunk) {
  const T threads = omp_get_num_threads(), thread = omp_get_thread_num(), count = *upper - *lower + 1;
  if ((schedule & ~SCHEDULE_MODIFIERS) == STATIC_CHUNKED) {
    const T size = chunk < 1 ? 1 : chunk;
    *last = (count - 1) / size % threads == thread;
    *lower += thread * size, *upper = *lower + size - 1, *stride = threads * size;
    return;
  }
  const T each = count / threads, extra = count % threads, own = each + (thread < extra), end = *upper;
  *lower += thread * each + (thread < extra ? thread : extra);
  *upper = *lower + own - 1, *stride = count;
  *last = own && *upper == end;
}

// A dynamic schedule may hand out its iterations in any way, so each thread takes its static share at once.
template <class T> struct DynamicLoop {
  static inline thread_local T lower, upper;
  static inline thread_local bool pending;

  static void begin(T first, T end) { lower = first, upper = end, pending = true; }

  static int next(int32_t *last, T *first, T *end, std::make_signed_t<T> *step) {
    if (!std::exchange(pending, false)) return 0;
    *first = lower, *end = upper;
    share_out<T, std::make_signed_t<T>>(0, last, first, end, step, 0);
    *step = 1;
    return *first <= *end;
  }
};

} // namespace

#define LOOPS(suffix, T, Step)                                                                                  \
  void __kmpc_for_static_init_##suffix(void *, int32_t, int32_t schedule, int32_t *last, T *lower, T *upper,    \
                                       Step *stride, Step, Step chunk) {                                        \
    share_out(schedule, last, lower, upper, stride, chunk);                                                     \
  }                                                                                                             \
  void __kmpc_dispatch_init_##suffix(void *, int32_t, int32_t, T lower, T upper, Step, Step) {                  \
    DynamicLoop<T>::begin(lower, upper);                                                                        \
  }                                                                                                             \
  int __kmpc_dispatch_next_##suffix(void *, int32_t, int32_t *last, T *lower, T *upper, Step *step) {           \
    return DynamicLoop<T>::next(last, lower, upper, step);                                                      \
  }

extern "C" {

LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)
void __kmpc_for_static_fini(void *, int32_t) {}
void __kmpc_dispatch_deinit(void *, int32_t) {}

void __kmpc_fork_call(void *, int32_t count, void *body, ...) {
  if (count > MOST_SHARED_VARIABLES) {
    fprintf(stderr, "lanestep: a parallel region may share at most %d variables\n", MOST_SHARED_VARIABLES);
    abort();
  }
  Region region = {body, {}};
  va_list shared;
  va_start(shared, body);
  for (int i = 0; i < count; i++) region.shared[i] = va_arg(shared, void *);
  va_end(shared);
  auto run = [](void *region) { enter(*(Region *)region, std::make_index_sequence<MOST_SHARED_VARIABLES>()); };
  GOMP_parallel(run, &region, std::exchange(requested_threads, 0), 0);
}

// For a region whose `if` clause is false.
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end();
void __kmpc_serialized_parallel(void *, int32_t) { requested_threads = 0, GOMP_parallel_start(nullptr, nullptr, 1); }
void __kmpc_end_serialized_parallel(void *, int32_t) { GOMP_parallel_end(); }

int32_t __kmpc_global_thread_num(void *) { return omp_get_thread_num(); }
void __kmpc_push_num_threads(void *, int32_t, int32_t threads) { requested_threads = threads; }
void __kmpc_push_proc_bind(void *, int32_t, int32_t) {}
void __kmpc_barrier(void *, int32_t) { GOMP_barrier(); }
void __kmpc_flush(void *) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __kmpc_critical(void *, int32_t, void **lock) { GOMP_critical_name_start(lock); }
void __kmpc_end_critical(void *, int32_t, void **lock) { GOMP_critical_name_end(lock); }
int32_t __kmpc_single(void *, int32_t) { return GOMP_single_start(); }
void __kmpc_end_single(void *, int32_t) {}
int32_t __kmpc_master(void *, int32_t) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(void *, int32_t) {}

// The answer 1 has each thread add its own part to the result, here under the lock.
int32_t __kmpc_reduce_nowait(void *, int32_t, int32_t, size_t, void *, void *, void **lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
void __kmpc_end_reduce_nowait(void *, int32_t, void **lock) { GOMP_critical_name_end(lock); }
int32_t __kmpc_reduce(void *, int32_t, int32_t, size_t, void *, void *, void **lock) {
  return __kmpc_reduce_nowait(nullptr, 0, 0, 0, nullptr, nullptr, lock);
}
void __kmpc_end_reduce(void *, int32_t, void **lock) { GOMP_critical_name_end(lock), GOMP_barrier(); }
}
