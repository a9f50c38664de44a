/* Keeps many pages at once: ranges of global memory for the log and the mirrors, and the arena for snapshots. */
#include <stdlib.h>

#include "journal.h"

#define PAGES_IN_LOT 512 /* a huge page of the pool, so that threads seldom fault in the same one */
#define LOTS_FOR_A_THREAD 2

struct Stash {
  size_t first_page, count;
  Copy *copies[];
};

#define EACH_PAGE(page, offset, size) \
  for (size_t page = (offset) >> PAGE_SHIFT; page < pages_in((offset) + (size)); page++)
#define COPY_OF(stash, page) (stash)->copies[(page) - (stash)->first_page]

/* Work on a range of a stash's pages, which threads take in lots. */
typedef struct Sweep {
  void (*visit)(struct Sweep *, size_t first, size_t end);
  Machine *machine;
  Stash *stash;
  const Stash *arena_before; /* set if the pages are the arena's */
  size_t first, end, next_lot;
  bool only_saved, lags, is_short /* of room */;
  u8 *differing;
} Sweep;

static void *sweep_lots(void *argument) {
  Sweep *sweep = argument;
  for (;;) {
    const size_t first = sweep->first + __atomic_fetch_add(&sweep->next_lot, PAGES_IN_LOT, __ATOMIC_RELAXED);
    if (first >= sweep->end) return NULL;
    sweep->visit(sweep, first, MIN(first + PAGES_IN_LOT, sweep->end));
  }
}

static bool run_sweep(Sweep sweep) {
  const size_t threads = (sweep.end - sweep.first) / (LOTS_FOR_A_THREAD * PAGES_IN_LOT);
  run_on_threads(MIN(threads, sweep.machine->jobs), sweep_lots, &sweep);
  return !sweep.is_short;
}

/* In three passes, so that the lock is taken once and never waits for a copy to reach memory. */
static void take_lot(Sweep *sweep, size_t first, size_t end) {
  const Machine *m = sweep->machine;
  Journal *j = m->journal;
  const Stash *before = sweep->arena_before;
  const u8 *const start = (before ? (u8 *)m->state : m->memory) + (first << PAGE_SHIFT);
  Copy **copies = &COPY_OF(sweep->stash, first);
  enum { DONE, NEW, REPEATED } needs[PAGES_IN_LOT] = {DONE};
  for (size_t n = 0, page = first; page < end; n++, page++) {
    if (sweep->only_saved && !j->saved_pages[page]) continue;
    const u8 *bytes = start + n * PAGE_BYTES;
    Copy *like = !before ? j->pages[page].last_copy : page < before->count ? before->copies[page] : NULL;
    if (n && needs[n - 1] != DONE && !memcmp(bytes, bytes - PAGE_BYTES, PAGE_BYTES)) needs[n] = REPEATED; /* a fill */
    else if (!find_equal(bytes, like, &copies[n])) needs[n] = NEW;
  }
  lock(&j->lock);
  for (size_t n = 0; n < end - first; n++) {
    if (needs[n] == NEW) sweep->is_short |= !(copies[n] = new_copy(j, before ? NO_PAGE : first + n));
    if (needs[n] == REPEATED) copies[n] = share(copies[n - 1]);
  }
  unlock(&j->lock);
  fetch_ahead(m);
  for (size_t n = 0; n < end - first; n++)
    if (needs[n] == NEW && copies[n]) fill(copies[n], start + n * PAGE_BYTES);
}

Stash *ls_new_stash(size_t offset, size_t size) {
  const size_t first = offset >> PAGE_SHIFT, count = pages_in(offset + size) - first;
  Stash *stash = calloc(1, sizeof(Stash) + count * sizeof(Copy *));
  if (stash) *stash = (Stash){first, count};
  return stash;
}

bool ls_fill_stash(Machine *m, Stash *stash, size_t offset, size_t size) {
  return run_sweep((Sweep){.visit = take_lot, .machine = m, .stash = stash, .first = offset >> PAGE_SHIFT,
                           .end = pages_in(offset + size)});
}

Stash *stash_arena(Machine *m, const Stash *before) {
  static const Stash nothing;
  Stash *stash = ls_new_stash(0, m->state->arena_used);
  if (!stash || run_sweep((Sweep){.visit = take_lot, .machine = m, .stash = stash, .end = stash->count,
                                  .arena_before = before ? before : &nothing}))
    return stash;
  ls_drop_stash(m, stash);
  return NULL;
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

static void refresh_part(Machine *m, Copy **copy, size_t page, Part part) {
  Copy *old = *copy;
  _Alignas(u64) u8 mixed[PAGE_BYTES];
  memcpy(mixed, contents(old), PAGE_BYTES);
  memcpy(mixed + part.from, memory_page(m, page) + part.from, part.size);
  if (keep(m->journal, mixed, old, copy)) release(m->journal, old);
  else m->journal->broken = true;
}

void ls_refresh_stash(Machine *m, Stash *stash, size_t offset, size_t size) {
  Journal *j = m->journal;
  Sweep sweep = {.visit = take_lot, .machine = m, .stash = stash, .only_saved = true};
  /* Backwards, so that the copies are taken up again in the order that they had. */
  for (size_t page = pages_in(offset + size); page-- > offset >> PAGE_SHIFT;) {
    if (!j->saved_pages[page]) continue;
    const Part part = part_in(page, offset, size);
    if (part.size < PAGE_BYTES) {
      refresh_part(m, &COPY_OF(stash, page), page, part);
      continue;
    }
    release(j, COPY_OF(stash, page));
    sweep.first = page;
    sweep.end = MAX(sweep.end, page + 1);
  }
  j->broken |= !run_sweep(sweep);
}

void ls_update_stash(Machine *m, Stash *stash, const Stash *part) {
  for (size_t page = part->first_page + part->count; page-- > part->first_page;) {
    release(m->journal, COPY_OF(stash, page));
    COPY_OF(stash, page) = share(COPY_OF(part, page));
  }
}

void restore_arena(Machine *m, const Stash *stash) {
  ls_read_stash(stash, 0, stash->count * PAGE_BYTES, (u8 *)m->state);
}

void ls_save_from_stash(Machine *m, const Stash *stash, size_t offset, size_t size) {
  EACH_PAGE(page, offset, size)
    if (!m->journal->saved_pages[page]) save_page_as(m->journal, page, share(COPY_OF(stash, page)));
}

static void compare_lot(Sweep *sweep, size_t first, size_t end) {
  const Machine *m = sweep->machine;
  for (size_t page = first; page < end; page++)
    sweep->differing[page - sweep->first] =
        (sweep->lags && m->journal->saved_pages[page]) || !holds(COPY_OF(sweep->stash, page), memory_page(m, page));
}

bool ls_compare_stash(Machine *m, Stash *stash, size_t offset, size_t size, bool lags, u8 *differing) {
  run_sweep((Sweep){.visit = compare_lot, .machine = m, .stash = stash, .first = offset >> PAGE_SHIFT,
                    .end = pages_in(offset + size), .lags = lags, .differing = differing});
  return memchr(differing, true, pages_in(offset + size) - (offset >> PAGE_SHIFT));
}
