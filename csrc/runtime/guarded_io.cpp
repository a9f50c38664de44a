// The checks protect managed and pinned pages to learn what the host touches. A system call on such a page
// would fail rather than fault, so the usual ways of doing I/O touch their buffer first.
#include "channel.h"

#include <dlfcn.h>
#include <sys/types.h>

bool lanestep_stub::pages_are_guarded;

namespace {

enum { SMALLEST_PAGE = 4096 };

void touch(const void *buffer, size_t bytes, bool write) {
  if (!lanestep_stub::pages_are_guarded) return;
  for (uintptr_t at = (uintptr_t)buffer; at - (uintptr_t)buffer < bytes; at = (at | (SMALLEST_PAGE - 1)) + 1) {
    volatile char &byte = *(volatile char *)at;
    char value = byte;
    if (write) byte = value;
  }
}

struct Part {
  const void *base;
  size_t bytes;
};

} // namespace

#define GUARDED(Result, name, parameters, arguments, touching)                                               \
  extern "C" __attribute__((weak)) Result name parameters {                                                  \
    static void *real;                                                                                       \
    if (!real) real = dlsym(RTLD_NEXT, #name);                                                               \
    touching;                                                                                                \
    return ((Result(*) parameters)real)arguments;                                                            \
  }

GUARDED(ssize_t, read, (int file, void *to, size_t bytes), (file, to, bytes), touch(to, bytes, true))
GUARDED(ssize_t, write, (int file, void *from, size_t bytes), (file, from, bytes), touch(from, bytes, false))
GUARDED(ssize_t, pread, (int file, void *to, size_t bytes, off_t at), (file, to, bytes, at), touch(to, bytes, true))
GUARDED(ssize_t, pwrite, (int file, void *from, size_t bytes, off_t at), (file, from, bytes, at),
        touch(from, bytes, false))
GUARDED(ssize_t, writev, (int file, const Part *parts, int count), (file, parts, count),
        for (int i = 0; i < count; i++) touch(parts[i].base, parts[i].bytes, false))
GUARDED(size_t, fread, (void *to, size_t size, size_t count, void *stream), (to, size, count, stream),
        touch(to, size * count, true))
GUARDED(size_t, fwrite, (const void *from, size_t size, size_t count, void *stream), (from, size, count, stream),
        touch(from, size * count, false))
