/* Control flow within a wave. Each lane has its own pc, and the lanes with the lowest one run. Since the
   lowering puts a loop's exits after it and callees before their callers, that is also how lanes reconverge. */
#include "core.h"

#define NOBODY UINT32_MAX

void add_path(Wave *w, u32 pc, u64 lanes) {
  u32 at = w->path_count;
  while (at && w->paths[at - 1].pc < pc) at--;
  if (at && w->paths[at - 1].pc == pc) {
    w->paths[at - 1].lanes |= lanes;
    return;
  }
  for (u32 n = w->path_count++; n > at; n--) w->paths[n] = w->paths[n - 1];
  w->paths[at] = (Path){lanes, pc};
}

/* Removes and returns those of `lanes` that wait at `pc`. */
u64 take_path(Wave *w, u32 pc, u64 lanes) {
  for (u32 at = w->path_count; at--;) {
    if (w->paths[at].pc != pc) continue;
    lanes &= w->paths[at].lanes;
    if (!(w->paths[at].lanes &= ~lanes))
      for (w->path_count--; at < w->path_count; at++) w->paths[at] = w->paths[at + 1];
    return lanes;
  }
  return 0;
}

static u64 held_back(const Wave *w) { return w->yielded | w->syncing | w->at_barrier | w->outer; }

void find_next_wait(Wave *w) {
  u32 at = w->path_count;
  while (at && !(w->paths[at - 1].lanes & ~held_back(w))) at--;
  w->next_wait = at ? w->paths[at - 1].pc : NOBODY;
}

static u32 depth_of(const Wave *w, u32 lane) { return w->nested >> lane & 1 ? w->depths[lane] : 0; }

static void change_depth(Wave *w, u64 lanes, i32 by) {
  EACH_BIT(lane, lanes) {
    w->depths[lane] = depth_of(w, lane) + by;
    w->nested = (w->nested & ~BIT(lane)) | (u64)!!w->depths[lane] << lane;
  }
}

/* Of the lanes that could run, the deepest go first, as on a GPU's one stack for the wave. */
static void hold_outer_lanes(Wave *w) {
  u32 deepest = 0;
  w->outer = 0;
  EACH_BIT(lane, w->live & ~held_back(w)) deepest = MAX(deepest, depth_of(w, lane));
  EACH_BIT(lane, w->live) w->outer |= (u64)(depth_of(w, lane) != deepest) << lane;
}

/* Goes on after `ip`, whose lanes have all been put on paths or have ended. */
const Instruction *run_lowest_path(Wave *w, const Instruction *ip) {
  if (!w->live) {
    w->exec = 0;
    w->skew++;
    return leave(w, ip->pc, STATUS_ENDED);
  }
  for (;;) {
    if (UNLIKELY(w->nested | w->outer)) hold_outer_lanes(w);
    find_next_wait(w);
    if (LIKELY(w->next_wait != NOBODY)) break;
    if (w->yielded) w->yielded = 0;
    else if (w->syncing) meet(w, w->syncing); /* the lanes that they wait for will never come */
    else w->at_barrier = 0;
  }
  u32 pc = w->next_wait;
  w->exec = take_path(w, pc, ~held_back(w));
  find_next_wait(w);
  return go(w, ip, pc);
}

const Instruction *rejoin(Wave *w, const Instruction *ip, u32 target) {
  add_path(w, target, w->exec);
  return run_lowest_path(w, ip);
}

const Instruction *diverge(Wave *w, const Instruction *ip, u64 taken) {
  u32 near = MIN((u32)ip->imm, ip->aux), far = MAX((u32)ip->imm, ip->aux);
  u64 far_lanes = far == ip->aux ? w->exec & ~taken : taken;
  add_path(w, far, far_lanes);
  w->exec &= ~far_lanes;
  w->next_wait = MIN(w->next_wait, far);
  return jump(w, ip, near);
}

HANDLER(counted_call) {
  change_depth(w, w->exec, 1);
  return rejoin(w, ip, ip->imm);
}

HANDLER(return_each) {
  const u32 *targets = REGISTER(u32, w, ip->a);
  u64 strays = 0;
  EACH_BIT(lane, w->exec) strays |= (u64)(targets[lane] >= w->program->length) << lane;
  if (strays && raise_fault(w, ip, FAULT_BAD_CALL, strays)) return NULL;
  w->live &= ~strays;
  for (u64 rest = w->exec & ~strays; rest;) {
    u32 target = targets[__builtin_ctzll(rest)];
    u64 lanes = 0;
    EACH_BIT(lane, rest) lanes |= (u64)(targets[lane] == target) << lane;
    if (UNLIKELY(w->nested) && target && w->code[target - 1].operation) change_depth(w, lanes & w->nested, -1);
    add_path(w, target, lanes);
    rest &= ~lanes;
  }
  return run_lowest_path(w, ip);
}

HANDLER(op_end) {
  w->live &= ~w->exec;
  if (UNLIKELY(w->syncing)) meet(w, ready_to_meet(w));
  return run_lowest_path(w, ip);
}

Event *raise_event(Wave *w, EventKind kind, u32 pc, u64 lanes) {
  Event *event = &w->worker->event;
  *event = (Event){.kind = kind, .pc = pc, .wave = wave_id(w), .dispatch = w->group->dispatch->id, .lanes = lanes};
  leave(w, pc, STATUS_EVENT);
  return event;
}

Event *raise_fault(Wave *w, const Instruction *ip, u32 fault, u64 lanes) {
  const Machine *m = machine_of(w);
  if (w->probing || m->replaying || (m->keep_going && w->faulted_at == executed_before(w, ip))) return NULL;
  w->faulted_at = executed_before(w, ip);
  Event *event = raise_event(w, EVENT_FAULT, ip->pc, lanes);
  event->fault = w->starved ? FAULT_NO_MEMORY : fault;
  w->starved = false;
  return event;
}

HANDLER(op_fault) { return raise_fault(w, ip, ip->imm, w->exec) ? NULL : op_end(w, ip); }

HANDLER(op_service) {
  if (w->served_at == executed_before(w, ip)) return ip + 1;
  raise_event(w, EVENT_SERVICE, ip->pc, w->exec);
  return NULL;
}

HANDLER(op_clock) {
  u64 now = w->worker->clock_origin + executed_before(w, ip);
  EACH_BIT(lane, w->exec) REGISTER(u64, w, ip->dst)[lane] = now * CLOCKS_PER_INSTRUCTION;
  return ip + 1;
}

HANDLER(op_observe) {
  EACH_BIT(lane, w->exec) w->poll_hash = mix(w->poll_hash, REGISTER(u64, w, ip->a)[lane]);
  return ip + 1;
}

/* Lets the wave's other lanes run, if they may overtake, and once none is left, other waves. */
static const Instruction *give_way(Wave *w, const Instruction *ip, Status status) {
  w->rounds = 0;
  if (w->program->parks && w->exec != w->live) {
    w->yielded |= w->exec;
    w->overtaken |= w->exec;
  }
  const Instruction *next = rejoin(w, ip, ip->imm);
  return w->yielded ? next : leave(w, next ? next->pc : w->pc, status);
}

/* Whether all that steers a wait loop, as hashed on the way round, is what it was a moment ago. */
static bool repeats_itself(Wave *w, const Instruction *ip) {
  const u32 remembered = sizeof w->poll_history / sizeof *w->poll_history;
  const u64 hash = mix(mix(w->poll_hash, ip->pc), w->exec);
  w->poll_hash = 0;
  for (u32 n = 0; n < remembered; n++)
    if (w->poll_history[n] == hash) return true;
  memmove(w->poll_history + 1, w->poll_history, (remembered - 1) * sizeof hash);
  w->poll_history[0] = hash;
  return false;
}

/* A loop that gets somewhere may be waiting all the same, so it gives way every 2^operation rounds. */
HANDLER(op_spin) {
  if ((w->spinning = ip->flags & ISA_WAITING && repeats_itself(w, ip))) {
    w->spin_pc = ip->pc;
    return give_way(w, ip, STATUS_SPUN);
  }
  w->progressed = true;
  return ++w->rounds >> ip->operation ? give_way(w, ip, STATUS_EXPIRED) : jump(w, ip, ip->imm);
}
