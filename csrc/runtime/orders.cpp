// The few things that only the program's own process can do, done when lanestep asks.
#include "channel.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// GDB sets this once it has a watchpoint on host memory.
bool __lanestep_watched;

namespace lanestep_stub {

bool pages_are_shared;

namespace {

enum { SIGNATURES = 13, MOST_PARAMETERS = 30 };

// The sizes of a kernel's parameters. Each kernel has one place, which others may take over.
struct Signature {
  const void *kernel;
  size_t count;
  uint64_t sizes[MOST_PARAMETERS];
};

Signature &signature_of(const void *kernel) {
  static thread_local Signature signatures[SIGNATURES];
  return signatures[(uintptr_t)kernel % SIGNATURES];
}

// A bad pointer crashes here, as it would in a real runtime.
size_t join(char *into, void *const *pointers, const uint64_t *sizes, size_t count) {
  char *next = into;
  for (size_t i = 0; i < count; i++) next = (char *)mempcpy(next, pointers[i], sizes[i]);
  return next - into;
}

// Sends the bytes that each of `count` pointers leads to. With a kernel, they are its arguments.
void gather(void *const *pointers, const uint64_t *sizes, size_t count, const void *kernel = nullptr) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += sizes[i];
  char *bytes = (char *)malloc(total + 1);
  answer(0, bytes, join(bytes, pointers, sizes, count));
  free(bytes);
  if (kernel && count <= MOST_PARAMETERS && total <= sizeof KnownArguments::bytes) {
    Signature &signature = signature_of(kernel);
    signature.kernel = kernel, signature.count = count;
    memcpy(signature.sizes, sizes, count * sizeof *sizes);
  }
}

char *page_of(char *address) { return address - (uintptr_t)address % getpagesize(); }

bool is_mapped(char *address, size_t bytes) {
  return msync(page_of(address), address - page_of(address) + bytes, MS_ASYNC) == 0;
}

bool is_in_memory(char *address) {
  unsigned char state;
  return mincore(page_of(address), 1, &state) == 0 && state & 1;
}

// The device's whole file, at an address that no device pointer has; null if it cannot be mapped.
// Lanestep gives one order at a time, so threads need no lock here.
char *alias(uint64_t end) {
  static char *start;
  static size_t size;
  struct stat file;
  if (end > size && fstat(memory_file, &file) == 0) {
    if (start) munmap(start, size);
    start = (char *)mmap(nullptr, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, 0);
    if (start == MAP_FAILED) start = nullptr;
    size = start ? file.st_size : 0;
  }
  return end <= size ? start : nullptr;
}

// The processor's watchpoints do not see what a system call writes.
void write_again(char *address, size_t bytes) {
  char piece[4096];
  for (size_t at = 0; at < bytes; at += sizeof piece) {
    size_t size = bytes - at < sizeof piece ? bytes - at : sizeof piece;
    memcpy(piece, address + at, size);
    __asm__("" ::: "memory");
    memcpy(address + at, piece, size);
  }
}

// Programs often send the same data again. Gives the count of leading bytes that were already there.
size_t copy_unless_equal(char *to, const char *from, size_t bytes) {
  enum { PIECE = 64 << 10 };
  size_t equal = 0;
  while (bytes - equal >= PIECE && !memcmp(to + equal, from + equal, PIECE)) equal += PIECE;
  memcpy(to + equal, from + equal, bytes - equal);
  return equal;
}

// Copies between host memory and the device's file, and gives errno. A system call is the faster way for a
// small copy, and into pages that do not exist yet. For the rest, memcpy is three times as fast.
int transfer(bool to_device, char *host, uint64_t offset, size_t bytes, uint64_t *unchanged = nullptr) {
  enum { LARGE = 256 << 10, FAULT_AROUND = 64 << 10 };
  char *file = bytes >= LARGE ? alias(offset + bytes) : nullptr;
  if (file && is_in_memory(file + offset) && is_in_memory(file + offset + bytes - 1) && is_mapped(host, bytes)) {
    // A read fault maps a whole run of the file's pages, where a write fault would map one.
    for (size_t at = 0; at < bytes; at += FAULT_AROUND) (void)*(volatile char *)(file + offset + at);
    if (unchanged) *unchanged = copy_unless_equal(file + offset, host, bytes);
    else to_device ? memcpy(file + offset, host, bytes) : memcpy(host, file + offset, bytes);
    return 0;
  }
  for (size_t done = 0; done < bytes;) {
    // Not through the wrappers of guarded_io.cpp: a bad buffer is to be an error here, not a crash.
    long moved = syscall(to_device ? SYS_pwrite64 : SYS_pread64, memory_file, host + done, bytes - done, offset + done);
    if (moved == 0) return EIO;
    if (moved < 0 && errno != EINTR) return errno;
    if (moved > 0) done += moved;
  }
  if (__lanestep_watched && !to_device) write_again(host, bytes);
  return 0;
}

struct Progress {
  uint64_t done, unchanged; // leading bytes
};

// Tells how far it has come after each piece but the last, so that lanestep can read one while the next is written.
int upload(char *host, uint64_t offset, size_t bytes, size_t piece, Progress &progress) {
  for (;;) {
    uint64_t size = bytes - progress.done < piece ? bytes - progress.done : piece, unchanged = 0;
    if (int error = transfer(true, host + progress.done, offset + progress.done, size,
                             progress.unchanged == progress.done ? &unchanged : nullptr))
      return error;
    progress.unchanged += unchanged;
    if ((progress.done += size) == bytes) return 0;
    if (progress.unchanged < progress.done) answer(EINPROGRESS, &progress, sizeof progress);
  }
}

void transfer_rows(const uint64_t *words) {
  const uint64_t to_device = words[0], host = words[1], host_pitch = words[2], offset = words[3],
                 pitch = words[4], width = words[5], rows = words[6];
  int error = 0;
  for (uint64_t row = 0; row < rows && !error; row++)
    error = transfer(to_device, (char *)host + row * host_pitch, offset + row * pitch, width);
  answer(error);
}

int map(char *address, size_t bytes, int protection, int flags, int file = -1, uint64_t offset = 0) {
  return mmap(address, bytes, protection, flags | MAP_FIXED | MAP_NORESERVE, file, offset) == MAP_FAILED ? errno : 0;
}

// Makes shared pages the process's own again, with their present contents.
int unshare(char *address, size_t bytes, uint64_t offset) {
  int error = map(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
  return error ? error : transfer(false, address, offset, bytes);
}

// A copy of shared pages, for the child of the fork that this thread is making.
struct Bequest {
  Bequest *next;
  void *copy, *address;
  size_t bytes;
};
thread_local Bequest *bequests;

int bequeath(char *address, size_t bytes, uint64_t offset) {
  void *copy = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  Bequest *bequest = (Bequest *)malloc(sizeof *bequest);
  if (copy == MAP_FAILED || !bequest) return ENOMEM;
  *bequest = {bequests, copy, address, bytes};
  bequests = bequest;
  return transfer(false, (char *)copy, offset, bytes);
}

// Device output goes through the program's own stdout, and so keeps its place among the host's lines.
// Another thread may hold the stream while it waits for the device, so a mere flush never waits for it.
void print(const char *text, size_t bytes) {
  if (bytes) fwrite(text, 1, bytes, stdout);
  if (ftrylockfile(stdout)) return;
  fflush(stdout);
  funlockfile(stdout);
}

// The thread that runs callbacks, and other orders that come while no thread of the program is in a call.
void spawn_helper() {
  pthread_t thread;
  auto serve = [](void *) -> void * {
    for (;;) call("serve");
  };
  answer(pthread_create(&thread, nullptr, serve, nullptr));
}

} // namespace

KnownArguments::KnownArguments(const void *kernel, void **pointers) {
  const Signature &signature = signature_of(kernel);
  if (pointers && signature.kernel == kernel) size = join(bytes, pointers, signature.sizes, signature.count);
}

void settle_bequests(bool is_child) {
  while (Bequest *bequest = bequests) {
    const size_t bytes = bequest->bytes;
    if (is_child) mremap(bequest->copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, bequest->address);
    else munmap(bequest->copy, bytes);
    bequests = bequest->next;
    free(bequest);
  }
}

void obey(const Order &order, const char *payload) {
  const uint64_t *words = order.words;
  char *address = (char *)words[0];
  switch (order.what) {
  case Order::WRITE:
    memcpy(address, payload, order.payload_bytes);
    if (words[1]) answer(0);
    break;
  case Order::READ:
    gather((void *const *)words, &words[1], 1);
    break;
  case Order::GATHER:
    gather((void *const *)address, (const uint64_t *)payload, order.payload_bytes / sizeof(uint64_t),
           (const void *)words[1]);
    break;
  case Order::MOVE:
    memmove(address, (char *)words[1], words[2]);
    answer(0);
    break;
  case Order::TRANSFER:
    transfer_rows(words);
    break;
  case Order::UPLOAD: {
    Progress progress = {};
    answer(upload(address, words[1], words[2], words[3], progress), &progress, sizeof progress);
    break;
  }
  case Order::RESERVE:
    // Past the file's end even GDB cannot read, where anonymous memory would show it zeros.
    answer(map(address, words[1], PROT_NONE, MAP_PRIVATE, memory_file, uint64_t(1) << 48));
    break;
  case Order::SHARE:
    pages_are_shared |= words[3] != PROT_NONE;
    answer(map(address, words[1], words[3], MAP_SHARED, memory_file, words[2]));
    break;
  case Order::UNSHARE:
    answer(unshare(address, words[1], words[2]));
    break;
  case Order::BEQUEATH:
    answer(bequeath(address, words[1], words[2]));
    break;
  case Order::PROTECT:
    pages_are_guarded = true;
    answer(mprotect(address, words[1], words[2]) ? errno : 0);
    break;
  case Order::FORGET:
    forget_writes(address, words[1]);
    answer(0);
    break;
  case Order::PRINT:
    print(payload, order.payload_bytes);
    answer(0);
    break;
  case Order::SPAWN:
    spawn_helper();
    break;
  case Order::CALL:
    ((void (*)(uint64_t, uint64_t, uint64_t))address)(words[1], words[2], words[3]);
    break;
  case Order::RETURN:
    break;
  }
}

} // namespace lanestep_stub
