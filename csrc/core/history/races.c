/* A replay runs on one thread, so it can repeat a stretch on several only if their order did not matter: none read a
   byte that another wrote, and none wrote it too, unless with the same value. Threads trace their writes, and their
   reads of objects that the dispatch is known to write. Other reads cost nothing, and count as reads of the whole
   object. */
#include "journal.h"

#define MIXED UINT64_MAX

bool note_use(const Wave *w, const Instruction *ip, const Window *window, bool write) {
  const Machine *m = machine_of(w);
  GlobalObject *object = object_at(m, window->start);
  const u64 dispatch = w->group->dispatch->id;
  if (write && PEEK(object->written_in) != dispatch) __atomic_store_n(&object->written_in, dispatch, __ATOMIC_RELAXED);
  if (!m->threaded) return false;
  const u64 site = BIT(ip->aux % 64);
  if (PEEK(object->written_in) == dispatch || w->program->traced_sites & site) return true;
  if (!(PEEK(object->untraced_sites) & site)) __atomic_or_fetch(&object->untraced_sites, site, __ATOMIC_RELAXED);
  return false;
}

/* What all of `lanes` hold, or MIXED. */
static u64 sole_value(const Wave *w, const u32 *values, u64 lanes) {
  const u32 first = values[__builtin_ctzll(lanes)];
  u32 differences = 0;
  for (u32 lane = 0; lane < w->program->lanes; lane++) differences |= values[lane] ^ first;
  if (differences) EACH_BIT(lane, lanes) if (values[lane] != first) return MIXED;
  return first;
}

Tracing note_values(const Wave *w, const Window *window, uintptr_t origin, const Plan *plan, u64 lanes, u64 size,
                    const u32 *values) {
  u64 *const known = &object_at(machine_of(w), window->start)->sole_store;
  const bool is_plain = values && size <= sizeof *values && !((origin | plan->low_bits) & (size - 1));
  const u64 store = is_plain ? size << 32 | sole_value(w, values, lanes) : MIXED;
  if (PEEK(*known) != store && !__sync_bool_compare_and_swap(known, 0, store) && PEEK(*known) != store)
    __atomic_store_n(known, MIXED, __ATOMIC_RELAXED);
  return PEEK(*known) == MIXED ? TRACED : TRACED_WITH_VALUES;
}

bool footprints_are_apart(Machine *m, u32 workers, const Dispatch *dispatch) {
  Program *program = dispatch->launch.program;
  const bool read_a_write = count_meetings(m, workers, false, 0, SIZE_MAX);
  size_t overwrites = count_meetings(m, workers, true, 0, SIZE_MAX);
  u64 late_sites = 0;
  for (GlobalObject *object = m->objects; object < m->objects + m->object_count; object++) {
    if (overwrites && object->sole_store && object->sole_store != MIXED)
      overwrites -= count_meetings(m, workers, true, object->data - m->memory, object->size);
    if (object->written_in == dispatch->id) late_sites |= object->untraced_sites;
    object->sole_store = object->untraced_sites = 0;
  }
  program->traced_sites |= late_sites;
  const bool have_met = read_a_write || overwrites;
  program->independent &= !(have_met && program->is_suspect) && !(read_a_write && !program->stores_bytes);
  program->is_suspect |= have_met;
  m->epoch++;
  return !late_sites && !have_met;
}
