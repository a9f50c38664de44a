/* Starts and ends waves. */
#include "observer.h"

/* Spare shared memory is chained through its first bytes. */
static size_t shared_bytes(const Dispatch *dispatch) { return MAX(dispatch->shared_bytes, sizeof(u8 *)); }
static size_t wave_bytes(const Program *program) { return WAVE_HEADER + program->register_bytes; }

bool start_group(Machine *m, Worker *worker, Group *group) {
  if (group->started) return true;
  Dispatch *dispatch = group->dispatch;
  u8 **spare = &dispatch->spares[worker->index].shared;
  if ((group->shared = *spare)) *spare = *(u8 **)*spare;
  else if (!(group->shared = arena_take(m, shared_bytes(dispatch)))) return false;
  /* Leftovers would make a faulty program's output depend on the number of threads. */
  if (dispatch->shared_bytes) memset(group->shared, 0, dispatch->shared_bytes);
  group->started = true;
  NOTIFY(m, group_start, m, group);
  return true;
}

static void give_arguments(Wave *w, const Launch *launch) {
  memcpy(ls_registers(w), launch->registers, launch->register_bytes);
  w->altered = false;
}

static void clear_registers(Wave *w) {
  const Program *program = w->program;
  w->prepared &= program->prologue == program->entry;
  memset(REGISTER(u8, w, program->working_start), 0, program->register_bytes - program->working_start);
}

static void clear_private(Wave *w) {
  if (w->private_capacity) memset(w->bases[SPACE_PRIVATE], 0, (size_t)w->private_capacity * w->program->lanes);
}

static Wave *create_wave(Machine *m, const Launch *launch) {
  const Program *program = launch->program;
  const size_t private_bytes = (size_t)program->private_bytes * program->lanes;
  Wave *w = arena_take(m, wave_bytes(program));
  u8 *private = private_bytes ? arena_take(m, private_bytes) : NULL;
  if (!w || (private_bytes && !private)) {
    arena_give(m, w, wave_bytes(program));
    arena_give(m, private, private_bytes);
    return NULL;
  }
  memset(w, 0, wave_bytes(program));
  w->program = program;
  w->code = program->code;
  w->bases[SPACE_PRIVATE] = private;
  w->bases[SPACE_ARGUMENTS] = REGISTER(u8, w, ISA_ARGUMENTS);
  w->private_capacity = program->private_bytes;
  give_arguments(w, launch);
  clear_private(w);
  return w;
}

u64 ls_used_lanes(const Group *group, u32 index) {
  const u32 lanes = group->dispatch->launch.program->lanes;
  return low_bits(MIN(group->size[0] * group->size[1] * group->size[2] - index * lanes, lanes));
}

static Wave **spare_waves(const Worker *worker, const Group *group, u32 index) {
  const Program *program = group->dispatch->launch.program;
  return &group->dispatch->spares[worker->index].waves[program->prologue < program->entry ? index : 0];
}

static void run_prologue(Wave *w) {
  const Program *program = w->program;
  w->exec = low_bits(program->lanes);
  if (program->prologue < program->entry)
    for (const Instruction *ip = w->code + program->prologue; ip;) ip = ip->run(w, ip);
  w->prepared = !w->group->partial;
}

/* A wave that has ended leaves its register file, constants and all, to the dispatch's next one. */
Wave *start_wave(Machine *m, Worker *worker, Group *group, u32 index) {
  Wave **spare = spare_waves(worker, group, index), *w = *spare;
  if (!start_group(m, worker, group)) return NULL;
  /* Whose leftovers it gets depends on threads and on who has looked at it, and a replay must not. */
  if (w && m->saved_pages) {
    if (!m->keeps_leftovers) clear_registers(w);
    clear_private(w);
  }
  if (w && w->altered) give_arguments(w, &group->dispatch->launch);
  if (w) *spare = w->next_spare;
  else if (!(w = create_wave(m, &group->dispatch->launch))) return NULL;
  w->group = group;
  w->worker = worker;
  w->index = index;
  w->pc = w->program->entry;
  w->skew = -(i64)w->pc;
  w->path_count = w->rounds = 0;
  w->slice_end = w->yielded = w->syncing = w->at_barrier = w->overtaken = w->nested = w->outer = 0;
  w->next_wait = UINT32_MAX;
  w->trapped_at = w->faulted_at = w->served_at = w->reported_at = NEVER;
  w->bases[SPACE_SHARED] = group->shared;
  if (w->program->polls) {
    w->spinning = w->progressed = false;
    w->poll_hash = w->poll_lanes = 0;
    memset(w->poll_history, 0, sizeof w->poll_history);
  }
  u64 *specials = REGISTER(u64, w, 0);
  for (u32 axis = 0; axis < 3; axis++) {
    specials[SPECIAL_BLOCK_IDX_X + axis] = group->block[axis];
    specials[SPECIAL_BLOCK_DIM_X + axis] = group->size[axis];
  }
  specials[SPECIAL_WAVE_ID] = index;
  specials[SPECIAL_UNIT_ID] = group->unit;
  if (!w->prepared || group->partial) run_prologue(w);
  w->exec = w->live = w->used = ls_used_lanes(group, index);
  group->waves[index] = w;
  return w;
}

void end_wave(Machine *m, Worker *worker, Wave *w) {
  Group *group = w->group;
  Spares *spares = &group->dispatch->spares[worker->index];
  NOTIFY(m, wave_end, w);
  group->waves[w->index] = NULL;
  group->live &= ~BIT(w->index);
  Wave **spare = spare_waves(worker, group, w->index);
  w->next_spare = *spare;
  *spare = w;
  if (group->live) return;
  NOTIFY(m, group_end, m, group);
  *(u8 **)group->shared = spares->shared;
  spares->shared = group->shared;
}

void discard_spares(Machine *m, Dispatch *dispatch) {
  for (Spares *spares = dispatch->spares; spares < dispatch->spares + m->jobs; spares++) {
    for (u32 index = 0; index < dispatch->launch.demand.waves; index++)
      for (Wave *w; (w = spares->waves[index]); arena_give(m, w, wave_bytes(dispatch->launch.program))) {
        spares->waves[index] = w->next_spare;
        arena_give(m, w->bases[SPACE_PRIVATE], (size_t)w->private_capacity * m->lanes);
      }
    for (u8 *shared; (shared = spares->shared); arena_give(m, shared, shared_bytes(dispatch)))
      spares->shared = *(u8 **)shared;
  }
}
