/* The pool of pages that snapshots and stashes are made of. Threads may add to it at once, but not free. */
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "journal.h"

#define CHUNK_BYTES ((size_t)2 << 20) /* a huge page, since page faults would cost more than the copying */
#define SPINS_BEFORE_YIELDING 256

typedef struct Chunk {
  struct Chunk *next;
  Copy copies[CHUNK_BYTES / sizeof(Copy)];
} Chunk;

_Static_assert(sizeof(Chunk) <= CHUNK_BYTES, "a chunk is one huge page");

void lock(bool *flag) {
  for (u32 spins = 0; __atomic_load_n(flag, __ATOMIC_RELAXED) || __atomic_test_and_set(flag, __ATOMIC_ACQUIRE);)
    if (++spins > SPINS_BEFORE_YIELDING) sched_yield();
}

const u8 *contents(const Copy *copy) {
  static const u8 zeros[PAGE_BYTES];
  return copy ? copy->bytes : zeros;
}

bool holds(const Copy *copy, const u8 *page) { return !memcmp(page, contents(copy), PAGE_BYTES); }

Copy *share(Copy *copy) {
  if (copy) __atomic_add_fetch(&copy->users, 1, __ATOMIC_RELAXED);
  return copy;
}

static Copy *take_unused(Journal *j) {
  if (!j->unused_copies) {
    Chunk *chunk = aligned_alloc(CHUNK_BYTES, CHUNK_BYTES);
    if (!chunk) return NULL;
    if (j->chunks) madvise(chunk, CHUNK_BYTES, MADV_HUGEPAGE); /* a small program stays small */
    chunk->next = j->chunks;
    j->chunks = chunk;
    j->unused_copies = sizeof chunk->copies / sizeof(Copy);
  }
  return &j->chunks->copies[--j->unused_copies];
}

static Copy *new_copy(Journal *j) {
  lock(&j->lock);
  Copy *copy = j->bytes >= j->limit ? NULL : j->free_copies ? j->free_copies : take_unused(j);
  if (copy && copy == j->free_copies) j->free_copies = copy->next_free, j->free_count--;
  if (copy) j->bytes += sizeof(Copy);
  unlock(&j->lock);
  return copy;
}

bool keep(Journal *j, const u8 *page, Copy *like, Copy **kept) {
  if (like && __atomic_load_n(&like->users, __ATOMIC_ACQUIRE) && holds(like, page)) {
    *kept = share(like);
  } else if (holds(NULL, page)) {
    *kept = NULL;
  } else {
    Copy *copy = new_copy(j);
    if (!copy) return false;
    memcpy(copy->bytes, page, PAGE_BYTES);
    *kept = copy;
    /* Only now, since another thread may be about to take it for its `like`. */
    __atomic_store_n(&copy->users, 1, __ATOMIC_RELEASE);
  }
  return true;
}

bool keep_for_page(Journal *j, size_t page, const u8 *bytes, Copy **kept) {
  Copy **last = &j->pages[page].last_kept;
  if (!keep(j, bytes, *last, kept)) return false;
  *last = *kept;
  return true;
}

void release(Journal *j, Copy *copy) {
  if (!copy || --copy->users) return;
  copy->next_free = j->free_copies;
  j->free_copies = copy;
  j->free_count++;
  j->bytes -= sizeof(Copy);
}

void free_copies(Journal *j) {
  for (Chunk *chunk; (chunk = j->chunks); free(chunk)) j->chunks = chunk->next;
}

size_t ls_spare_bytes(const Machine *m) { return m->journal->free_count * sizeof(Copy); }
