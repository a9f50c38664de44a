/* Keeps what ranges of global memory held, for the log and for the mirrors. */
#include <stdlib.h>

#include "journal.h"

#define PAGES_IN_LOT 128
#define LOTS_FOR_A_THREAD 4

struct Stash {
  size_t first_page, count;
  Copy *copies[];
};

#define EACH_PAGE(page, offset, size) \
  for (size_t page = (offset) >> PAGE_SHIFT; page < pages_in((offset) + (size)); page++)
#define COPY_OF(stash, page) (stash)->copies[(page) - (stash)->first_page]

/* Work on each page of a range. Several threads draw more from memory than one can. */
typedef struct Sweep {
  void (*visit)(struct Sweep *, size_t page);
  Machine *machine;
  Stash *stash;
  size_t offset, size;
  void *results; /* one for each page */
  bool lags, is_short; /* of room */
  size_t next_lot;
} Sweep;

static size_t index_in(const Sweep *sweep, size_t page) { return page - (sweep->offset >> PAGE_SHIFT); }

static void *sweep_lots(void *argument) {
  Sweep *sweep = argument;
  const size_t start = sweep->offset >> PAGE_SHIFT, end = pages_in(sweep->offset + sweep->size);
  for (size_t first; (first = start + PAGES_IN_LOT * __atomic_fetch_add(&sweep->next_lot, 1, __ATOMIC_RELAXED)) < end;)
    for (size_t page = first; page < MIN(first + PAGES_IN_LOT, end); page++) sweep->visit(sweep, page);
  return NULL;
}

static void run_sweep(Sweep *sweep) {
  const size_t threads = sweep->size / (LOTS_FOR_A_THREAD * PAGES_IN_LOT * PAGE_BYTES);
  run_on_threads(MIN(threads, sweep->machine->jobs), sweep_lots, sweep);
}

static void take_page(Sweep *sweep, size_t page) {
  Journal *j = sweep->machine->journal;
  const u8 *bytes = memory_page(sweep->machine, page);
  Copy **copy = &COPY_OF(sweep->stash, page);
  /* After a fill, a page is like the one before. */
  if (index_in(sweep, page) % PAGES_IN_LOT && !memcmp(bytes, bytes - PAGE_BYTES, PAGE_BYTES)) *copy = share(copy[-1]);
  else if (!keep(j, page, bytes, j->pages[page].last_copy, copy)) sweep->is_short = true;
}

Stash *ls_stash(Machine *m, size_t offset, size_t size) {
  const size_t first = offset >> PAGE_SHIFT, count = pages_in(offset + size) - first;
  Stash *stash = calloc(1, sizeof(Stash) + count * sizeof(Copy *));
  if (!stash) return NULL;
  *stash = (Stash){first, count};
  Sweep sweep = {.visit = take_page, .machine = m, .stash = stash, .offset = offset, .size = size};
  run_sweep(&sweep);
  if (sweep.is_short) ls_drop_stash(m, stash);
  return sweep.is_short ? NULL : stash;
}

void ls_drop_stash(Machine *m, Stash *stash) {
  while (stash->count) release(m->journal, stash->copies[--stash->count]);
  free(stash);
}

/* The bytes of a page that lie in a range, counted from the page's start. */
typedef struct {
  size_t from, size;
} Part;

static Part part_in(size_t page, size_t offset, size_t size) {
  const size_t start = page << PAGE_SHIFT, from = MAX(offset, start);
  return (Part){from - start, MIN(offset + size, start + PAGE_BYTES) - from};
}

void ls_read_stash(const Stash *stash, size_t offset, size_t size, u8 *to) {
  EACH_PAGE(page, offset, size) {
    const Part part = part_in(page, offset, size);
    memcpy(to, contents(COPY_OF(stash, page)) + part.from, part.size);
    to += part.size;
  }
}

/* Its result is the copy that the stash has given up. */
static void refresh_page(Sweep *sweep, size_t page) {
  Journal *j = sweep->machine->journal;
  if (!j->saved_pages[page]) return;
  const Part part = part_in(page, sweep->offset, sweep->size);
  const u8 *bytes = memory_page(sweep->machine, page);
  Copy **copy = &COPY_OF(sweep->stash, page), *old = *copy;
  u8 mixed[PAGE_BYTES];
  if (part.size < PAGE_BYTES) {
    memcpy(mixed, contents(old), PAGE_BYTES);
    memcpy(mixed + part.from, bytes + part.from, part.size);
    bytes = mixed;
  }
  if (old && old == j->pages[page].last_copy && old->users == 1) memcpy(old->bytes, bytes, PAGE_BYTES);
  else if (keep(j, page, bytes, j->pages[page].last_copy, copy)) ((Copy **)sweep->results)[index_in(sweep, page)] = old;
  else sweep->is_short = true;
}

void ls_refresh_stash(Machine *m, Stash *stash, size_t offset, size_t size) {
  size_t count = pages_in(offset + size) - (offset >> PAGE_SHIFT);
  Copy **given_up = calloc(count, sizeof(Copy *));
  Sweep sweep = {.visit = refresh_page, .machine = m, .stash = stash, .offset = offset, .size = size, .results = given_up};
  if (given_up) run_sweep(&sweep);
  m->journal->broken |= !given_up || sweep.is_short;
  while (given_up && count) release(m->journal, given_up[--count]);
  free(given_up);
}

void ls_save_from_stash(Machine *m, const Stash *stash, size_t offset, size_t size) {
  EACH_PAGE(page, offset, size)
    if (!m->journal->saved_pages[page]) save_page_as(m->journal, page, share(COPY_OF(stash, page)));
}

static void compare_page(Sweep *sweep, size_t page) {
  const Machine *m = sweep->machine;
  ((u8 *)sweep->results)[index_in(sweep, page)] =
      (sweep->lags && m->journal->saved_pages[page]) || !holds(COPY_OF(sweep->stash, page), memory_page(m, page));
}

void ls_compare_stash(Machine *m, Stash *stash, size_t offset, size_t size, bool lags, u8 *differing) {
  run_sweep(&(Sweep){.visit = compare_page, .machine = m, .stash = stash, .offset = offset, .size = size,
                     .results = differing, .lags = lags});
}
