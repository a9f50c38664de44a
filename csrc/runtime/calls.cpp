// The runtime API's entry points. All but the error calls forward their arguments and nothing else.
#include "channel.h"

#include <string.h>

namespace {

using lanestep_stub::Word;

enum { NOT_READY = 600 };
thread_local int last_error;

// A success leaves the last error alone, and "not ready" is an answer rather than an error.
int recorded(int error) {
  if (error && error != NOT_READY) last_error = error;
  return error;
}

template <class... Arguments> int runtime_call(const char *name, Arguments... arguments) {
  const Word words[] = {arguments..., 0};
  return recorded(lanestep_stub::forward(name, words, sizeof...(arguments)));
}

// The calls that start with a kernel, a grid, a block and the kernel's arguments.
template <class... Rest>
int runtime_call(const char *name, const void *kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                 unsigned by, unsigned bz, void **pointers, Rest... rest) {
  const Word words[] = {kernel, gx, gy, gz, bx, by, bz, pointers, rest...};
  const lanestep_stub::KnownArguments known(kernel, pointers);
  return recorded(lanestep_stub::forward(name, words, sizeof words / sizeof *words, known.bytes, known.size));
}

} // namespace

#define AFTER_COMMA(...) __VA_OPT__(, ) __VA_ARGS__
#define LANESTEP_CALL(name, parameters, words)                                                               \
  API(Error_t) API(name) parameters { return (API(Error_t))runtime_call(__func__ AFTER_COMMA words); }
#include <cuda_runtime_api.h>
#include <hip/hip_runtime_api.h>

namespace {

struct ErrorText {
  const char *name, *text;
};

#define LANESTEP_ERROR(code, name, text) case code: return {PREFIX #name, text};

ErrorText describe(hipError_t error) {
  switch ((int)error) {
  case 0: return {"hipSuccess", "no error"};
#define PREFIX "hipError"
#include <lanestep/api/hip_errors.h>
#undef PREFIX
  default: return {"hipErrorUnknown", "unknown error"};
  }
}

ErrorText describe(cudaError_t error) {
  switch ((int)error) {
  case 0: return {"cudaSuccess", "no error"};
#define PREFIX "cudaError"
#include <lanestep/api/cuda_errors.h>
#undef PREFIX
  default: return {"unrecognized error code", "unrecognized error code"};
  }
}

int take_last_error() {
  int error = last_error;
  last_error = 0;
  return error;
}

// The arguments of a launch may themselves launch, so the pending configurations form a stack.
enum { NESTED_LAUNCHES = 32 };
thread_local struct Configuration {
  dim3 grid, block;
  size_t shared = 0;
  void *stream = nullptr;
} configurations[NESTED_LAUNCHES];
thread_local unsigned pending_configurations;

uint64_t announce(const char *what, const char *name, const void *unit, const void *shadow) {
  const Word words[] = {unit, shadow};
  return lanestep_stub::forward(what, words, 2, name, strlen(name));
}

} // namespace

extern "C" {

hipError_t hipGetLastError() { return (hipError_t)take_last_error(); }
hipError_t hipPeekAtLastError() { return (hipError_t)last_error; }
const char *hipGetErrorName(hipError_t error) { return describe(error).name; }
const char *hipGetErrorString(hipError_t error) { return describe(error).text; }

cudaError_t cudaGetLastError() { return (cudaError_t)take_last_error(); }
cudaError_t cudaPeekAtLastError() { return (cudaError_t)last_error; }
const char *cudaGetErrorName(cudaError_t error) { return describe(error).name; }
const char *cudaGetErrorString(cudaError_t error) { return describe(error).text; }

// The rest is what clang's host code calls.

int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream) {
  configurations[pending_configurations++ % NESTED_LAUNCHES] = {grid, block, shared, stream};
  return 0;
}

int __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
  const Configuration &top = configurations[--pending_configurations % NESTED_LAUNCHES];
  *grid = top.grid, *block = top.block, *shared = top.shared, *stream = top.stream;
  return 0;
}

struct FatBinary {
  uint32_t magic, version;
  const char *tag;
};

const void *__hipRegisterFatBinary(const FatBinary *binary) {
  announce("unit", binary->tag, binary, nullptr);
  return binary;
}

void __hipUnregisterFatBinary(void *) {}

void __hipRegisterFunction(void *unit, const void *shadow, const char *, const char *symbol) {
  announce("kernel", symbol, unit, shadow);
}

void __hipRegisterVar(void *unit, const void *shadow, const char *, const char *symbol) {
  announce("variable", symbol, unit, shadow);
}

void __hipRegisterManagedVar(void *unit, void **pointer, void *, const char *symbol) {
  *pointer = (void *)announce("managed", symbol, unit, pointer);
}
}
