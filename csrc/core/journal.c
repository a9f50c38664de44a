/* Snapshots never change once the next is taken. A page's contents at a snapshot are therefore its first
   entry from that snapshot on; a page with none has not changed since. Going back saves the present's pages
   in the latest snapshot, as any other write would, which is how the machine can return. */
#define _GNU_SOURCE
#include "journal.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "core.h"

#define PAGE_BYTES ((size_t)1 << PAGE_SHIFT)
#define CHUNK_BYTES ((size_t)2 << 20) /* a huge page, since page faults would cost more than the copying */

/* The contents of a page, shared by all that hold the same. NULL stands for zeros. */
typedef struct Copy {
  _Alignas(64) u8 bytes[PAGE_BYTES];
  size_t users;
  struct Copy *next_free;
} Copy;

typedef struct Chunk {
  struct Chunk *next;
  Copy copies[CHUNK_BYTES / sizeof(Copy)];
} Chunk;

_Static_assert(sizeof(Chunk) <= CHUNK_BYTES, "a chunk is one huge page");

typedef struct {
  size_t page;
  Copy *copy;
} Entry;

struct Snapshot {
  Snapshot *earlier, *later;
  Entry *entries;
  size_t entry_count, entry_capacity, arena_pages;
  Copy *arena[];
};

typedef struct {
  u32 entries : 31;
  u32 marked : 1; /* clear between calls */
} PageInfo;

typedef struct {
  Snapshot *latest;
  Snapshot *current; /* the last one before the machine's moment */
  PageInfo *pages;
  size_t page_count;
  size_t bytes, limit;
  bool broken;
  Chunk *chunks;
  size_t unused_copies; /* at the end of the first chunk */
  Copy *free_copies;
} Journal;

#define EACH_ENTRY(entry, snapshot) \
  for (Entry *entry = (snapshot)->entries; entry && entry < (snapshot)->entries + (snapshot)->entry_count; entry++)

static const u8 zeros[PAGE_BYTES];

static const u8 *contents(const Copy *copy) { return copy ? copy->bytes : zeros; }
static u8 *memory_page(const Machine *m, size_t page) { return m->memory + (page << PAGE_SHIFT); }
static u8 *arena_page(const Machine *m, size_t page) { return (u8 *)m->state + (page << PAGE_SHIFT); }
static size_t pages_in(size_t bytes) { return (bytes + PAGE_BYTES - 1) >> PAGE_SHIFT; }

static void *reserve(size_t size) {
  void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

static Copy *new_copy(Journal *j) {
  Copy *copy = j->free_copies;
  if (copy) {
    j->free_copies = copy->next_free;
    return copy;
  }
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

/* Sets `*kept` to a copy of the page, which is `like` if they are equal. False if there is no room. */
static bool keep(Journal *j, const u8 *page, Copy *like, Copy **kept) {
  if (!memcmp(page, contents(like), PAGE_BYTES)) {
    if (like) like->users++;
    *kept = like;
    return true;
  }
  Copy *copy = j->bytes < j->limit ? new_copy(j) : NULL;
  if (!copy) return false;
  memcpy(copy->bytes, page, PAGE_BYTES);
  copy->users = 1;
  j->bytes += sizeof(Copy);
  *kept = copy;
  return true;
}

static void release(Journal *j, Copy *copy) {
  if (!copy || --copy->users) return;
  copy->next_free = j->free_copies;
  j->free_copies = copy;
  j->bytes -= sizeof(Copy);
}

static bool make_room(Snapshot *s, size_t more) {
  if (s->entry_count + more <= s->entry_capacity) return true;
  size_t capacity = 2 * s->entry_count + more;
  Entry *entries = realloc(s->entries, capacity * sizeof(Entry));
  if (!entries) return false;
  s->entries = entries;
  s->entry_capacity = capacity;
  return true;
}

/* A page's first entry also sets aside the copy that leaving the present will make. */
static bool add_entry(Journal *j, Snapshot *s, size_t page, const u8 *bytes, Copy *like) {
  Copy *copy;
  if (!make_room(s, 1) || !keep(j, bytes, like, &copy)) return false;
  s->entries[s->entry_count++] = (Entry){page, copy};
  j->bytes += sizeof(Entry) + (j->pages[page].entries++ ? 0 : sizeof(Copy));
  return true;
}

static void remove_entry(Journal *j, const Entry *entry) {
  release(j, entry->copy);
  j->bytes -= sizeof(Entry) + (--j->pages[entry->page].entries ? 0 : sizeof(Copy));
}

static void save_page_as(Machine *m, size_t page, const u8 *bytes) {
  Journal *j = m->journal;
  if (!j->latest || j->broken) return;
  if (add_entry(j, j->latest, page, bytes, NULL))
    m->saved_pages[page] = 1;
  else
    j->broken = true;
}

static void save_page(Machine *m, size_t page) { save_page_as(m, page, memory_page(m, page)); }

static void set_saved(Machine *m, const Snapshot *s, bool saved) {
  if (s) EACH_ENTRY(entry, s) m->saved_pages[entry->page] = saved;
}

static void set_marks(Journal *j, const Snapshot *s, bool marked) {
  EACH_ENTRY(entry, s) j->pages[entry->page].marked = marked;
}

static void free_snapshot(Journal *j, Snapshot *s) {
  EACH_ENTRY(entry, s) remove_entry(j, entry);
  for (size_t page = 0; page < s->arena_pages; page++) release(j, s->arena[page]);
  free(s->entries);
  free(s);
}

bool ls_journal_start(Machine *m, size_t memory_size) {
  Journal *j = m->journal = calloc(1, sizeof(Journal));
  if (!j) return false;
  j->page_count = pages_in(memory_size);
  j->pages = reserve(j->page_count * sizeof(PageInfo));
  m->saved_pages = reserve(j->page_count);
  m->save_page = save_page;
  m->epoch++;
  if (j->pages && m->saved_pages) return true;
  ls_journal_stop(m);
  return false;
}

void ls_journal_stop(Machine *m) {
  Journal *j = m->journal;
  if (!j) return;
  for (Snapshot *s; (s = j->latest); free_snapshot(j, s)) j->latest = s->earlier;
  for (Chunk *chunk; (chunk = j->chunks); free(chunk)) j->chunks = chunk->next;
  if (j->pages) munmap(j->pages, j->page_count * sizeof(PageInfo));
  if (m->saved_pages) munmap(m->saved_pages, j->page_count);
  free(j);
  m->journal = m->saved_pages = NULL;
  m->epoch++;
}

size_t ls_journal_bytes(const Machine *m) { return ((const Journal *)m->journal)->bytes; }
void ls_journal_limit(Machine *m, size_t bytes) { ((Journal *)m->journal)->limit = bytes; }
bool ls_journal_broken(const Machine *m) { return ((const Journal *)m->journal)->broken; }

void ls_will_write(Machine *m, size_t offset, size_t size, const u8 *old) {
  const u8 *bytes = (old ? old : m->memory + offset) - offset % PAGE_BYTES;
  for (size_t page = offset >> PAGE_SHIFT; page < pages_in(offset + size); page++, bytes += PAGE_BYTES)
    if (!m->saved_pages[page]) save_page_as(m, page, bytes);
}

void ls_copy_saved_pages(const Machine *m, u8 *copy, size_t offset, size_t size) {
  for (size_t at = 0; at < size; at += PAGE_BYTES)
    if (m->saved_pages[(offset + at) >> PAGE_SHIFT]) memcpy(copy + at, m->memory + offset + at, PAGE_BYTES);
}

Snapshot *ls_snapshot(Machine *m) {
  Journal *j = m->journal;
  Snapshot *before = j->current;
  size_t pages = pages_in(m->state->arena_used);
  Snapshot *s = calloc(1, sizeof(Snapshot) + pages * sizeof(Copy *));
  if (!s) return NULL;
  s->arena_pages = pages;
  bool whole = true;
  for (size_t page = 0; whole && page < pages; page++)
    whole = keep(j, arena_page(m, page), before && page < before->arena_pages ? before->arena[page] : NULL,
                 &s->arena[page]);
  /* In the past, the pages that are still to change before the next snapshot are among these. */
  if (before != j->latest)
    EACH_ENTRY(entry, before) whole = whole && add_entry(j, s, entry->page, memory_page(m, entry->page), entry->copy);
  if (!whole) {
    free_snapshot(j, s);
    return NULL;
  }
  s->earlier = before;
  if (before == j->latest) {
    set_saved(m, before, false);
    j->latest = s;
  } else {
    s->later = before->later;
    s->later->earlier = s;
  }
  if (before) before->later = s;
  return j->current = s;
}

static bool precedes(const Snapshot *one, const Snapshot *other) {
  while (one && one != other) one = one->later;
  return one;
}

/* Saves the present contents of the pages that changed from `first` up to `end`, in the room set aside. */
static bool save_present(Machine *m, const Snapshot *first, const Snapshot *end) {
  Journal *j = m->journal;
  for (const Snapshot *s = first; s != end; s = s->later) {
    EACH_ENTRY(entry, s) {
      if (m->saved_pages[entry->page]) continue;
      size_t limit = j->limit;
      j->limit = SIZE_MAX;
      m->saved_pages[entry->page] = add_entry(j, j->latest, entry->page, memory_page(m, entry->page), NULL);
      j->limit = limit;
      if (!m->saved_pages[entry->page]) return false;
    }
  }
  return true;
}

bool ls_restore(Machine *m, Snapshot *target) {
  Journal *j = m->journal;
  /* Only pages with an entry from `first` up to `end` can differ from what they held at the target. */
  bool backwards = precedes(target, j->current);
  const Snapshot *first = backwards ? target : j->current;
  const Snapshot *end = !backwards ? target : j->current == j->latest ? j->latest : j->current->later;
  if (!save_present(m, first, end)) return false;
  /* The present is put back whole, so that not even a replay that went astray can alter it. */
  if (target == j->latest) first = target, end = NULL;
  for (const Snapshot *s = first; s != end; s = s->later) set_marks(j, s, true);
  for (const Snapshot *s = target; s; s = s->later) {
    EACH_ENTRY(entry, s) {
      if (!j->pages[entry->page].marked) continue;
      j->pages[entry->page].marked = false;
      memcpy(memory_page(m, entry->page), contents(entry->copy), PAGE_BYTES);
    }
  }
  for (size_t page = 0; page < target->arena_pages; page++)
    memcpy(arena_page(m, page), contents(target->arena[page]), PAGE_BYTES);
  j->current = target;
  m->epoch++;
  return true;
}

/* Gives `heir` the entries of the next snapshot for the pages that it has none for. */
static void inherit(Journal *j, Snapshot *heir, Snapshot *next) {
  if (!make_room(heir, next->entry_count)) {
    j->broken = true;
    return;
  }
  set_marks(j, heir, true);
  EACH_ENTRY(entry, next) {
    if (j->pages[entry->page].marked)
      remove_entry(j, entry);
    else
      heir->entries[heir->entry_count++] = *entry;
  }
  next->entry_count = 0;
  set_marks(j, heir, false);
}

void ls_drop_snapshot(Machine *m, Snapshot *s) {
  Journal *j = m->journal;
  Snapshot *heir = s->earlier;
  if (s == j->latest) set_saved(m, s, false);
  if (heir) inherit(j, heir, s), heir->later = s->later;
  if (s->later) s->later->earlier = heir;
  if (s == j->current) j->current = heir;
  if (s == j->latest) set_saved(m, j->latest = heir, true);
  if (!j->latest) j->broken = false;
  free_snapshot(j, s);
}

size_t ls_changed_pages(const Snapshot *s) { return s->entry_count; }

bool ls_may_have_changed(const Snapshot *s, size_t offset, size_t size) {
  EACH_ENTRY(entry, s)
    if (entry->page >= offset >> PAGE_SHIFT && entry->page < pages_in(offset + size)) return true;
  return false;
}

size_t ls_find_page(const u8 *one, const u8 *other, size_t size, bool differing) {
  for (size_t at = 0; at < size; at += PAGE_BYTES)
    if ((memcmp(one + at, other + at, MIN(PAGE_BYTES, size - at)) != 0) == differing) return at;
  return size;
}
