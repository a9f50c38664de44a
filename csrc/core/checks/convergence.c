/* Barriers that only part of a workgroup reaches, and masks that name lanes which are not there. */
#include "checks.h"

void check_arrival(Checker *c, const Wave *w, const Instruction *ip) {
  GroupShadow *group = c->wave->group;
  c->wave->arrived |= w->exec;
  if (!group->has_arrivals) {
    group->has_arrivals = true;
    group->first_arrival = incident_at(c, CAUSE_BARRIER_MISSED, w, ip, w->exec);
  } else if (group->first_arrival.here.pc != ip->pc) {
    Incident incident = incident_at(c, CAUSE_BARRIER_ELSEWHERE, w, ip, w->exec);
    incident.there = group->first_arrival.here;
    log_incident(c, &incident);
  }
}

void check_release(Checker *c, const Group *group, GroupShadow *shadow, u32 scope) {
  Incident *incident = &shadow->first_arrival;
  u64 absent = 0;
  for (u32 index = group->wave_count; index--;) {
    u64 missing = ls_used_lanes(group, index) & ~shadow->waves[index].arrived;
    if (missing) incident->there.wave = (u8)index, incident->there.lane = (u8)lowest_lane(missing);
    absent += (u64)__builtin_popcountll(missing);
    shadow->waves[index].arrived = 0;
  }
  if (scope == SCOPE_DEVICE && !absent && (absent = group->dispatch->finished))
    incident->cause = CAUSE_GROUPS_ENDED;
  if (scope == SCOPE_CLUSTER && !absent && group->cluster &&
      (absent = group->cluster->size - group->cluster->live))
    incident->cause = CAUSE_GROUPS_ENDED;
  incident->absent = absent;
  /* Some may have arrived before the checks began. */
  if (absent && shadow->has_arrivals && !shadow->adopted) log_incident(c, incident);
  shadow->has_arrivals = shadow->adopted = false;
}

/* Lanes that are on their way out when a mask names them are as good as gone. */
void note_named_lanes(Checker *c, const Wave *w, const Instruction *ip) {
  if (!w->path_count) return;
  u64 named = 0;
  EACH_BIT(lane, w->exec) named |= operand(w, ip, 0, lane);
  for (u32 n = 0; n < w->path_count; n++)
    if (!(c->tables.sites[w->paths[n].pc].traits & SITE_EXITS)) c->wave->busy |= w->paths[n].lanes & named;
}

void check_meeting(Checker *c, const Wave *w, const Meeting *meeting) {
  u64 away = w->used & ~meeting->lanes, busy = c->wave->busy &= ~meeting->lanes;
  EACH_BIT(lane, meeting->lanes) {
    u64 members = meeting->members[lane];
    if (!members || (members >> lane & 1 && !(members & away))) continue;
    const Instruction *ip = meeting->instructions[lane];
    /* A shuffle's result is followed further, and a plain meeting does not mind lanes that have ended. */
    u32 traits = c->tables.sites[ip->pc].traits;
    u64 stuck = c->options.lock_step ? 0 : busy & w->live;
    u64 absent = members & away & (traits & SITE_VOTE ? NEVER : traits & SITE_SHUFFLE ? busy : stuck);
    if (members >> lane & 1 && !absent) continue;
    Cause cause = members >> lane & 1 ? CAUSE_LANES_ABSENT : CAUSE_CALLER_UNNAMED;
    Incident incident = incident_at(c, cause, w, ip, BIT(lane));
    incident.absent = absent;
    incident.members = members;
    log_incident(c, &incident);
  }
}
