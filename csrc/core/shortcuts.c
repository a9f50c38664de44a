/* Threads, and waves that start with the last one's registers, are quick ways to the same result. This says when
   they are worth trying. Where one turns out to show, the history takes the run back. */
#include "core.h"
#include "history/api.h"

#define WARM_UP BIT(15)     /* instructions */
#define SHORT_GROUP BIT(12) /* instructions: far less than a turn, and so few that clearing registers counts */
#define LEEWAY (16 * SHORT_GROUP)

static bool is_unobserved(const Machine *m, const Program *program) {
  const Steering *steering = &m->steering;
  return !(m->observer || m->replaying || m->watch_count || m->catch_placement || m->shuffled || steering->focus ||
           steering->gather || !steering->admit || program->trap_count);
}

/* Taking a run back forgets which stop or fault has been reported, so no wave may stand at one. */
bool may_take_shortcuts(const Machine *m) {
  const Dispatch *dispatch = m->state->dispatches;
  return m->state->clock >= dispatch->launched_at + WARM_UP && !dispatch->next && !dispatch->serial_only &&
         dispatch->cluster_size <= 1 && is_unobserved(m, dispatch->launch.program) &&
         !(m->saved_pages && (m->steering.serial || ls_journal_broken(m)));
}

bool may_keep_leftovers(const Machine *m, const Dispatch *dispatch) {
  return dispatch->launch.program->ignores_leftovers &&
         m->state->clock - dispatch->launched_at < SHORT_GROUP * dispatch->finished;
}

bool will_end_unseen(const Machine *m, const Group *group) {
  return m->saved_pages && !group->started && !group->held && m->state->clock + LEEWAY < m->steering.until &&
         may_keep_leftovers(m, group->dispatch) && may_take_shortcuts(m);
}

void withdraw_event(Group *group) {
  if (group->waves[group->cursor]) group->waves[group->cursor]->faulted_at = NEVER;
}
