/* Runs the workgroups of one dispatch on several threads, where their order cannot matter. */
#include <pthread.h>

#include "core.h"

#define WARM_UP BIT(15)    /* instructions before a dispatch is worth starting threads for */
#define BATCH_WORK BIT(14) /* instructions between two visits to the run queue */
#define LARGEST_BATCH 128

typedef struct {
  Worker *worker;
  pthread_mutex_t *queue_lock;
  pthread_t thread;
} Crew;

static bool should_stop(const Machine *m) {
  const State *state = m->state;
  return __atomic_load_n(&m->pause, __ATOMIC_RELAXED) || state->dispatches->serial_only ||
         state->clock >= m->steering.until;
}

/* A fault has no effect, so the wave can meet it again once all is back in order on one thread. */
static bool run_group(Machine *m, Worker *worker, Group *group, u64 *work) {
  for (i32 index; (index = next_in_turn(group, ~group->rested)) >= 0;) {
    if (run_turn(m, worker, group, index, work, NEVER) != STATUS_EVENT) continue;
    if (group->waves[group->cursor]) group->waves[group->cursor]->faulted_at = NEVER;
    return false;
  }
  group->work = group->rested = 0;
  return true;
}

static void *work_through_queue(void *argument) {
  const Crew *crew = argument;
  Machine *m = crew->worker->machine;
  State *state = m->state;
  Group *batch[LARGEST_BATCH];
  pthread_mutex_lock(crew->queue_lock);
  for (u32 wanted = 1; state->first_turn && !should_stop(m);) {
    u32 count = 0;
    wanted = MIN(wanted, state->resident_groups / (2 * m->jobs) + 1);
    for (; count < wanted && state->first_turn; state->first_turn = state->first_turn->next_turn)
      batch[count++] = state->first_turn;
    pthread_mutex_unlock(crew->queue_lock);
    u64 work = 0;
    bool sound = true;
    for (u32 n = 0; n < count && sound; n++) sound = run_group(m, crew->worker, batch[n], &work);
    wanted = work < BATCH_WORK ? MIN(2 * wanted, LARGEST_BATCH) : (wanted + 1) / 2;
    pthread_mutex_lock(crew->queue_lock);
    state->clock += work;
    state->dispatches->serial_only |= !sound;
    for (u32 n = 0; n < count; n++) {
      enqueue(state, batch[n], !batch[n]->live);
      if (!batch[n]->live) retire(m, batch[n]);
    }
  }
  pthread_mutex_unlock(crew->queue_lock);
  return NULL;
}

static bool is_unobserved(const Machine *m, const Program *program) {
  return !(m->observer || m->saved_pages || m->watch_count || m->catch_placement || m->shuffled || m->steering.focus ||
           m->steering.gather || !m->steering.admit || program->trap_count);
}

bool run_in_parallel(Machine *m) {
  State *state = m->state;
  const Dispatch *dispatch = state->dispatches;
  const Program *program = dispatch->launch.program;
  if (dispatch->next || dispatch->serial_only || dispatch->cluster_size > 1 || !program->independent ||
      state->resident_groups < 2 || state->clock < dispatch->launched_at + WARM_UP || !is_unobserved(m, program))
    return false;
  for (const Group *group = state->first_resident; group; group = group->next)
    if (group->held) return false;

  pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
  Crew crews[MAX_WORKERS] = {{m->workers, &queue_lock, 0}};
  const u32 wanted = MIN(m->jobs, state->resident_groups);
  u32 count = 1;
  for (m->threaded = true; count < wanted; count++) {
    crews[count] = (Crew){m->workers + count, &queue_lock, 0};
    if (pthread_create(&crews[count].thread, NULL, work_through_queue, crews + count)) break;
  }
  work_through_queue(crews);
  while (--count) pthread_join(crews[count].thread, NULL);
  m->threaded = false;
  if (dispatch->serial_only) {
    state->first_turn = NULL;
    for (Group *group = state->first_resident; group; group = group->next) enqueue(state, group, false);
  }
  return true;
}
