/* Decides which workgroup runs next (they take turns, first in, first out), and when to stop. */
#include <stdlib.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "history/api.h"
#include "observer.h"

#define STALL_ROUNDS 4
#define STALL_TURNS BIT(16)
#define STALL_WORK BIT(22) /* instructions: as good as STALL_TURNS, where waits back off for long */
#define FOCUS_SPINS 64
#define ARENA_FOR_A_THREAD BIT(22) /* bytes */

Machine *ls_create(const Capacity *capacity, u32 lanes, u32 jobs, u64 seed) {
  const size_t size = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
  Machine *m = calloc(1, sizeof *m + sizeof(pthread_mutex_t));
  State *state = map_zeros(size);
  if (!m || !state) {
    free(m);
    return NULL;
  }
  *m = (Machine){.state = state, .arena_size = size, .capacity = *capacity, .lanes = lanes,
                 .jobs = MAX(jobs, 1u), .shuffled = seed, .lock = m + 1};
  pthread_mutex_init(m->lock, NULL);
  for (u32 n = 0; n < MAX_WORKERS; n++) m->workers[n] = (Worker){.machine = m, .index = n};
  state->arena_used = (sizeof *state + 63) / 64 * 64;
  state->random = seed;
  state->next_wave = state->next_dispatch = 1;
  state->units = arena_take(m, capacity->units * sizeof(Unit));
  return m;
}

void ls_destroy(Machine *m) {
  if (m->borrowers--) return;
  ls_journal_stop(m);
  munmap(m->state, m->arena_size);
  free(m->objects);
  free(m);
}

void ls_pause(Machine *m) { __atomic_store_n(&m->pause, 1, __ATOMIC_RELAXED); }

static const Event *report(Machine *m, EventKind kind, u64 dispatch, u64 wave) {
  Event *event = &m->workers->event;
  *event = (Event){.kind = kind, .dispatch = dispatch, .wave = wave};
  return event;
}

void end_turn(State *state) {
  Group *group = state->first_turn;
  state->idle_work = (state->idle_turns ? state->idle_work : 0) + group->work;
  state->idle_turns = group->progressed ? 0 : state->idle_turns + 1;
  state->empty_turns = group->work ? 0 : state->empty_turns + 1;
  group->work = group->rested = group->progressed = 0;
  state->first_turn = group->next_turn;
  enqueue(state, group, false);
}

/* Whether every workgroup has had turns enough to show that none gets anywhere. */
static bool is_stuck(const Machine *m) {
  const State *state = m->state;
  if (state->empty_turns > state->resident_groups) return true;
  return state->idle_turns > STALL_ROUNDS * state->resident_groups &&
         (m->steering.gather || state->idle_turns > STALL_TURNS || state->idle_work > STALL_WORK);
}

static const Event *report_stuck(Machine *m) {
  bool hindered = m->steering.gather || m->state->may_admit;
  for (const Group *group = m->state->first_resident; group; group = group->next)
    hindered |= !!(group->held & group->live);
  m->state->idle_turns = m->state->empty_turns = 0;
  return report(m, hindered ? EVENT_BLOCKED : EVENT_STALLED, 0, 0);
}

/* What has happened that Python has not yet been told. */
static const Event *news(Machine *m) {
  State *state = m->state;
  if (state->has_finished) {
    for (Dispatch *dispatch = state->dispatches; dispatch; dispatch = dispatch->next) {
      if (dispatch->finished < dispatch->total) continue;
      const u64 id = dispatch->id;
      discard_dispatch(m, dispatch);
      return report(m, EVENT_FINISHED, id, 0);
    }
    state->has_finished = false;
  }
  if (m->catch_placement) {
    const Group *oldest = NULL;
    for (const Group *group = state->last_resident; group && group->first_wave > m->announced_wave;
         group = group->previous)
      if (group->made_room.dispatch) oldest = group;
    m->announced_wave = oldest ? oldest->first_wave : state->next_wave - 1;
    if (oldest) return report(m, EVENT_PLACED, oldest->dispatch->id, oldest->first_wave);
  }
  return NULL;
}

/* The focus if it can move, else a wave that it waits for at a barrier, else -1. */
static i32 next_for_focus(Machine *m, Group *group) {
  State *state = m->state;
  const u32 index = m->steering.focus - group->first_wave;
  const bool resting = state->resting_focus == m->steering.focus;
  if (!(group->arrived & BIT(index))) return resting ? -1 : (i32)index;
  return m->steering.alone || resting ? -1 : next_in_turn(group, ~(u64)0);
}

const Event *ls_run(Machine *m) {
  State *state = m->state;
  Steering *steering = &m->steering;
  if (!steering->gather) m->gather_round++;
  if (!m->catch_placement) m->announced_wave = state->next_wave - 1;
  if (state->may_admit && steering->admit) admit(m, ANY_UNIT);
  Group *focus = steering->focus ? ls_find_group(m, steering->focus) : NULL;
  const bool settle = m->replaying && m->replay.settle;
  /* A gather leaves thousands of spare waves, which each snapshot would have to keep. */
  bool may_shed = m->journal && !steering->gather && state->arena_used > m->jobs * ARENA_FOR_A_THREAD;
  for (u64 clock = NEVER;;) {
    const Event *event = news(m);
    if (event) return event;
    if (steering->focus && !(focus && focus->live & BIT(steering->focus - focus->first_wave)))
      return report(m, EVENT_STEPPED, 0, steering->focus);
    if (!state->dispatches) return report(m, EVENT_IDLE, 0, 0);
    /* A pause comes only where `until` could, which is how a replay finds the same place. */
    if (clock != state->clock && __atomic_load_n(&m->pause, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(&m->pause, 0, __ATOMIC_RELAXED))
      return report(m, EVENT_PAUSED, 0, 0);
    if ((clock = state->clock) >= steering->until && !settle) return report(m, EVENT_BUDGET, 0, 0);
    if (!state->first_turn || is_stuck(m)) return report_stuck(m);
    if (may_shed && !state->first_turn->started) {
      shed_spares(m);
      may_shed = false;
    }

    if (m->jobs > 1 && may_run_in_parallel(m)) {
      if (!run_in_parallel(m)) return report(m, EVENT_SPOILT, 0, 0);
      /* One thread closes a turn only as it starts the next, so go on a little, to stop where it could have. */
      clock = state->clock;
      steering->until = MAX(steering->until, clock + 1);
      continue;
    }

    Group *group = focus;
    i32 index = focus ? next_for_focus(m, focus) : -1;
    const bool for_focus = index >= 0;
    const bool at_barrier = focus && focus->arrived & BIT(steering->focus - focus->first_wave);
    if (focus && !for_focus && steering->alone) {
      state->resting_focus = 0;
      if (!at_barrier && ++state->focus_spins % FOCUS_SPINS) continue;
      return report(m, EVENT_BLOCKED, focus->dispatch->id, steering->focus);
    }
    /* Nobody else can open a barrier that a held wave of the same workgroup has yet to reach. */
    if (at_barrier && !for_focus && focus->held & focus->live & ~focus->arrived)
      return report(m, EVENT_BLOCKED, focus->dispatch->id, steering->focus);
    if (!for_focus) {
      group = state->first_turn;
      if ((index = next_in_turn(group, ~group->rested)) < 0) {
        end_turn(state);
        continue;
      }
    }

    const bool has_leftovers = m->keeps_leftovers = will_end_unseen(m, group);
    const Status status = run_turn(m, m->workers, group, index, &state->clock, steering->until);
    m->keeps_leftovers = false;
    if (has_leftovers && group->live) {
      if (status == STATUS_EVENT) withdraw_event(group);
      group->dispatch->launch.program->ignores_leftovers = false;
      return report(m, EVENT_SPOILT, 0, 0);
    }
    const u64 wave = group->first_wave + index;
    if (group->progressed) state->idle_turns = state->empty_turns = 0;
    if (status == STATUS_EVENT) {
      group->dispatch->serial_only |= m->workers->event.kind == EVENT_FAULT;
      return &m->workers->event;
    }
    if (status == STATUS_INTERRUPTED && settle) return report(m, EVENT_BUDGET, 0, wave);
    /* A focus that spins is tried again after each other wave. */
    if (status != STATUS_INTERRUPTED) state->resting_focus = for_focus && status == STATUS_SPUN ? steering->focus : 0;
    if (!group->live) {
      if (group == focus) focus = NULL;
      retire(m, group);
      if (steering->focus && !focus) return report(m, EVENT_STEPPED, 0, steering->focus);
    }
    if (status == STATUS_ENDED && m->replaying && wave == m->replay.followed) return report(m, EVENT_STEPPED, 0, wave);
  }
}
