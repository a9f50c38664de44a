/* Runs the workgroups of one dispatch on several threads, where their order cannot matter. Turns are handed out
   and closed in the order of the run queue, so a stretch leaves the device as one thread would have. */
#include <pthread.h>

#include "core.h"
#include "history/api.h"

#define BATCH_WORK BIT(16) /* instructions between two visits to the run queue */
#define LARGEST_BATCH 512  /* enough that threads seldom meet in the pages that the history saves */

typedef struct {
  Machine *machine;
  pthread_mutex_t lock;
  pthread_cond_t closed;
  Group *last_out; /* the queue up to here has been handed out */
  Group *repeated; /* the first to be queued again. It ends the stretch, or its two turns could seem to race */
  u32 workers;
  bool faulted;
} Stretch;

static bool is_over(const Stretch *stretch) {
  const Machine *m = stretch->machine;
  return __atomic_load_n(&m->pause, __ATOMIC_RELAXED) || stretch->faulted || m->state->clock >= m->steering.until;
}

/* Waits for up to `most` workgroups. None means that this thread's work is done. */
static u32 hand_out(Stretch *stretch, Group **batch, u32 most) {
  const State *state = stretch->machine->state;
  const u32 share = state->resident_groups / (2 * stretch->machine->jobs) + 1;
  while (!is_over(stretch)) {
    Group *next = stretch->last_out ? stretch->last_out->next_turn : state->first_turn;
    u32 count = 0;
    for (; count < MIN(most, share) && next && next != stretch->repeated; next = next->next_turn)
      batch[count++] = stretch->last_out = next;
    if (count || next || !stretch->last_out) return count;
    pthread_cond_wait(&stretch->closed, &stretch->lock);
  }
  return 0;
}

static bool run_group(Machine *m, Worker *worker, Group *group) {
  for (i32 index; (index = next_in_turn(group, ~group->rested)) >= 0;) {
    if (run_turn(m, worker, group, index, &group->unclocked, NEVER) != STATUS_EVENT) continue;
    withdraw_event(group);
    return false;
  }
  return true;
}

static void clock_work(State *state, Group *group) {
  state->clock += group->unclocked;
  group->unclocked = group->is_back = 0;
}

static void close_turns(Stretch *stretch) {
  State *state = stretch->machine->state;
  for (Group *group; (group = state->first_turn) && group->is_back;) {
    if (group == stretch->last_out) stretch->last_out = NULL;
    if (group->live && !stretch->repeated) stretch->repeated = group;
    if (group->progressed) state->idle_turns = state->empty_turns = 0;
    clock_work(state, group);
    if (group->live) end_turn(state);
    else retire(stretch->machine, group);
  }
  pthread_cond_broadcast(&stretch->closed);
}

static void *work_through_queue(void *argument) {
  Stretch *stretch = argument;
  Group *batch[LARGEST_BATCH];
  Worker *worker = stretch->machine->workers + __atomic_fetch_add(&stretch->workers, 1, __ATOMIC_RELAXED);
  if (stretch->machine->saved_pages) clear_footprint(worker);
  pthread_mutex_lock(&stretch->lock);
  for (u32 wanted = 1, count; (count = hand_out(stretch, batch, wanted));) {
    pthread_mutex_unlock(&stretch->lock);
    u32 done = 0;
    u64 work = 0;
    while (done < count && run_group(stretch->machine, worker, batch[done])) work += batch[done++]->unclocked;
    wanted = work < BATCH_WORK ? MIN(2 * count, LARGEST_BATCH) : (count + 1) / 2;
    pthread_mutex_lock(&stretch->lock);
    stretch->faulted |= done < count;
    while (done) batch[--done]->is_back = true;
    close_turns(stretch);
  }
  pthread_mutex_unlock(&stretch->lock);
  if (stretch->machine->saved_pages) complete_footprint(worker);
  return NULL;
}

/* Closes the turns that were taken ahead of a fault. */
static void close_out_of_order(Machine *m) {
  for (Group *next, *group = m->state->first_resident; group; group = next) {
    next = group->next;
    clock_work(m->state, group);
    if (!group->live) retire(m, group);
  }
}

bool may_run_in_parallel(const Machine *m) {
  const State *state = m->state;
  if (!state->dispatches->launch.program->independent || state->resident_groups < 2 ||
      state->clock < m->serial_until || !may_take_shortcuts(m))
    return false;
  for (const Group *group = state->first_resident; group; group = group->next)
    if (group->held) return false;
  return true;
}

void run_on_threads(u32 most, void *(*work)(void *), void *argument) {
  pthread_t threads[MAX_WORKERS];
  u32 others = 0;
  while (others + 1 < most && !pthread_create(threads + others, NULL, work, argument)) others++;
  work(argument);
  while (others) pthread_join(threads[--others], NULL);
}

bool run_in_parallel(Machine *m) {
  Dispatch *dispatch = m->state->dispatches;
  Program *program = dispatch->launch.program;
  const u32 wanted = MIN(m->jobs, m->state->resident_groups);
  if (m->saved_pages && !start_footprints(m, wanted, program)) return dispatch->serial_only = true;
  Stretch stretch = {m, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, NULL, 0, false};
  m->threaded = true;
  m->keeps_leftovers = may_keep_leftovers(m, dispatch);
  run_on_threads(wanted, work_through_queue, &stretch);
  /* A workgroup that outlasts its turn can be looked at after all. */
  const bool shows_leftovers = m->keeps_leftovers && stretch.repeated;
  program->ignores_leftovers &= !shows_leftovers;
  m->threaded = m->keeps_leftovers = false;
  if ((dispatch->serial_only = stretch.faulted)) close_out_of_order(m);
  m->serial_until = m->state->clock + 1;
  return !m->saved_pages ||
         (footprints_are_apart(m, stretch.workers, dispatch) && !stretch.faulted && !shows_leftovers);
}
