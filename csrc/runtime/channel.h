// The stub's line to lanestep. corelib/lanestep/host/channel.py is the other end, and mirrors these layouts.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace lanestep_stub __attribute__((visibility("hidden"))) {

enum { NAME_BYTES = 56, WORDS = 16, FRAMES = 12 };

// One argument of a call, widened to 64 bits.
struct Word {
  uint64_t bits;
  template <class T> Word(T value) : bits((uint64_t)value) {}
};

// From the stub: a call, or (with an empty name) the answer to an order. A payload may follow.
struct Request {
  char name[NAME_BYTES];
  uint64_t payload_bytes;
  uint64_t faults; // faults_of_only_thread, if the last RETURN asked for that
  uint64_t words[WORDS];
  uint64_t frames[FRAMES]; // return addresses, innermost first
};

// From lanestep: one thing to do in this process. A call is answered by orders, up to a RETURN or CALL.
struct Order {
  enum : uint64_t {
    RETURN, WRITE, READ, GATHER, MOVE, TRANSFER, UPLOAD, RESERVE, SHARE, UNSHARE, BEQUEATH, PROTECT, FORGET, PRINT,
    SPAWN, CALL
  } what;
  uint64_t payload_bytes;
  uint64_t words[7];
};

// Sends a call, carries out the orders that come back, and gives RETURN's value.
uint64_t forward(const char *name, const Word *words, size_t count, const void *payload = nullptr,
                 size_t payload_bytes = 0);

template <class... Arguments> uint64_t call(const char *name, Arguments... arguments) {
  const Word words[] = {arguments..., 0};
  return forward(name, words, sizeof...(arguments));
}

// Stores up to `most` return addresses of the calling thread, and gives their number.
size_t backtrace(uint64_t *frames, size_t most);

// Sends the answer that an order asked for.
void answer(uint64_t value, const void *payload = nullptr, size_t payload_bytes = 0);

// The arguments of a launch, joined, if lanestep has asked this thread for that kernel's before. Sending them
// unasked saves a third of a small launch's time (orders.cpp).
struct KnownArguments {
  size_t size = 0;
  char bytes[512];
  KnownArguments(const void *kernel, void **pointers);
};

// Carries out any order but RETURN (orders.cpp).
void obey(const Order &order, const char *payload);

// Ends a fork. The child takes the copies that BEQUEATH made in place of the shared pages (orders.cpp).
void settle_bequests(bool is_child);

// Makes the page table show these shared pages as unwritten, until the next write or, failing that, the next
// touch (page_use.cpp).
void forget_writes(char *address, size_t bytes);

// The page faults so far, if the process has only ever had one thread; else 0.
uint64_t faults_of_only_thread();

// Joins lanestep, or restarts the program under it; does nothing the second time (process.cpp).
void start();

// Closes the calling thread's channel. Its next call opens a new one.
void disconnect();

extern bool pages_are_guarded; // once lanestep has protected any (guarded_io.cpp)
extern bool pages_are_shared;  // once the program can write any of the device's (orders.cpp)
extern int control_socket; // over which each thread hands lanestep its own channel
extern int memory_file;    // all of the device's memory

} // namespace lanestep_stub
