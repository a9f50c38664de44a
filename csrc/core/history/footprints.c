/* A replay runs on one thread, so it can repeat a stretch on several only if none of them touched a word that
   another wrote. Each thread marks the words that it writes, and those that it reads of objects that the
   dispatch is known to write. Other reads cost nothing, and count as reads of the whole object. */
#include <stdlib.h>
#include <sys/mman.h>

#include "journal.h"

#define WORD_SHIFT 2
#define MASKS_IN_PAGE (PAGE_BYTES >> WORD_SHIFT >> 6)

typedef struct {
  size_t page;
  u64 words[2][MASKS_IN_PAGE]; /* read, and written */
} Print;

typedef struct Footprint {
  _Alignas(64) u32 *numbers; /* by page: its print's place, counted from 1 */
  Print *prints;
  size_t count;
} Footprint;

bool start_footprints(Machine *m, u32 workers) {
  Journal *j = m->journal;
  if (!j->footprints && !(j->footprints = map_zeros(m->jobs * sizeof(Footprint)))) return false;
  for (Footprint *each = j->footprints; each < j->footprints + workers; each++) {
    if (!each->numbers && !(each->numbers = map_zeros(j->page_count * sizeof(u32)))) return false;
    if (!each->prints && !(each->prints = map_zeros(j->page_count * sizeof(Print)))) return false;
  }
  m->stretch++;
  m->epoch++;
  return true;
}

void free_footprints(Machine *m) {
  Journal *j = m->journal;
  if (!j->footprints) return;
  for (Footprint *each = j->footprints; each < j->footprints + m->jobs; each++) {
    if (each->numbers) munmap(each->numbers, j->page_count * sizeof(u32));
    if (each->prints) munmap(each->prints, j->page_count * sizeof(Print));
  }
  munmap(j->footprints, m->jobs * sizeof(Footprint));
}

INLINE u64 *mask_of(Footprint *footprint, size_t word, bool write) {
  const size_t page = word >> (PAGE_SHIFT - WORD_SHIFT);
  u32 *number = &footprint->numbers[page];
  if (UNLIKELY(!*number)) {
    footprint->prints[footprint->count++] = (Print){.page = page};
    *number = footprint->count;
  }
  return &footprint->prints[*number - 1].words[write][word / 64 % MASKS_IN_PAGE];
}

INLINE void mark(Footprint *footprint, size_t offset, size_t size, bool write) {
  size_t word = offset >> WORD_SHIFT;
  const size_t last = (offset + size - 1) >> WORD_SHIFT;
  for (; UNLIKELY(word / 64 < last / 64); word = (word | 63) + 1) *mask_of(footprint, word, write) |= ~(u64)0 << word % 64;
  *mask_of(footprint, word, write) |= ~(u64)0 << word % 64 & ~(u64)0 >> (63 - last % 64);
}

void trace(const Wave *w, uintptr_t origin, const Plan *plan, u64 lanes, u64 size, bool write) {
  const Machine *m = machine_of(w);
  Footprint *footprint = m->journal->footprints + w->worker->index;
#define MARK(offset, bytes) mark(footprint, origin - (uintptr_t)m->memory + (offset), bytes, write)
  EACH_RANGE(w, plan, lanes, size, MARK)
}

bool note_use(const Wave *w, const Window *window, bool write) {
  const Machine *m = machine_of(w);
  GlobalObject *object = object_at(m, window->start);
  const u64 dispatch = w->group->dispatch->id;
  if (write) __atomic_store_n(&object->written_in, dispatch, __ATOMIC_RELAXED);
  if (!m->threaded) return false;
  if (__atomic_load_n(&object->written_in, __ATOMIC_RELAXED) == dispatch || object->late_writer == w->program)
    return true;
  __atomic_store_n(&object->untraced_in, m->stretch, __ATOMIC_RELAXED);
  return false;
}

static bool clashes(const Print *one, const Print *other) {
  u64 common = 0;
  for (size_t n = 0; n < MASKS_IN_PAGE; n++)
    common |= (one->words[1][n] & (other->words[0][n] | other->words[1][n])) | (one->words[0][n] & other->words[1][n]);
  return common;
}

bool end_footprints(Machine *m, u32 workers, Program *program, u64 dispatch) {
  Footprint *const first = m->journal->footprints;
  bool raced = false, known = true;
  for (Footprint *each = first; each < first + workers; each++->count = 0)
    for (const Print *print = each->prints; print < each->prints + each->count; print++) {
      for (const Footprint *other = each + 1; other < first + workers; other++)
        if (other->numbers[print->page]) raced |= clashes(print, other->prints + other->numbers[print->page] - 1);
      each->numbers[print->page] = 0;
    }
  for (GlobalObject *object = m->objects; object < m->objects + m->object_count; object++)
    if (object->untraced_in == m->stretch && object->written_in == dispatch) object->late_writer = program, known = false;
  program->independent &= !raced;
  m->epoch++;
  return known && !raced;
}
