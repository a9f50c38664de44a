/* What the history's own files share. */
#pragma once
#include "../core.h"
#include "api.h"

#define PAGE_BYTES ((size_t)1 << PAGE_SHIFT)
#define NO_PAGE SIZE_MAX
#define PEEK(shared) __atomic_load_n(&(shared), __ATOMIC_RELAXED)

_Static_assert(PAGE_BYTES == JOURNAL_PAGE, "Python counts pages too");

/* The contents of a page, shared by all that hold the same. NULL stands for zeros. */
typedef struct Copy {
  u8 *bytes;
  u64 first_word; /* tells most pages apart without a trip to memory */
  size_t users;
  union {
    size_t page; /* of global memory that it is a guess at, or NO_PAGE */
    struct Copy *next_free;
  };
} Copy;

#define COPY_BYTES (PAGE_BYTES + sizeof(Copy))

typedef struct {
  Copy *last_copy; /* while that lasts: a guess at what it holds */
  u32 entries;
  bool marked; /* clear between calls */
  bool lock;   /* of the block that it starts */
} PageInfo;

struct Journal {
  Snapshot *latest;
  Snapshot *current; /* the last one before the machine's moment */
  PageInfo *pages;
  u8 *saved_pages; /* those that have an entry in the latest snapshot */
  size_t page_count;
  size_t bytes, limit;
  bool broken;
  bool lock; /* threads hold it to make a copy or an entry */
  Copy *copies, *free_copies;
  u8 *pool; /* their bytes */
  size_t used_copies, most_copies;
  size_t last_fetched, last_wanted; /* of the pool's huge pages */
  struct Footprint *footprints; /* by worker */
};

INLINE u8 *memory_page(const Machine *m, size_t page) { return m->memory + (page << PAGE_SHIFT); }
INLINE size_t pages_in(size_t bytes) { return (bytes + PAGE_BYTES - 1) >> PAGE_SHIFT; }
INLINE PageRun pages_of(const Machine *m, const Window *window) {
  const size_t offset = window->offset - (uintptr_t)m->memory;
  return (PageRun){offset >> PAGE_SHIFT, pages_in(offset + window->size)};
}

/* copies.c */
bool start_pool(Journal *j, size_t most_bytes);
void stop_pool(Journal *j);
/* Call after making copies, with no lock held. */
void fetch_ahead(const Machine *m);
void lock(bool *flag);
INLINE void unlock(bool *flag) { __atomic_clear(flag, __ATOMIC_RELEASE); }
const u8 *contents(const Copy *copy);
bool holds(const Copy *copy, const u8 *bytes);
Copy *share(Copy *copy);
/* NULL if there is no room. */
Copy *new_copy(Journal *j, size_t page);
void fill(Copy *copy, const u8 *bytes);
/* Takes a share in `like` or in the page of zeros, if either holds those bytes. */
bool find_equal(const u8 *bytes, Copy *like, Copy **found);
/* The same, or else makes a copy. False if there is no room. */
bool keep(Journal *j, const u8 *bytes, Copy *like, Copy **kept);
void release(Journal *j, Copy *copy);

/* journal.c */
/* Enters what a page held at the latest snapshot, which takes over that use of the copy. */
void save_page_as(Journal *j, size_t page, Copy *copy);

/* stashes.c */
/* Shares the pages that are as they were `before`, which may be NULL. */
Stash *stash_arena(Machine *m, const Stash *before);
void restore_arena(Machine *m, const Stash *stash);

/* footprints.c */
void free_footprints(Machine *m);
/* A measure of the words among these bytes that one thread wrote and another read, or also wrote. The measures of
   different objects add up. */
size_t count_meetings(const Machine *m, u32 workers, bool both_write, size_t offset, size_t size);
