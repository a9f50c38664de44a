/* Places queued workgroups on units as resources allow, and retires them. */
#include "observer.h"

u32 random_below(Machine *m, u32 bound) {
  m->state->random = mix(m->state->random, 0x2545f4914f6cdd1du);
  return (m->state->random >> 32) % bound;
}

static size_t group_bytes(const Dispatch *dispatch) {
  return offsetof(Group, waves) + dispatch->launch.demand.waves * sizeof(Wave *);
}

void ls_position(const u32 *size, u64 flat, u32 *position) {
  position[0] = flat % size[0];
  flat /= size[0];
  position[1] = flat % size[1];
  position[2] = flat / size[1];
}

void ls_group_size(const u64 *work_items, const u32 *whole, const u32 *block, u32 *size) {
  for (u32 axis = 0; axis < 3; axis++) size[axis] = MIN(whole[axis], work_items[axis] - (u64)block[axis] * whole[axis]);
}

/* Gives a workgroup the coordinates and size of the dispatch's next one but `rank`. */
static void shape(const Machine *m, Group *group, Dispatch *dispatch, u32 rank) {
  const Launch *launch = &dispatch->launch;
  memset(group, 0, offsetof(Group, simds));
  group->dispatch = dispatch;
  group->serial = dispatch->placed + rank;
  group->rank = rank;
  if (dispatch->cluster_size == 1) {
    ls_position(launch->grid, group->serial, group->block);
  } else {
    u32 clusters[3], inside[3];
    for (u32 axis = 0; axis < 3; axis++) clusters[axis] = launch->grid[axis] / launch->cluster[axis];
    ls_position(clusters, group->serial / dispatch->cluster_size, group->block);
    ls_position(launch->cluster, rank, inside);
    for (u32 axis = 0; axis < 3; axis++) group->block[axis] = group->block[axis] * launch->cluster[axis] + inside[axis];
  }
  ls_group_size(launch->work_items, launch->block, group->block, group->size);
  for (u32 axis = 0; axis < 3; axis++) group->partial |= group->size[axis] < launch->block[axis];
  group->wave_count = (group->size[0] * group->size[1] * group->size[2] + m->lanes - 1) / m->lanes;
}

/* Takes (`sign` 1) or gives back (-1) what some waves hold. The workgroup's own share goes with its last wave. */
static void account(Machine *m, const Group *group, u32 first, u32 waves, i32 sign) {
  const Demand *demand = &group->dispatch->launch.demand;
  Unit *unit = &m->state->units[group->unit];
  for (u32 index = first; index < first + waves; index++) {
    const u32 simd = group->simds[index];
    unit->slots[simd] += sign;
    unit->vgprs[simd] += sign * demand->vgprs;
    unit->sgprs[simd] += sign * demand->sgprs;
  }
  m->state->resident_waves += sign * (i64)waves;
  if (demand->scratch) m->state->scratch_waves += sign * (i64)waves;
  if (first + waves < group->wave_count) return;
  unit->groups += sign;
  unit->lds += sign * demand->lds;
  unit->barriers += sign * demand->barriers;
}

static void vacate(Machine *m, const Group *group) { account(m, group, 0, group->wave_count, -1); }

static bool occupy(Machine *m, Group *group, u32 unit_index) {
  const Capacity *limit = &m->capacity;
  const Demand *demand = &group->dispatch->launch.demand;
  const Unit *unit = &m->state->units[unit_index];
  if (unit->groups >= limit->groups || unit->lds + demand->lds > limit->lds ||
      unit->barriers + demand->barriers > limit->barriers)
    return false;
  group->unit = unit_index;
  for (u32 index = 0; index < group->wave_count; index++) {
    u32 best = MAX_SIMDS, fewest = limit->slots;
    for (u32 simd = 0; simd < limit->simds; simd++)
      if (unit->slots[simd] < fewest && unit->vgprs[simd] + demand->vgprs <= limit->vgprs &&
          unit->sgprs[simd] + demand->sgprs <= limit->sgprs)
        fewest = unit->slots[best = simd];
    if (best == MAX_SIMDS) {
      account(m, group, 0, index, -1);
      return false;
    }
    group->simds[index] = best;
    account(m, group, index, 1, 1);
  }
  return true;
}

/* Tries `only` if that is a unit, and else each in turn. */
static bool find_room(Machine *m, Group *group, u32 only) {
  State *state = m->state;
  const Capacity *limit = &m->capacity;
  Dispatch *dispatch = group->dispatch;
  if (state->resident_waves + group->wave_count > limit->device_waves ||
      (dispatch->launch.demand.scratch && state->scratch_waves + group->wave_count > limit->scratch_waves)) {
    dispatch->capped = true;
    return false;
  }
  if (only != ANY_UNIT && occupy(m, group, only)) return true;
  if (only != ANY_UNIT && !dispatch->capped && dispatch->cluster_size == 1) return false;
  for (u32 tried = 0; tried < limit->units; tried++) {
    const u32 unit = state->next_unit;
    state->next_unit = (unit + 1) % limit->units;
    if (occupy(m, group, unit)) return true;
  }
  dispatch->capped = false;
  return false;
}

void enqueue(State *state, Group *group, bool at_front) {
  group->next_turn = at_front ? state->first_turn : NULL;
  if (!state->first_turn) state->first_turn = state->last_turn = group;
  else if (at_front) state->first_turn = group;
  else state->last_turn = state->last_turn->next_turn = group;
}

static void make_resident(Machine *m, Group *group) {
  State *state = m->state;
  group->first_wave = state->next_wave;
  state->next_wave += group->wave_count;
  group->live = low_bits(group->wave_count);
  memset(group->waves, 0, group->wave_count * sizeof(Wave *));
  if (group->dispatch->admitted) group->made_room = state->units[group->unit].last_retired;
  group->previous = state->last_resident;
  *(group->previous ? &group->previous->next : &state->first_resident) = state->last_resident = group;
  state->resident_groups++;
  if (m->shuffled) group->cursor = random_below(m, group->wave_count);
  /* The front of the queue may be in the middle of its turn. */
  enqueue(state, group, m->shuffled && state->first_turn && !state->first_turn->work && random_below(m, 2));
}

/* A cluster is placed whole or not at all. Without clusters each workgroup is one. */
static bool place_cluster(Machine *m, Dispatch *dispatch, u32 only) {
  const u32 size = dispatch->cluster_size;
  Group *members[MAX_CLUSTER];
  u32 placed = 0;
  for (; placed < size && (members[placed] = arena_take(m, group_bytes(dispatch))); placed++) {
    shape(m, members[placed], dispatch, placed);
    if (find_room(m, members[placed], only)) continue;
    arena_give(m, members[placed], group_bytes(dispatch));
    break;
  }
  Cluster *cluster = placed == size && size > 1 ? arena_take(m, sizeof *cluster) : NULL;
  if (placed < size || (size > 1 && !cluster)) {
    while (placed--) {
      vacate(m, members[placed]);
      arena_give(m, members[placed], group_bytes(dispatch));
    }
    return false;
  }
  if (cluster) *cluster = (Cluster){.size = size, .live = size};
  for (u32 rank = 0; rank < size; rank++) {
    make_resident(m, members[rank]);
    if (cluster) (cluster->members[rank] = members[rank])->cluster = cluster;
  }
  dispatch->placed += size;
  return true;
}

void admit(Machine *m, u32 only) {
  for (Dispatch *dispatch = m->state->dispatches; dispatch; dispatch = dispatch->next) {
    while (dispatch->placed < dispatch->total && place_cluster(m, dispatch, only)) {}
    dispatch->admitted = true;
  }
  m->state->may_admit = false;
}

static void unlink_group(State *state, Group *group) {
  *(group->previous ? &group->previous->next : &state->first_resident) = group->next;
  *(group->next ? &group->next->previous : &state->last_resident) = group->previous;
  state->resident_groups--;
  Group **link = &state->first_turn, *before = NULL;
  while (*link != group) link = &(before = *link)->next_turn;
  *link = group->next_turn;
  if (state->last_turn == group) state->last_turn = before;
}

static void remove_group(Machine *m, Group *group) {
  unlink_group(m->state, group);
  vacate(m, group);
  Cluster *cluster = group->cluster;
  if (cluster) cluster->members[group->rank] = NULL;
  if (cluster && !--cluster->live) arena_give(m, cluster, sizeof *cluster);
  arena_give(m, group, group_bytes(group->dispatch));
}

void retire(Machine *m, Group *group) {
  State *state = m->state;
  Dispatch *dispatch = group->dispatch;
  Cluster *cluster = group->cluster && group->cluster->live > 1 ? group->cluster : NULL;
  const u32 unit = group->unit;
  state->units[unit].last_retired = (Retirement){dispatch->id, {group->block[0], group->block[1], group->block[2]}};
  state->has_finished |= ++dispatch->finished == dispatch->total;
  if (m->steering.admit && !state->may_admit && dispatch == state->dispatches && dispatch->placed < dispatch->total &&
      dispatch->cluster_size == 1 && !dispatch->has_partial_groups) {
    /* The first in line needs exactly what this one held. */
    unlink_group(state, group);
    shape(m, group, dispatch, 0);
    group->unit = unit;
    make_resident(m, group);
    dispatch->placed++;
    return;
  }
  remove_group(m, group);
  check_wider_barriers(m, dispatch, cluster);
  if (m->steering.admit) admit(m, unit);
  else state->may_admit = true;
}

static size_t dispatch_bytes(const Machine *m) { return offsetof(Dispatch, spares) + m->jobs * sizeof(Spares); }
static size_t table_bytes(const Dispatch *dispatch) { return 3 * dispatch->table_length * sizeof(u32); }

Dispatch *ls_launch(Machine *m, const Launch *launch) {
  Dispatch *dispatch = arena_take(m, dispatch_bytes(m));
  if (!dispatch) return NULL;
  memset(dispatch, 0, dispatch_bytes(m));
  dispatch->launch = *launch;
  dispatch->launched_at = m->state->clock;
  dispatch->total = (u64)launch->grid[0] * launch->grid[1] * launch->grid[2];
  dispatch->shared_bytes = launch->program->shared_bytes + launch->dynamic_shared;
  dispatch->cluster_size = launch->cluster[0] * launch->cluster[1] * launch->cluster[2];
  dispatch->table_length = launch->demand.waves * m->lanes;
  for (u32 axis = 0; axis < 3; axis++) dispatch->has_partial_groups |= launch->work_items[axis] % launch->block[axis];
  u8 *registers = arena_take(m, launch->register_bytes);
  u32 *table = arena_take(m, table_bytes(dispatch));
  if (!registers || !table) return NULL;
  dispatch->launch.registers = memcpy(registers, launch->registers, launch->register_bytes);
  dispatch->thread_table = table;
  for (u32 flat = 0, position[3]; flat < dispatch->table_length; flat++) {
    ls_position(launch->block, flat, position);
    for (u32 axis = 0; axis < 3; axis++) table[axis * dispatch->table_length + flat] = position[axis];
  }
  dispatch->id = m->state->next_dispatch++;
  Dispatch **link = &m->state->dispatches;
  while (*link) link = &(*link)->next;
  *link = dispatch;
  m->state->idle_turns = m->state->empty_turns = 0;
  admit(m, ANY_UNIT);
  return dispatch;
}

void discard_dispatch(Machine *m, Dispatch *dispatch) {
  Dispatch **link = &m->state->dispatches;
  while (*link != dispatch) link = &(*link)->next;
  *link = dispatch->next;
  discard_spares(m, dispatch);
  arena_give(m, (void *)dispatch->launch.registers, dispatch->launch.register_bytes);
  arena_give(m, dispatch->thread_table, table_bytes(dispatch));
  dispatch->id = 0;
  arena_give(m, dispatch, dispatch_bytes(m));
  if (!m->state->dispatches) arena_cut(m, NULL);
}

void shed_spares(Machine *m) {
  const u8 *end = NULL;
  for (const Group *group = m->state->first_resident; group; group = group->next) {
    if (group->started) return;
    end = MAX(end, arena_end_of(group, group_bytes(group->dispatch)));
    if (group->cluster) end = MAX(end, arena_end_of(group->cluster, sizeof(Cluster)));
  }
  for (Dispatch *dispatch = m->state->dispatches; dispatch; dispatch = dispatch->next) {
    discard_spares(m, dispatch);
    end = MAX(end, arena_end_of(dispatch, dispatch_bytes(m)));
    end = MAX(end, arena_end_of(dispatch->launch.registers, dispatch->launch.register_bytes));
    end = MAX(end, arena_end_of(dispatch->thread_table, table_bytes(dispatch)));
  }
  arena_cut(m, end);
}

void ls_cancel(Machine *m) {
  for (Group *group; (group = m->state->first_turn); remove_group(m, group))
    EACH_BIT(index, group->live) if (group->waves[index]) end_wave(m, m->workers, group->waves[index]);
  while (m->state->dispatches) discard_dispatch(m, m->state->dispatches);
  m->state->has_finished = false;
}
