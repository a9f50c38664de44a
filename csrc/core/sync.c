/* Where lanes and waves wait for each other: cross-lane operations and barriers. */
#include "observer.h"

static u64 cross_lane_result(const Meeting *meeting, const u64 *values, u64 votes, u32 lane) {
  u64 peers = meeting->lanes & (meeting->members[lane] ? meeting->members[lane] : ~(u64)0), equal = 0;
  switch (meeting->instructions[lane]->opcode) {
    case OP_ballot_sv:
    case OP_ballot_vv: return votes & peers;
    case OP_match_sv:
    case OP_match_vv: EACH_BIT(peer, peers) equal |= (u64)(values[peer] == values[lane]) << peer; return equal;
    default: return meeting->lanes >> meeting->sources[lane] & 1 ? values[meeting->sources[lane]] : 0;
  }
}

static void exchange(Wave *w, u64 lanes, const Instruction *const *instructions) {
  u64 members[MAX_LANES], values[MAX_LANES], votes = 0;
  u32 sources[MAX_LANES];
  EACH_BIT(lane, lanes) {
    members[lane] = operand(w, instructions[lane], 0, lane);
    values[lane] = operand(w, instructions[lane], 1, lane);
    sources[lane] = operand(w, instructions[lane], 2, lane) & (w->program->lanes - 1);
    votes |= (u64)(values[lane] != 0) << lane;
  }
  const Meeting meeting = {lanes, instructions, members, sources};
  NOTIFY(machine_of(w), meeting, w, &meeting);
  EACH_BIT(lane, lanes) {
    const Instruction *ip = instructions[lane];
    Place place = descriptions[ip->opcode].result;
    if (place == PLACE_VECTOR32) REGISTER(u32, w, ip->dst)[lane] = cross_lane_result(&meeting, values, votes, lane);
    if (place == PLACE_VECTOR64) REGISTER(u64, w, ip->dst)[lane] = cross_lane_result(&meeting, values, votes, lane);
  }
}

/* Completes the cross-lane operations at which `lanes` wait, wherever each stands. */
void meet(Wave *w, u64 lanes) {
  const Instruction *instructions[MAX_LANES];
  Path paths[MAX_LANES];
  u32 count = w->path_count;
  if (!lanes) return;
  memcpy(paths, w->paths, count * sizeof *paths);
  for (u32 n = 0; n < count; n++) {
    u64 here = take_path(w, paths[n].pc, lanes & paths[n].lanes);
    EACH_BIT(lane, here) instructions[lane] = w->code + paths[n].pc;
    if (here) add_path(w, paths[n].pc + 1, here);
  }
  exchange(w, lanes, instructions);
  w->syncing &= ~lanes;
}

u64 ready_to_meet(const Wave *w) {
  u64 members[MAX_LANES], ready = 0;
  for (const Path *path = w->paths; path < w->paths + w->path_count; path++)
    EACH_BIT(lane, path->lanes & w->syncing) members[lane] = operand(w, w->code + path->pc, 0, lane) & w->live;
  for (u64 rest = w->syncing, alike; rest; rest &= ~alike) {
    const u64 mask = members[__builtin_ctzll(rest)];
    alike = 0;
    EACH_BIT(lane, rest) alike |= (u64)(members[lane] == mask) << lane;
    if (!(mask & ~alike)) ready |= alike;
  }
  return ready;
}

HANDLER(cross_lane) {
  u64 members = 0;
  if (w->program->parks) EACH_BIT(lane, w->exec) members |= operand(w, ip, 0, lane);
  if (members & w->live & ~w->exec) {
    w->syncing |= w->exec;
    w->overtaken |= w->exec;
    add_path(w, ip->pc, w->exec);
    meet(w, ready_to_meet(w));
    return run_lowest_path(w, ip);
  }
  const Instruction *instructions[MAX_LANES];
  EACH_BIT(lane, w->exec) instructions[lane] = w->code + ip->pc;
  exchange(w, w->exec, instructions);
  return ip + 1;
}

HANDLER(op_fence) {
  NOTIFY(machine_of(w), fence, w, ip);
  return ip + 1;
}

/* A barrier counts waves. Only lanes that were overtaken while they yielded or met are waited for. */
HANDLER(op_barrier) {
  if (UNLIKELY(w->overtaken)) {
    if (w->overtaken & w->live & ~(w->exec | w->at_barrier)) {
      w->at_barrier |= w->exec;
      return rejoin(w, ip, ip->pc);
    }
    w->exec |= take_path(w, ip->pc, ~w->outer);
    w->at_barrier = w->overtaken = 0;
    find_next_wait(w);
  }
  w->progressed |= !(ip->flags & ISA_WAITING);
  Group *group = w->group;
  if (ip->opcode == OP_barrier_v) EACH_BIT(lane, w->exec) group->votes += REGISTER(u32, w, ip->a)[lane] != 0;
  else if (*REGISTER(u32, w, ip->a)) group->votes += __builtin_popcountll(w->exec);
  NOTIFY(machine_of(w), arrival, w, ip);
  group->arrived |= BIT(w->index);
  group->barrier_scope = MAX(group->barrier_scope, ip->scope);
  w->skew++;
  return leave(w, ip->pc, STATUS_BARRIER);
}

static void release(Machine *m, Group *group) {
  NOTIFY(m, release, m, group, group->barrier_scope);
  EACH_BIT(index, group->arrived) {
    Wave *w = group->waves[index];
    w->votes = group->votes;
    w->pc++;
    w->skew--;
  }
  group->arrived = group->votes = group->barrier_scope = 0;
  group->waits_beyond = false;
}

/* A cluster does not wait for workgroups that have ended. A grid does, since its barrier is a counter in memory. */
void check_wider_barriers(Machine *m, Dispatch *dispatch, Cluster *cluster) {
  if (cluster && cluster->arrived && cluster->arrived == cluster->live) {
    cluster->arrived = 0;
    for (u32 rank = 0; rank < cluster->size; rank++)
      if (cluster->members[rank]) release(m, cluster->members[rank]);
  }
  if (dispatch->at_grid_barrier == dispatch->total) {
    dispatch->at_grid_barrier = 0;
    for (Group *group = m->state->first_resident; group; group = group->next)
      if (group->dispatch == dispatch) release(m, group);
  }
}

void check_barrier(Machine *m, Group *group) {
  if (!group->arrived || group->arrived != group->live || group->waits_beyond) return;
  if (group->barrier_scope == SCOPE_DEVICE) group->dispatch->at_grid_barrier++;
  else if (group->barrier_scope == SCOPE_CLUSTER && group->cluster) group->cluster->arrived++;
  else return release(m, group);
  group->waits_beyond = true;
  check_wider_barriers(m, group->dispatch, group->cluster);
}
