/* A replay runs on one thread, so it can repeat a stretch on several only if none of them touched a word that
   another wrote. Each thread marks the words that it writes, and those that it reads of objects that the
   dispatch is known to write. Other reads cost nothing, and count as reads of the whole object. */
#include <stdlib.h>
#include <sys/mman.h>

#include "journal.h"

#define WORD_SHIFT 2
#define MASKS_IN_PAGE (PAGE_BYTES >> WORD_SHIFT >> 6)

#define MOST_PENDING 1024

typedef struct {
  size_t page;
  u64 words[MASKS_IN_PAGE];
} Print;

/* The words that one thread has read, or those that it has written. */
typedef struct {
  u32 *numbers; /* by page: its print's place, counted from 1 */
  Print *prints;
  size_t count;
  /* Scattered words wait here, since marking them would hold up the kernel's own stores. */
  size_t pending_count, pending[MOST_PENDING];
} Marks;

typedef struct Footprint {
  _Alignas(64) Marks marks[2]; /* read, and written */
} Footprint;

#define EACH_MARKS(marks, j, workers) \
  for (Footprint *each_ = (j)->footprints; each_ < (j)->footprints + (workers); each_++) \
    for (Marks *marks = each_->marks; marks < each_->marks + 2; marks++)

bool start_footprints(Machine *m, u32 workers) {
  Journal *j = m->journal;
  if (!j->footprints && !(j->footprints = map_zeros(m->jobs * sizeof(Footprint)))) return false;
  EACH_MARKS(marks, j, workers) {
    if (!marks->numbers && !(marks->numbers = map_zeros(j->page_count * sizeof(u32)))) return false;
    if (!marks->prints && !(marks->prints = map_zeros(j->page_count * sizeof(Print)))) return false;
  }
  m->stretch++;
  m->epoch++;
  return true;
}

void free_footprints(Machine *m) {
  Journal *j = m->journal;
  if (!j->footprints) return;
  EACH_MARKS(marks, j, m->jobs) {
    if (marks->numbers) munmap(marks->numbers, j->page_count * sizeof(u32));
    if (marks->prints) munmap(marks->prints, j->page_count * sizeof(Print));
  }
  munmap(j->footprints, m->jobs * sizeof(Footprint));
}

INLINE u64 *mask_of(Marks *marks, size_t word) {
  const size_t page = word >> (PAGE_SHIFT - WORD_SHIFT);
  u32 *number = &marks->numbers[page];
  if (UNLIKELY(!*number)) {
    marks->prints[marks->count].page = page;
    *number = ++marks->count;
  }
  return &marks->prints[*number - 1].words[word / 64 % MASKS_IN_PAGE];
}

INLINE void mark(Marks *marks, size_t offset, size_t size) {
  size_t word = offset >> WORD_SHIFT;
  const size_t last = (offset + size - 1) >> WORD_SHIFT;
  for (; word / 64 < last / 64; word = (word | 63) + 1) *mask_of(marks, word) |= ~(u64)0 << word % 64;
  *mask_of(marks, word) |= ~(u64)0 << word % 64 & ~(u64)0 >> (63 - last % 64);
}

static void mark_pending(Marks *marks) {
  for (const size_t *word = marks->pending, *end = word + marks->pending_count; word < end; word++)
    *mask_of(marks, *word) |= BIT(*word % 64);
  marks->pending_count = 0;
}

static Marks *marks_of(const Worker *worker, bool write) {
  return &worker->machine->journal->footprints[worker->index].marks[write];
}

static void close_trail(Worker *worker, Trail *trail, bool write) {
  if (trail->end) mark(marks_of(worker, write), trail->start - (uintptr_t)worker->machine->memory, trail->end - trail->start);
  *trail = (Trail){0, 0};
}

void trace(const Wave *w, const Instruction *ip, uintptr_t origin, const Plan *plan, u64 lanes, u64 size, bool write) {
  Marks *marks = marks_of(w->worker, write);
  const size_t base = origin - (uintptr_t)machine_of(w)->memory;
  const u32 count = w->program->lanes;
  if (lanes == low_bits(count) && is_one_range(plan, size)) {
    Trail *trail = trail_of(w, ip, write);
    close_trail(w->worker, trail, write);
    *trail = (Trail){origin + plan->lowest, origin + plan->lowest + plan->span + size};
  } else if (lanes == low_bits(count) && (plan->scattered || (u64)plan->stride > size) && size <= 4 &&
             !((base | plan->low_bits) & (size - 1))) {
    if (marks->pending_count + count > MOST_PENDING) mark_pending(marks);
    size_t *restrict words = marks->pending + marks->pending_count;
    if (plan->scattered) for (u32 lane = 0; lane < count; lane++) words[lane] = (base + plan->offsets[lane]) >> WORD_SHIFT;
    else for (u32 lane = 0; lane < count; lane++) words[lane] = (base + row_offset(plan, lane)) >> WORD_SHIFT;
    marks->pending_count += count;
  } else {
#define MARK(offset, bytes) mark(marks, base + (offset), bytes)
    EACH_RANGE(w, plan, lanes, size, MARK)
  }
}

void complete_footprint(Worker *worker) {
  for (u32 write = 0; write < 2; write++) {
    for (u32 n = 0; n < TRAILS; n++) close_trail(worker, &worker->trails[write][n], write);
    mark_pending(marks_of(worker, write));
  }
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

static bool overlap(const Marks *one, const Marks *other) {
  u64 common = 0;
  for (const Print *print = one->prints; print < one->prints + one->count; print++) {
    const u32 number = other->numbers[print->page];
    for (size_t n = 0; number && n < MASKS_IN_PAGE; n++) common |= print->words[n] & other->prints[number - 1].words[n];
  }
  return common;
}

bool end_footprints(Machine *m, u32 workers, Program *program, u64 dispatch) {
  Journal *j = m->journal;
  bool raced = false, known = true;
  for (const Footprint *writer = j->footprints; writer < j->footprints + workers; writer++)
    for (const Footprint *other = j->footprints; other < j->footprints + workers; other++) {
      raced |= other != writer && overlap(&writer->marks[1], &other->marks[0]);
      raced |= other > writer && overlap(&writer->marks[1], &other->marks[1]);
    }
  EACH_MARKS(marks, j, workers) {
    for (size_t n = 0; n < marks->count; n++) marks->numbers[marks->prints[n].page] = 0;
    memset(marks->prints, 0, marks->count * sizeof(Print));
    marks->count = 0;
  }
  for (GlobalObject *object = m->objects; object < m->objects + m->object_count; object++)
    if (object->untraced_in == m->stretch && object->written_in == dispatch) object->late_writer = program, known = false;
  program->independent &= !raced;
  m->epoch++;
  return known && !raced;
}
