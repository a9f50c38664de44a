/* Starts, runs and ends single waves. */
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

static Wave *create_wave(Machine *m, const Launch *launch) {
  const Program *program = launch->program;
  const size_t private_bytes = (size_t)program->private_bytes * program->lanes;
  Wave *w = arena_take(m, wave_bytes(program));
  u8 *private = private_bytes ? arena_take(m, private_bytes) : NULL;
  if (!w || (private_bytes && !private)) return NULL;
  memset(w, 0, wave_bytes(program));
  if (private) memset(private, 0, private_bytes);
  memcpy(ls_registers(w), launch->registers, launch->register_bytes);
  w->program = program;
  w->code = program->code;
  w->bases[SPACE_PRIVATE] = private;
  w->bases[SPACE_ARGUMENTS] = REGISTER(u8, w, ISA_ARGUMENTS);
  w->private_capacity = program->private_bytes;
  return w;
}

u64 ls_used_lanes(const Group *group, u32 index) {
  const u32 lanes = group->dispatch->launch.program->lanes;
  return low_bits(MIN(group->size[0] * group->size[1] * group->size[2] - index * lanes, lanes));
}

/* A wave that has ended leaves its register file, constants and all, to the dispatch's next one. */
Wave *start_wave(Machine *m, Worker *worker, Group *group, u32 index) {
  Wave **spare = &group->dispatch->spares[worker->index].waves, *w = *spare;
  if (!start_group(m, worker, group)) return NULL;
  if (w) *spare = w->next_spare;
  else if (!(w = create_wave(m, &group->dispatch->launch))) return NULL;
  w->group = group;
  w->worker = worker;
  w->index = index;
  w->exec = w->live = w->used = ls_used_lanes(group, index);
  w->pc = w->program->entry;
  w->skew = -(i64)w->pc;
  w->path_count = 0;
  w->slice_end = w->yielded = w->syncing = w->at_barrier = 0;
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
  group->waves[index] = w;
  NOTIFY(m, wave_start, w);
  return w;
}

void end_wave(Machine *m, Worker *worker, Wave *w) {
  Group *group = w->group;
  Spares *spares = &group->dispatch->spares[worker->index];
  NOTIFY(m, wave_end, w);
  group->waves[w->index] = NULL;
  group->live &= ~BIT(w->index);
  w->next_spare = spares->waves;
  spares->waves = w;
  if (group->live) return;
  NOTIFY(m, group_end, m, group);
  *(u8 **)group->shared = spares->shared;
  spares->shared = group->shared;
}

void discard_spares(Machine *m, Dispatch *dispatch) {
  for (Spares *spares = dispatch->spares; spares < dispatch->spares + m->jobs; spares++) {
    for (Wave *w; (w = spares->waves); arena_give(m, w, wave_bytes(dispatch->launch.program))) {
      spares->waves = w->next_spare;
      arena_give(m, w->bases[SPACE_PRIVATE], (size_t)w->private_capacity * m->lanes);
    }
    for (u8 *shared; (shared = spares->shared); arena_give(m, shared, shared_bytes(dispatch))) spares->shared = *(u8 **)shared;
  }
}

static HANDLER(op_stop) {
  (void)w;
  return ip;
}

static void step(Wave *w) {
  const Instruction alone[2] = {w->code[w->pc], {.run = op_stop}};
  w->limit = 0;
  if (alone->run(w, alone)) leave(w, w->pc + 1, STATUS_STEPPED);
}

static bool has_arrived(const Steering *steering, const Wave *w) {
  return executed(w) >= steering->focus_until ||
         (steering->stop_at && steering->stop_at[w->pc] && w->exec & steering->lanes && w->trapped_at != executed(w));
}

/* Runs a wave until it waits, ends or raises an event, or for exactly `allowance` instructions. Its slice
   ends at a jump, so that the schedule is the same whether it runs freely or an instruction at a time. */
Status run_wave(Machine *m, Worker *worker, Wave *w, u64 allowance) {
  Program *program = w->group->dispatch->launch.program;
  const Observer *observer = m->observer;
  const bool focused = m->steering.focus == wave_id(w);
  const bool watched = (observer && observer->instruction) || (focused && (m->steering.stop_at || m->steering.focus_until != NEVER));
  const u64 stop = executed(w) + MIN(allowance, BIT(62));
  attach_windows(m, worker, w, program);
  w->saved_pages = m->saved_pages;
  for (;;) {
    if (LIKELY(!watched && executed(w) + program->longest_run < stop)) {
      w->limit = MIN(w->slice_end, stop - program->longest_run);
      for (const Instruction *ip = w->code + w->pc; ip;) ip = ip->run(w, ip);
    } else if (focused && has_arrived(&m->steering, w)) {
      ls_stand(w);
      raise_event(w, EVENT_STEPPED, w->pc, w->exec);
    } else if (executed(w) >= stop) {
      return STATUS_INTERRUPTED;
    } else if (observer && observer->instruction && w->reported_at != executed(w) &&
               (w->reported_at = executed(w), observer->instruction(w, w->code + w->pc))) {
      raise_event(w, EVENT_REPORT, w->pc, w->exec);
    } else {
      step(w);
    }
    if (w->status == STATUS_JUMPED && executed(w) >= w->slice_end) return STATUS_EXPIRED;
    if (w->status != STATUS_JUMPED && w->status != STATUS_STEPPED) return w->status;
  }
}

void ls_stand(Wave *w) {
  if (w->trapped_at == executed(w)) return;
  w->trapped_at = executed(w);
  w->trapped_lanes = 0;
  w->trapped_round = NEVER;
}
