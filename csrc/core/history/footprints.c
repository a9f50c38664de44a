/* The words of global memory that each thread has read and written in a stretch. races.c judges them.
   To tell bytes apart, offsets are zoomed so that each byte counts as a word. */
#include <sys/mman.h>

#include "journal.h"

#define WORD_SHIFT 2
#define WORD BIT(WORD_SHIFT)
#define PAGE_WORDS (PAGE_BYTES >> WORD_SHIFT)
#define PAGE_MASKS (PAGE_WORDS / 64)
#define MASK_BYTES (64 << WORD_SHIFT) /* no two objects share so small a block */
#define CLOSE_PITCH 32 /* words */
#define MOST_PENDING 32 /* accesses */
#define LARGEST_SHEET 16384 /* pages */
#define WHOLE 1 /* the print that all wholly marked pages share */

/* A bit for each word of a page. */
typedef struct {
  u64 masks[PAGE_MASKS];
} Print;

/* The words that one thread has read, or those that it has written. */
typedef struct {
  Print *prints; /* the first is unused */
  size_t *pages; /* those that have a print */
  u32 *print_of; /* by page */
  size_t page_count, last_print, zoom;
  Comb closed[TRAILS]; /* trails that a loop has widened often join up, once closed */
  /* The pages of one object may have prints in a row, which makes scattered words twice as quick to mark. */
  PageRun sheet;
  size_t first_of_sheet;
  /* Its words wait here, since marking them would hold up the kernel's own stores. */
  size_t pending_count, pending_bases[MOST_PENDING];
  _Alignas(64) i64 pending_offsets[MOST_PENDING][MAX_LANES];
} Marks;

typedef struct Footprint {
  _Alignas(64) Marks marks[2]; /* read, and written */
} Footprint;

#define EACH_MARKS(marks, j, workers) \
  for (Footprint *each_ = (j)->footprints; each_ < (j)->footprints + (workers); each_++) \
    for (Marks *marks = each_->marks; marks < each_->marks + 2; marks++)

static size_t most_prints(const Journal *j) { return j->page_count + WHOLE + 1; }
static size_t marks_bytes(const Journal *j) {
  /* Zooming spreads the pages out, but too little of the memory file is in use for them to need more prints. */
  return most_prints(j) * (sizeof(Print) + sizeof(size_t) + WORD * sizeof(u32));
}

bool start_footprints(Machine *m, u32 workers, const Program *program) {
  Journal *j = m->journal;
  if (!j->footprints && !(j->footprints = map_zeros(m->jobs * sizeof(Footprint)))) return false;
  EACH_MARKS(marks, j, workers) {
    marks->zoom = program->is_suspect && program->stores_bytes ? WORD : 1;
    if (marks->prints) continue;
    if (!(marks->prints = map_zeros(marks_bytes(j)))) return false;
    marks->pages = (size_t *)(marks->prints + most_prints(j));
    marks->print_of = (u32 *)(marks->pages + most_prints(j));
    marks->last_print = WHOLE;
    memset(marks->prints + WHOLE, -1, sizeof(Print));
  }
  m->stretch++;
  m->epoch++;
  return true;
}

void free_footprints(Machine *m) {
  Journal *j = m->journal;
  if (!j->footprints) return;
  EACH_MARKS(marks, j, m->jobs) if (marks->prints) munmap(marks->prints, marks_bytes(j));
  munmap(j->footprints, m->jobs * sizeof(Footprint));
}

static Marks *marks_of(const Worker *worker, bool write) {
  return &worker->machine->journal->footprints[worker->index].marks[write];
}

void clear_footprint(const Worker *worker) {
  for (u32 write = 0; write < 2; write++) {
    Marks *marks = marks_of(worker, write);
    while (marks->page_count) marks->print_of[marks->pages[--marks->page_count]] = 0;
    memset(marks->prints + WHOLE + 1, 0, (marks->last_print - WHOLE) * sizeof(Print));
    marks->last_print = WHOLE;
    marks->sheet = (PageRun){0, 0};
  }
}

INLINE void add_print(Marks *marks, size_t page) {
  marks->pages[marks->page_count++] = page;
  marks->print_of[page] = ++marks->last_print;
}

INLINE u64 *mask_of(Marks *marks, size_t word) {
  const size_t page = word / PAGE_WORDS;
  if (UNLIKELY(!marks->print_of[page])) add_print(marks, page);
  return &marks->prints[marks->print_of[page]].masks[word % PAGE_WORDS / 64];
}

INLINE void mark(Marks *marks, size_t offset, size_t size) {
  size_t word = offset >> WORD_SHIFT;
  const size_t last = (offset + size - 1) >> WORD_SHIFT;
  while (UNLIKELY(word / 64 < last / 64)) {
    if (word % PAGE_WORDS || last - word < PAGE_WORDS) {
      *mask_of(marks, word) |= ~(u64)0 << word % 64;
      word = (word | 63) + 1;
      continue;
    }
    if (!marks->print_of[word / PAGE_WORDS]) marks->pages[marks->page_count++] = word / PAGE_WORDS;
    marks->print_of[word / PAGE_WORDS] = WHOLE;
    word += PAGE_WORDS;
  }
  *mask_of(marks, word) |= ~(u64)0 << word % 64 & ~(u64)0 >> (63 - last % 64);
}

/* Whether these are the sheet's pages. It is made if there is none yet, and they have no prints. */
static bool is_sheet(Marks *marks, PageRun pages) {
  if (marks->sheet.end) return marks->sheet.first == pages.first && marks->sheet.end == pages.end;
  if (pages.end - pages.first > LARGEST_SHEET) return false;
  marks->sheet.first = marks->sheet.end = pages.end;
  for (size_t page = pages.first; page < pages.end; page++)
    if (marks->print_of[page]) return false;
  marks->sheet = pages;
  marks->first_of_sheet = marks->last_print + 1;
  for (size_t page = pages.first; page < pages.end; page++) add_print(marks, page);
  return true;
}

static void mark_pending(Marks *marks, u32 lanes) {
  u64 *const masks = (u64 *)(marks->prints + marks->first_of_sheet);
  for (size_t n = 0; n < marks->pending_count; n++) {
    const size_t base = marks->pending_bases[n];
    const i64 *const offsets = marks->pending_offsets[n];
    _Pragma("GCC unroll 8") for (size_t lane = 0; lane < lanes; lane++) {
      const size_t word = (base + offsets[lane]) >> WORD_SHIFT;
      masks[word / 64] |= BIT(word % 64);
    }
  }
  marks->pending_count = 0;
}

/* Each lane's access must lie within one word of the sheet. */
static void add_pending(Marks *marks, size_t base, const Plan *plan, u32 lanes) {
  if (marks->pending_count == MOST_PENDING) mark_pending(marks, lanes);
  marks->pending_bases[marks->pending_count] = base - (marks->sheet.first << PAGE_SHIFT);
  memcpy(marks->pending_offsets[marks->pending_count++], plan->offsets, lanes * sizeof *plan->offsets);
}

/* For teeth that are `width` words wide and `pitch` words apart. Their masks come round again, so most are marked a
   page at a time. */
static void mark_close_teeth(Marks *marks, size_t first, u32 width, u32 pitch, size_t teeth) {
  const size_t last = first + (teeth - 1) * pitch + width - 1, last_mask = last / 64;
  u64 pattern = low_bits(MIN(width, pitch)), cycle[CLOSE_PITCH + PAGE_MASKS];
  for (u32 filled = pitch; filled < 64; filled *= 2) pattern |= pattern << filled;
  const u64 tail = ~(u64)0 >> (63 - last % 64);
  size_t mask = first / 64 + 1;
  *mask_of(marks, first) |= pattern << first % 64 & (mask > last_mask ? tail : ~(u64)0);
  if (mask > last_mask) return;
  const u32 period = pitch >> __builtin_ctz(pitch), shift = 64 % pitch;
  const u32 known = MIN(last_mask - mask + 1, period + PAGE_MASKS);
  for (u32 n = 0, phase = (64 - (u32)(first % 64)) % pitch; n < known; n++) {
    cycle[n] = pattern >> phase | pattern << (pitch - phase);
    phase += shift - (phase + shift >= pitch) * pitch;
  }
  u32 at = 0;
  for (u32 count; (count = MIN(last_mask - mask, PAGE_MASKS - mask % PAGE_MASKS)); mask += count) {
    u64 *const masks = mask_of(marks, mask * 64);
    for (u32 n = 0; n < count; n++) masks[n] |= cycle[at + n];
    at = (at + count) % period;
  }
  *mask_of(marks, last) |= cycle[at] & tail;
}

static void mark_comb(Marks *marks, const Machine *m, Comb *comb) {
  const size_t offset = (comb->start - (uintptr_t)m->memory) * marks->zoom, pitch = comb->pitch * marks->zoom;
  const size_t bytes = (comb->end - comb->start) * marks->zoom, first = offset >> WORD_SHIFT;
  if (comb->teeth > 4 && bytes < pitch && pitch <= CLOSE_PITCH * WORD && !(pitch % WORD))
    mark_close_teeth(marks, first, ((offset + bytes - 1) >> WORD_SHIFT) + 1 - first, pitch >> WORD_SHIFT, comb->teeth);
  else
    for (size_t n = 0; n < comb->teeth; n++) mark(marks, offset + n * pitch, bytes);
  *comb = (Comb){0};
}

static void close_trail(Worker *worker, Comb *trail, bool write) {
  Marks *marks = marks_of(worker, write);
  Comb *closed = &marks->closed[trail - worker->trails[write]];
  if (trail->teeth && !extend_trail(closed, *trail)) {
    mark_comb(marks, worker->machine, closed);
    *closed = *trail;
  }
  *trail = (Comb){0};
}

INLINE void mark_from(Marks *marks, size_t word, u64 bits) {
  const u64 here = bits << word % 64, beyond = bits >> 1 >> (63 - word % 64);
  if (here) *mask_of(marks, word) |= here;
  if (beyond) *mask_of(marks, word + 64) |= beyond;
}

void mark_words(const Worker *worker, bool write, uintptr_t start, u64 words) {
  mark_from(marks_of(worker, write), (start - (uintptr_t)worker->machine->memory) >> WORD_SHIFT, words);
}

/* Where a row of lanes has a row of words, its part of the lane mask is their mask. */
static void mark_rows_of_words(Marks *marks, size_t base, const Plan *plan, u64 lanes) {
  const u32 length = plan->broken ? ROW_LANES : MAX_LANES;
  for (const i64 *row = plan->rows; lanes; row++, lanes = lanes >> 1 >> (length - 1))
    mark_from(marks, (base + *row) * marks->zoom >> WORD_SHIFT, lanes & low_bits(length));
}

/* For aligned cells. Neighbouring lanes often share a mask, which then goes to memory once. */
static void mark_cells(Marks *marks, size_t base, const Plan *plan, u64 lanes, u64 size) {
  const u32 shift = marks->zoom == 1 ? WORD_SHIFT : 0;
  const u64 cell = low_bits(MAX(size >> shift, 1));
  size_t held = (base + plan_offset(plan, __builtin_ctzll(lanes))) >> shift;
  u64 bits = 0;
  EACH_BIT(lane, lanes) {
    const size_t word = (base + plan_offset(plan, lane)) >> shift;
    if ((word ^ held) >= 64) *mask_of(marks, held) |= bits, bits = 0, held = word;
    bits |= cell << word % 64;
  }
  *mask_of(marks, held) |= bits;
}

void trace(const Wave *w, const Instruction *ip, const Window *window, uintptr_t origin, const Plan *plan, u64 lanes,
           u64 size, bool write) {
  Marks *marks = marks_of(w->worker, write);
  const size_t base = origin - (uintptr_t)machine_of(w)->memory;
  const bool whole = lanes == low_bits(w->program->lanes), is_aligned = !((base | plan->low_bits) & (size - 1));
  const Comb comb = whole ? comb_of(plan, w->program->lanes, origin, size) : (Comb){0};
  if (comb.teeth) {
    Comb *trail = trail_of(w, ip, plan, size, write);
    if (extend_trail(trail, comb)) return;
    close_trail(w->worker, trail, write);
    *trail = comb;
  } else if (whole && plan->scattered && size <= WORD && is_aligned && marks->zoom == 1 &&
             plan->span > window->size / 8 && is_sheet(marks, pages_of(machine_of(w), window))) {
    add_pending(marks, base, plan, w->program->lanes);
  } else if (!plan->scattered && size * marks->zoom == WORD && (u64)plan->stride == size && is_aligned) {
    mark_rows_of_words(marks, base, plan, lanes);
  } else if (is_aligned && plan->span && !(whole && has_dense_rows(plan, size))) {
    mark_cells(marks, base, plan, lanes, size);
  } else {
#define MARK(offset, bytes) mark(marks, (base + (offset)) * marks->zoom, (bytes) * marks->zoom)
    EACH_RANGE(w, plan, lanes, size, MARK)
  }
}

void complete_footprint(Worker *worker) {
  for (u32 write = 0; write < 2; write++) {
    Marks *marks = marks_of(worker, write);
    for (u32 n = 0; n < TRAILS; n++) {
      close_trail(worker, &worker->trails[write][n], write);
      mark_comb(marks, worker->machine, &marks->closed[n]);
    }
    mark_pending(marks, worker->machine->lanes);
  }
}

static size_t common_masks(const Marks *one, const Marks *other, size_t first, size_t last) {
  size_t count = 0;
  for (const size_t *page = one->pages; page < one->pages + one->page_count; page++) {
    if (!other->print_of[*page]) continue;
    const Print *mine = one->prints + one->print_of[*page], *theirs = other->prints + other->print_of[*page];
    u64 common = 0;
    for (size_t n = 0; n < PAGE_MASKS; n++) common |= mine->masks[n] & theirs->masks[n];
    for (size_t n = 0, mask = *page * PAGE_MASKS; common && n < PAGE_MASKS; n++, mask++)
      count += mine->masks[n] & theirs->masks[n] && first <= mask && mask <= last;
  }
  return count;
}

size_t count_meetings(const Machine *m, u32 workers, bool both_write, size_t offset, size_t size) {
  const Footprint *first = m->journal->footprints;
  const size_t mask_bytes = MASK_BYTES / first->marks->zoom;
  size_t count = 0;
  for (const Footprint *writer = first; writer < first + workers; writer++)
    for (const Footprint *other = both_write ? writer + 1 : first; other < first + workers; other++)
      if (other != writer)
        count += common_masks(&writer->marks[1], &other->marks[both_write], offset / mask_bytes,
                              (offset + size - 1) / mask_bytes);
  return count;
}
