/* Snapshots never change once the next is taken. A page's contents at a snapshot are therefore its first
   entry from that snapshot on; a page with none has not changed since. Going back saves the present's pages
   in the latest snapshot, as any other write would, which is how the machine can return. */
#define _GNU_SOURCE
#include "journal.h"

#include <stdlib.h>
#include <sys/mman.h>

#define BLOCK_PAGES 16 /* that share a lock, and may be saved at once */

typedef struct {
  size_t page;
  Copy *copy;
} Entry;

struct Snapshot {
  Snapshot *earlier, *later;
  Entry *entries;
  size_t entry_count, entry_capacity;
  Stash *arena;
};

#define EACH_ENTRY(entry, snapshot) \
  for (Entry *entry = (snapshot)->entries; entry && entry < (snapshot)->entries + (snapshot)->entry_count; entry++)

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
static bool add_entry(Journal *j, Snapshot *s, size_t page, Copy *copy) {
  if (!make_room(s, 1)) return false;
  s->entries[s->entry_count++] = (Entry){page, copy};
  j->bytes += sizeof(Entry) + (j->pages[page].entries++ ? 0 : COPY_BYTES);
  return true;
}

static void remove_entry(Journal *j, const Entry *entry) {
  release(j, entry->copy);
  j->bytes -= sizeof(Entry) + (--j->pages[entry->page].entries ? 0 : COPY_BYTES);
}

void save_page_as(Journal *j, size_t page, Copy *copy) {
  if (add_entry(j, j->latest, page, copy)) j->saved_pages[page] = 1;
  else j->broken = true;
}

/* Of pages within one block. Each lock is taken once, and the journal's never waits for a copy to be made. */
static void save_in_block(Machine *m, size_t first, size_t end) {
  Journal *j = m->journal;
  if (j->broken) return;
  bool *const block_lock = &j->pages[first - first % BLOCK_PAGES].lock;
  struct { size_t page; Copy *copy; bool known; } found[BLOCK_PAGES];
  size_t count = 0, entered = 0;
  for (size_t at = 0; at < PAGE_BYTES; at += 64) __builtin_prefetch(memory_page(m, first) + at);
  lock(block_lock);
  for (size_t page = first; page < end; page++) {
    if (j->saved_pages[page]) continue;
    found[count].page = page;
    found[count].known = find_equal(memory_page(m, page), j->pages[page].last_copy, &found[count].copy);
    count++;
  }
  lock(&j->lock);
  const bool has_room = make_room(j->latest, count);
  for (size_t n = 0; n < count; n++) {
    if (has_room && (found[n].known || (found[n].copy = new_copy(j, NO_PAGE))))
      add_entry(j, j->latest, found[n].page, (found[entered++] = found[n]).copy);
    else
      j->broken = true;
  }
  unlock(&j->lock);
  for (size_t n = 0; n < entered; n++)
    if (!found[n].known) fill(found[n].copy, memory_page(m, found[n].page));
  for (size_t n = 0; n < entered; n++) __atomic_store_n(&j->saved_pages[found[n].page], true, __ATOMIC_RELEASE);
  unlock(block_lock);
  fetch_ahead(m);
}

static size_t end_of_block(size_t page) { return page - page % BLOCK_PAGES + BLOCK_PAGES; }

INLINE void will_write(Machine *m, size_t offset, size_t size) {
  for (size_t page = offset >> PAGE_SHIFT, end = pages_in(offset + size); page < end; page++)
    if (!m->saved_pages[page]) save_in_block(m, page, MIN(end, end_of_block(page)));
}

bool is_span_saved(const Machine *m, Window *window, uintptr_t start, u64 size) {
  const PageRun object = pages_of(m, window);
  const size_t offset = start - (uintptr_t)memory_page(m, object.first);
  const size_t first = offset >> PAGE_SHIFT, end = pages_in(offset + size);
  if (first >= window->saved_from && end <= window->saved_to) return true;
  const u8 *const flags = m->saved_pages + object.first;
  const size_t count = object.end - object.first;
  if (first < window->saved_from || first > window->saved_to) {
    if (!flags[first] || !flags[end - 1]) return false;
    const u8 *const before = memrchr(flags, 0, first);
    window->saved_from = before ? before + 1 - flags : 0;
    window->saved_to = first;
  }
  const u8 *const after = memchr(flags + window->saved_to, 0, count - window->saved_to);
  window->saved_to = after ? (size_t)(after - flags) : count;
  window->journaled = window->saved_from || after;
  return end <= window->saved_to;
}

/* Stores that have gone through some pages in order are likely to go through as many more. That spares threads the
   locks. One alone does better page by page, since it can work while each copy drains to memory. */
static void save_ahead(Machine *m, PageRun *run, size_t page, size_t end_of_object) {
  if (m->saved_pages[page]) return;
  if (page != run->end || !m->threaded) run->first = page;
  run->end = MIN(MIN(page + MAX(page - run->first, 1), end_of_object), end_of_block(page));
  save_in_block(m, page, run->end);
}

/* Of aligned cells, which lie within a page each. */
static bool are_saved(const Machine *m, size_t base, const Plan *plan, u64 lanes) {
  u8 saved = true;
  EACH_BIT(lane, lanes) saved &= m->saved_pages[(base + plan_offset(plan, lane)) >> PAGE_SHIFT];
  return saved;
}

void will_store(const Wave *w, const Instruction *ip, const Window *window, uintptr_t origin, const Plan *plan,
                u64 lanes, u64 size) {
  Machine *m = machine_of(w);
  const size_t base = origin - (uintptr_t)m->memory;
  const bool whole = lanes == low_bits(w->program->lanes);
  const Comb comb = whole ? comb_of(plan, w->program->lanes, base, size) : (Comb){0};
  if (whole && plan->span < PAGE_BYTES) {
    const size_t end = pages_in(base + plan->lowest + plan->span + size);
    for (size_t page = (base + plan->lowest) >> PAGE_SHIFT; page < end; page++)
      save_ahead(m, &w->worker->saved_runs[ip->aux % TRAILS], page, pages_of(m, window).end);
  } else if (comb.teeth) {
    for (size_t n = 0; n < comb.teeth; n++) will_write(m, comb.start + n * comb.pitch, comb.end - comb.start);
  } else if (!plan->span || (base | plan->low_bits) & (size - 1) || !are_saved(m, base, plan, lanes)) {
#define SAVE(offset, bytes) will_write(m, base + (offset), bytes)
    EACH_RANGE(w, plan, lanes, size, SAVE)
  }
}

/* Stores heed the flags only while there is a snapshot to save for. */
static void set_latest(Machine *m, Snapshot *s) {
  Journal *j = m->journal;
  if (j->latest) EACH_ENTRY(entry, j->latest) j->saved_pages[entry->page] = false;
  if ((j->latest = s)) EACH_ENTRY(entry, s) j->saved_pages[entry->page] = true;
  m->saved_pages = s ? j->saved_pages : NULL;
  m->epoch++;
}

static void set_marks(Journal *j, const Snapshot *s, bool marked) {
  EACH_ENTRY(entry, s) j->pages[entry->page].marked = marked;
}

static void free_snapshot(Machine *m, Snapshot *s) {
  EACH_ENTRY(entry, s) remove_entry(m->journal, entry);
  if (s->arena) ls_drop_stash(m, s->arena);
  free(s->entries);
  free(s);
}

bool ls_journal_start(Machine *m, size_t memory_size) {
  Journal *j = m->journal = calloc(1, sizeof(Journal));
  if (!j) return false;
  j->page_count = pages_in(memory_size);
  j->pages = map_zeros(j->page_count * sizeof(PageInfo));
  j->saved_pages = map_zeros(j->page_count);
  if (j->pages && j->saved_pages && start_pool(j, 2 * m->arena_size)) return true;
  ls_journal_stop(m);
  return false;
}

void ls_journal_stop(Machine *m) {
  Journal *j = m->journal;
  if (!j) return;
  while (j->latest) ls_drop_snapshot(m, j->latest);
  stop_pool(j);
  free_footprints(m);
  if (j->pages) munmap(j->pages, j->page_count * sizeof(PageInfo));
  if (j->saved_pages) munmap(j->saved_pages, j->page_count);
  free(j);
  m->journal = NULL;
}

size_t ls_journal_bytes(const Machine *m) {
  const Journal *j = m->journal;
  /* In the past, the latest snapshot's entries are the copies that room was set aside for. */
  return j->bytes - (j->current == j->latest ? 0 : j->latest->entry_count * COPY_BYTES);
}

void ls_journal_limit(Machine *m, size_t bytes) { m->journal->limit = bytes; }
bool ls_journal_broken(const Machine *m) { return m->journal->broken; }
void ls_will_write(Machine *m, size_t offset, size_t size) { will_write(m, offset, size); }

static bool add_present(Machine *m, Snapshot *s, size_t page, Copy *like) {
  Copy *copy;
  return keep(m->journal, memory_page(m, page), like, &copy) && add_entry(m->journal, s, page, copy);
}

Snapshot *ls_snapshot(Machine *m) {
  Journal *j = m->journal;
  Snapshot *before = j->current;
  Snapshot *s = calloc(1, sizeof(Snapshot));
  if (!s) return NULL;
  bool whole = (s->arena = stash_arena(m, before ? before->arena : NULL));
  /* In the past, the pages that are still to change before the next snapshot are among these. */
  if (before != j->latest) EACH_ENTRY(entry, before) whole = whole && add_present(m, s, entry->page, entry->copy);
  if (!whole) {
    free_snapshot(m, s);
    return NULL;
  }
  s->earlier = before;
  if (before == j->latest) {
    set_latest(m, s);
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
      if (j->saved_pages[entry->page]) continue;
      const size_t limit = j->limit;
      j->limit = SIZE_MAX;
      j->saved_pages[entry->page] = add_present(m, j->latest, entry->page, j->pages[entry->page].last_copy);
      j->limit = limit;
      if (!j->saved_pages[entry->page]) return false;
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
  restore_arena(m, target->arena);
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
  const bool was_latest = s == j->latest;
  if (was_latest) set_latest(m, NULL);
  if (heir) inherit(j, heir, s), heir->later = s->later;
  if (s->later) s->later->earlier = heir;
  if (s == j->current) j->current = heir;
  if (was_latest) set_latest(m, heir);
  if (!j->latest) j->broken = false;
  free_snapshot(m, s);
}

size_t ls_changed_pages(const Snapshot *s) { return s->entry_count; }

size_t ls_pages_changed_again(Machine *m, const Snapshot *s) {
  size_t count = 0;
  set_marks(m->journal, s->earlier, true);
  EACH_ENTRY(entry, s) count += m->journal->pages[entry->page].marked;
  set_marks(m->journal, s->earlier, false);
  return count;
}

bool ls_may_have_changed(const Snapshot *s, size_t offset, size_t size) {
  EACH_ENTRY(entry, s)
    if (entry->page >= offset >> PAGE_SHIFT && entry->page < pages_in(offset + size)) return true;
  return false;
}
