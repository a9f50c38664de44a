/* The pool of pages that snapshots and stashes are made of. Threads may add to it at once, but not free. */
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "journal.h"

#define HUGE_PAGE ((size_t)2 << 20) /* small ones' faults would cost more than the copying */
#define FETCHES_FOR_A_THREAD 4
#define POPULATE_WRITE 23 /* from Linux 5.14, and not in older headers */
#define SPINS_BEFORE_YIELDING 256

void lock(bool *flag) {
  for (u32 spins = 0; __atomic_load_n(flag, __ATOMIC_RELAXED) || __atomic_test_and_set(flag, __ATOMIC_ACQUIRE);)
    if (++spins > SPINS_BEFORE_YIELDING) sched_yield();
}

const u8 *contents(const Copy *copy) {
  static const u8 zeros[PAGE_BYTES];
  return copy ? copy->bytes : zeros;
}

bool holds(const Copy *copy, const u8 *bytes) {
  if (*(const u64 *)bytes != (copy ? copy->first_word : 0)) return false;
  /* The copy is to stay out of the cache that the kernel's data needs. */
  for (size_t at = 0; copy && at < PAGE_BYTES; at += 64) __builtin_prefetch(copy->bytes + at, 0, 0);
  return !memcmp(bytes, contents(copy), PAGE_BYTES);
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

static size_t pool_bytes(const Journal *j) { return j->most_copies * COPY_BYTES + 2 * HUGE_PAGE; }

bool start_pool(Journal *j, size_t most_bytes) {
  j->most_copies = pages_in(most_bytes);
  if (!(j->copies = map_zeros(pool_bytes(j)))) return false;
  j->pool = (u8 *)(((uintptr_t)(j->copies + j->most_copies) | (HUGE_PAGE - 1)) + 1);
  madvise(j->pool + HUGE_PAGE, j->most_copies * PAGE_BYTES, MADV_HUGEPAGE); /* a small program stays small */
  return true;
}

void stop_pool(Journal *j) {
  if (j->copies) munmap(j->copies, pool_bytes(j));
}

static void *fetch_wanted(void *journal) {
  Journal *j = journal;
  for (size_t last; (last = PEEK(j->last_fetched)) < PEEK(j->last_wanted);)
    if (__sync_bool_compare_and_swap(&j->last_fetched, last, last + 1))
      madvise(j->pool + (last + 1) * HUGE_PAGE, HUGE_PAGE, POPULATE_WRITE);
  return NULL;
}

/* A virtual machine may take milliseconds to supply a huge page. Left to their copies' own faults, threads would all
   wait for the same one. This way each fetches others, a little before they are needed. */
void fetch_ahead(const Machine *m) {
  Journal *j = m->journal;
  const size_t in_use = PEEK(j->used_copies) * PAGE_BYTES / HUGE_PAGE, wanted = PEEK(j->last_wanted);
  const size_t most = MIN(j->limit, j->most_copies * PAGE_BYTES) / HUGE_PAGE;
  const size_t next = MIN(MAX(in_use, wanted) + MIN(in_use, FETCHES_FOR_A_THREAD * m->jobs), most);
  if (in_use + 1 >= wanted && next > wanted && __sync_bool_compare_and_swap(&j->last_wanted, wanted, next))
    run_on_threads(m->threaded ? 1 : MIN(m->jobs, next - wanted), fetch_wanted, j);
  fetch_wanted(j);
}

static Copy *take_unused(Journal *j) {
  if (j->used_copies == j->most_copies) return NULL;
  Copy *copy = &j->copies[j->used_copies];
  copy->bytes = j->pool + PAGE_BYTES * j->used_copies++;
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
