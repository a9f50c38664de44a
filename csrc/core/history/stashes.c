/* Keeps what ranges of global memory held, for the log and for the mirrors. */
#include <stdlib.h>

#include "journal.h"

struct Stash {
  size_t first_page, count;
  Copy *copies[];
};

#define EACH_PAGE(page, offset, size) \
  for (size_t page = (offset) >> PAGE_SHIFT; page < pages_in((offset) + (size)); page++)
#define COPY_OF(stash, page) (stash)->copies[(page) - (stash)->first_page]

Stash *ls_stash(Machine *m, size_t offset, size_t size) {
  const size_t first = offset >> PAGE_SHIFT;
  Stash *stash = malloc(sizeof(Stash) + (pages_in(offset + size) - first) * sizeof(Copy *));
  if (!stash) return NULL;
  *stash = (Stash){first, 0};
  Copy *before = NULL;
  EACH_PAGE(page, offset, size) {
    if (holds(before, memory_page(m, page))) { /* as after a fill */
      m->journal->pages[page].last_kept = share(before);
    } else if (!keep_for_page(m->journal, page, memory_page(m, page), &before)) {
      ls_drop_stash(m, stash);
      return NULL;
    }
    stash->copies[stash->count++] = before;
  }
  return stash;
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

void ls_refresh_stash(Machine *m, Stash *stash, size_t offset, size_t size) {
  Journal *j = m->journal;
  EACH_PAGE(page, offset, size) {
    if (!j->saved_pages[page]) continue;
    const Part part = part_in(page, offset, size);
    Copy **copy = &COPY_OF(stash, page), *old = *copy;
    if (old && old->users == 1) {
      memcpy(old->bytes + part.from, memory_page(m, page) + part.from, part.size);
      continue;
    }
    u8 mixed[PAGE_BYTES];
    const u8 *bytes = memory_page(m, page);
    if (part.size < PAGE_BYTES) {
      memcpy(mixed, contents(old), PAGE_BYTES);
      memcpy(mixed + part.from, bytes + part.from, part.size);
      bytes = mixed;
    }
    if (keep_for_page(j, page, bytes, copy)) release(j, old);
    else j->broken = true;
  }
}

void ls_save_from_stash(Machine *m, const Stash *stash, size_t offset, size_t size) {
  EACH_PAGE(page, offset, size)
    if (!m->journal->saved_pages[page]) save_page_as(m->journal, page, share(COPY_OF(stash, page)));
}

size_t ls_find_page(const Machine *m, const Stash *stash, size_t offset, size_t end, bool lags, bool differing) {
  EACH_PAGE(page, offset, end - offset) {
    const bool differs = (lags && m->journal->saved_pages[page]) || !holds(COPY_OF(stash, page), memory_page(m, page));
    if (differs == differing) return page << PAGE_SHIFT;
  }
  return end;
}
