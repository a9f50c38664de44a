// Lets the history tell cheaply which mapped pages the program has written (machine/history/mirrors.py).
#include "channel.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" char __libc_single_threaded __attribute__((weak)); // from glibc 2.32

namespace lanestep_stub {
namespace {

// Linux 6.7 can lift a protection by itself at the first write, a system call's too. Containers may forbid it.
bool protect_until_written([[maybe_unused]] char *address, [[maybe_unused]] size_t bytes) {
#ifdef UFFDIO_WRITEPROTECT
  enum { USER_MODE_ONLY = 1, FEATURE_WP_SHMEM = 1 << 12, FEATURE_WP_ASYNC = 1 << 15 }; // newer than many headers
  static int file = -1;
  static bool has_tried;
  if (!has_tried) {
    has_tried = true;
    uffdio_api wanted = {UFFD_API, FEATURE_WP_SHMEM | FEATURE_WP_ASYNC, 0};
    file = syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY);
    if (file >= 0 && ioctl(file, UFFDIO_API, &wanted)) close(file), file = -1;
  }
  uffdio_register range = {{(uintptr_t)address, bytes}, UFFDIO_REGISTER_MODE_WP, 0};
  uffdio_writeprotect protection = {range.range, UFFDIO_WRITEPROTECT_MODE_WP};
  return !ioctl(file, UFFDIO_REGISTER, &range) && !ioctl(file, UFFDIO_WRITEPROTECT, &protection);
#else
  return false;
#endif
}

} // namespace

void forget_writes(char *address, size_t bytes) {
  if (!protect_until_written(address, bytes)) madvise(address, bytes, MADV_DONTNEED);
}

uint64_t faults_of_only_thread() {
  rusage usage;
  if (!&__libc_single_threaded || !__libc_single_threaded || getrusage(RUSAGE_THREAD, &usage)) return 0;
  return usage.ru_minflt + usage.ru_majflt;
}

} // namespace lanestep_stub
