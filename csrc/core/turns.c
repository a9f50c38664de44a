/* Runs a workgroup's turn: its waves follow each other from barrier to barrier, which keeps its state in the
   processor's cache. */
#include "history/api.h"
#include "observer.h"

#define SLICE BIT(18) /* instructions for which a wave runs without a reason to stop */
#define TURN BIT(20)  /* and a workgroup */
#define MOST_STEPS 32 /* instructions between two calls of an observer */

static HANDLER(op_stop) {
  (void)w;
  return ip;
}

/* Runs `count` instructions in a row, or as far as the first jump. */
INLINE void step(Wave *w, u32 count) {
  Instruction row[MOST_STEPS + 1];
  const Instruction *ip = row;
  for (u32 n = 0; n < count; n++) row[n] = w->code[w->pc + n];
  row[count].run = op_stop;
  w->limit = 0;
  while (ip && ip != row + count) ip = ip->run(w, ip);
  if (ip) leave(w, w->pc + count, STATUS_STEPPED);
}

static bool has_arrived(const Steering *steering, const Wave *w) {
  return executed(w) >= steering->focus_until ||
         (steering->stop_at && steering->stop_at[w->pc] && w->exec & steering->lanes && w->trapped_at != executed(w));
}

/* Runs a wave until it waits, ends or raises an event, or for exactly `allowance` instructions. Its slice
   ends at a jump, so that the schedule is the same whether it runs freely or an instruction at a time. */
INLINE Status run_wave(Machine *m, Worker *worker, Wave *w, u64 allowance) {
  Program *program = w->group->dispatch->launch.program;
  const Observer *observer = observer_of(m);
  bool focused = followed_wave(m) == wave_id(w);
  if (UNLIKELY(focused && m->replaying && executed(w) < m->replay.from)) {
    allowance = MIN(allowance, m->replay.from - executed(w));
    focused = false;
  }
  const bool watched = (observer && observer->instruction) ||
                       (focused && (m->steering.stop_at || m->steering.focus_until != NEVER));
  const u64 park = m->replaying ? ls_parks_at(m->replay.parks, m->replay.park_count, wave_id(w)) : NEVER;
  const u64 stop = executed(w) + MIN(MIN(allowance, park - executed(w)), BIT(62));
  attach_windows(m, worker, w, program);
  const bool counted = observer && observer->ran;
  for (;;) {
    const u32 from = w->pc;
    const u64 before = executed(w), lanes = w->exec;
    if (LIKELY(!watched && executed(w) + program->longest_run < stop)) {
      w->limit = counted ? 0 : MIN(w->slice_end, stop - program->longest_run);
      for (const Instruction *ip = w->code + w->pc; ip;) ip = ip->run(w, ip);
    } else if (focused && has_arrived(&m->steering, w)) {
      ls_stand(w);
      raise_event(w, EVENT_STEPPED, w->pc, w->exec);
    } else if (executed(w) >= stop) {
      return executed(w) == park ? park_again(m, w) : STATUS_INTERRUPTED;
    } else if (observer && observer->instruction && w->reported_at != before) {
      w->reported_at = before;
      const u32 count = observer->instruction(w, w->code + from, focused ? 1 : MIN(MOST_STEPS, stop - before));
      if (count) step(w, count);
      else raise_event(w, EVENT_REPORT, from, lanes);
    } else {
      step(w, 1);
    }
    if (UNLIKELY(counted)) observer->ran(w, from, executed(w) - before, lanes);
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

/* The wave of `candidates` that is next in the workgroup's turn, or -1. */
inline i32 next_in_turn(Group *group, u64 candidates) {
  candidates &= group->live & ~(group->arrived | group->held);
  if (!candidates) return -1;
  const u64 onward = candidates & ~low_bits(group->cursor);
  return group->cursor = __builtin_ctzll(onward ? onward : candidates);
}

/* Runs one wave of a workgroup, and records in the workgroup what came of it. */
INLINE Status run_member(Machine *m, Worker *worker, Group *group, u32 index, u64 *clock, u64 until) {
  Wave *w = group->waves[index];
  if (!w && !(w = start_wave(m, worker, group, index))) {
    worker->event = (Event){.kind = EVENT_FAULT, .fault = FAULT_NO_MEMORY, .dispatch = group->dispatch->id};
    return STATUS_EVENT;
  }
  const u64 before = executed(w);
  if (!w->slice_end) w->slice_end = before + (m->shuffled ? 1 + random_below(m, SLICE) : SLICE);
  worker->clock_origin = *clock - before;
  const Status status = run_wave(m, worker, w, until - *clock);
  *clock += executed(w) - before;
  group->work += executed(w) - before;
  if (status == STATUS_EXPIRED || status == STATUS_ENDED || w->progressed) {
    group->progressed = true;
    w->progressed = false;
    w->spinning &= status == STATUS_SPUN;
  }
  if (status == STATUS_EVENT || status == STATUS_INTERRUPTED) return status;
  if (status != STATUS_PARKED) w->slice_end = 0;
  if (status == STATUS_ENDED) end_wave(m, worker, w);
  else if (status != STATUS_BARRIER) group->rested |= BIT(index);
  group->cursor = index + 1;
  if (group->arrived == group->live) check_barrier(m, group);
  if (group->work >= TURN) group->rested = group->live;
  return status;
}

Status run_turn(Machine *m, Worker *worker, Group *group, i32 index, u64 *clock, u64 until) {
  for (;;) {
    const Status status = run_member(m, worker, group, index, clock, until);
    if ((status != STATUS_BARRIER && status != STATUS_ENDED) || m->steering.focus || *clock >= until) return status;
    if (m->replaying && m->replay.followed) return status;
    if ((index = next_in_turn(group, ~group->rested)) < 0) return status;
  }
}
