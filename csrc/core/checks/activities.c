/* The launches, copies and host accesses that Python has started since all work was last waited for. */
#include "checks.h"

Activity *activity_of(const Checker *c, const Dispatch *dispatch) {
  for (size_t n = 0; n < c->dispatch_count; n++)
    if (c->dispatches[n]->operation.dispatch == dispatch->id) return c->dispatches[n];
  return NULL;
}

uint32_t ls_checks_begin(Checker *c, const Operation *operation) {
  size_t follows_bytes = operation->timelines * sizeof(u32);
  if (!reserve(c, &c->activities, &c->activity_capacity, c->activity_count + 1, sizeof(Activity *)) ||
      !reserve(c, &c->dispatches, &c->dispatch_capacity, c->dispatch_count + 1, sizeof(Activity *)))
    return 0;
  Activity *activity = calloc(1, sizeof(Activity) + follows_bytes);
  if (!activity) return c->log.exhausted = true, 0;
  activity->operation = *operation;
  activity->operation.follows = memcpy(activity + 1, operation->follows, follows_bytes);
  activity->number = c->first_activity + (u32)c->activity_count;
  activity->first_record = c->ledger.next;
  const Activity *rival = operation->first_rival ? activity_numbered(c, operation->first_rival) : activity;
  activity->horizon = rival->first_record << STAMP_RECORD_SHIFT;
  c->activities[c->activity_count++] = activity;
  if (operation->dispatch) c->dispatches[c->dispatch_count++] = activity;
  return activity->number;
}

void ls_checks_end(Checker *c, uint32_t number) {
  const Activity *activity = activity_numbered(c, number);
  for (size_t n = 0; n < c->dispatch_count; n++)
    if (c->dispatches[n] == activity) c->dispatches[n] = c->dispatches[--c->dispatch_count];
  /* Only a cancelled dispatch leaves workgroups behind. */
  for (size_t bucket = 0; activity->group_count && bucket < BUCKETS; bucket++)
    for (GroupShadow *group = c->groups[bucket], *next; group; group = next) {
      next = group->next;
      if (group->activity == activity) drop_group(c, group);
    }
}

void ls_checks_settle(Checker *c) {
  while (c->dispatch_count) ls_checks_end(c, c->dispatches[0]->number);
  for (size_t n = 0; n < c->activity_count; n++) free(c->activities[n]->releases), free(c->activities[n]);
  c->first_activity += (u32)c->activity_count;
  c->activity_count = 0;
  c->ledger.first = c->ledger.next;
}
