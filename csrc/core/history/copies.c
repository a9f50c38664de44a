/* The pool of pages that snapshots and stashes are made of. Threads may add to it at once, but not free. */
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "journal.h"

#define CHUNK_BYTES ((size_t)2 << 20) /* a huge page, since page faults would cost more than the copying */
#define COPIES_IN_CHUNK (CHUNK_BYTES / PAGE_BYTES)
#define SPINS_BEFORE_YIELDING 256

typedef struct Chunk {
  struct Chunk *next;
  u8 *bytes;
  size_t used;
  Copy copies[COPIES_IN_CHUNK];
} Chunk;

void lock(bool *flag) {
  for (u32 spins = 0; __atomic_load_n(flag, __ATOMIC_RELAXED) || __atomic_test_and_set(flag, __ATOMIC_ACQUIRE);)
    if (++spins > SPINS_BEFORE_YIELDING) sched_yield();
}

const u8 *contents(const Copy *copy) {
  static const u8 zeros[PAGE_BYTES];
  return copy ? copy->bytes : zeros;
}

bool holds(const Copy *copy, const u8 *bytes) {
  return *(const u64 *)bytes == (copy ? copy->first_word : 0) && !memcmp(bytes, contents(copy), PAGE_BYTES);
}

Copy *share(Copy *copy) {
  if (copy) __atomic_add_fetch(&copy->users, 1, __ATOMIC_RELAXED);
  return copy;
}

bool find_equal(const u8 *bytes, Copy *like, Copy **found) {
  if (like && !holds(like, bytes)) like = NULL;
  if (!like && !holds(NULL, bytes)) return false;
  *found = share(like);
  return true;
}

static Copy *take_unused(Journal *j) {
  if (!j->chunks || j->chunks->used == COPIES_IN_CHUNK) {
    Chunk *chunk = malloc(sizeof *chunk);
    if (!chunk || !(chunk->bytes = aligned_alloc(CHUNK_BYTES, CHUNK_BYTES))) return free(chunk), NULL;
    if (j->chunks) madvise(chunk->bytes, CHUNK_BYTES, MADV_HUGEPAGE); /* a small program stays small */
    chunk->next = j->chunks;
    chunk->used = 0;
    j->chunks = chunk;
  }
  Copy *copy = &j->chunks->copies[j->chunks->used];
  copy->bytes = j->chunks->bytes + PAGE_BYTES * j->chunks->used++;
  return copy;
}

Copy *new_copy(Journal *j, size_t page) {
  Copy *copy = j->bytes >= j->limit ? NULL : j->free_copies ? j->free_copies : take_unused(j);
  if (!copy) return NULL;
  if (copy == j->free_copies) j->free_copies = copy->next_free;
  copy->users = 1;
  copy->page = page;
  j->bytes += COPY_BYTES;
  if (page != NO_PAGE) j->pages[page].last_copy = copy;
  return copy;
}

/* Most copies are never read, so they go past the cache. Arm's processors see to that by themselves. */
void fill(Copy *copy, const u8 *bytes) {
  copy->first_word = *(const u64 *)bytes;
#ifdef __SSE2__
  __m128i *const to = (__m128i *)copy->bytes;
  for (size_t n = 0; n < PAGE_BYTES / sizeof *to; n++) _mm_stream_si128(to + n, _mm_loadu_si128((__m128i *)bytes + n));
#else
  memcpy(copy->bytes, bytes, PAGE_BYTES);
#endif
}

bool keep(Journal *j, const u8 *bytes, Copy *like, Copy **kept) {
  if (find_equal(bytes, like, kept)) return true;
  Copy *copy = new_copy(j, NO_PAGE);
  if (copy) fill(*kept = copy, bytes);
  return copy;
}

void release(Journal *j, Copy *copy) {
  if (!copy || --copy->users) return;
  if (copy->page != NO_PAGE && j->pages[copy->page].last_copy == copy) j->pages[copy->page].last_copy = NULL;
  copy->next_free = j->free_copies;
  j->free_copies = copy;
  j->bytes -= COPY_BYTES;
}

void ls_journal_trim(Machine *m) {
  if (sysconf(_SC_PAGESIZE) != PAGE_BYTES) return; /* a larger page holds copies that are in use too */
  for (const Copy *copy = m->journal->free_copies; copy; copy = copy->next_free)
    madvise(copy->bytes, PAGE_BYTES, MADV_DONTNEED);
}

void free_copies(Journal *j) {
  for (Chunk *chunk; (chunk = j->chunks); free(chunk)) {
    j->chunks = chunk->next;
    free(chunk->bytes);
  }
}
