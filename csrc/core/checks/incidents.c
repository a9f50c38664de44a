/* The log of what the checks have seen, with repeats folded. */
#include "checks.h"

Incident incident_at(const Checker *c, Cause cause, const Wave *w, const Instruction *ip, u64 lanes) {
  const GroupShadow *group = c->wave->group;
  Party here = {group->activity->number, group->index, ip->pc, (u8)w->index, (u8)lowest_lane(lanes), 0};
  u64 clock = w->worker->clock_origin + executed_before(w, ip);
  return (Incident){
      .cause = cause, .here = here, .there = here, .clock = clock, .wave = wave_id(w), .lanes = lanes};
}

/* Launches of one kernel share their tables, and so their incidents. */
static u64 key_of(const Checker *c, const Party *party) {
  const Tables *tables = activity_numbered(c, party->activity)->operation.tables;
  return mix(mix(0, tables ? (uintptr_t)tables : party->activity), party->pc);
}

void log_incident(Checker *c, const Incident *incident) {
  const Party *here = &incident->here, *there = &incident->there;
  /* The further apart the two are, the more it takes to order them. */
  u32 distance = here->group != there->group ? 2 : here->wave != there->wave;
  u64 key = mix(mix(key_of(c, here), incident->cause * 3 + distance), key_of(c, there));
  u32 *bucket = &c->incident_buckets[key % BUCKETS];
  for (u32 number = *bucket; number; number = c->log.incidents[number - 1].next) {
    Incident *known = &c->log.incidents[number - 1];
    if (known->key != key) continue;
    if (known->clock == incident->clock) known->lanes |= incident->lanes;
    known->count += known->last_clock != incident->clock;
    known->last_clock = incident->clock;
    return;
  }
  if (!reserve(c, &c->log.incidents, &c->incident_capacity, c->log.count + 1, sizeof(Incident))) return;
  Incident *entry = &c->log.incidents[c->log.count++];
  *entry = *incident;
  entry->key = key;
  entry->count = 1;
  entry->last_clock = incident->clock;
  entry->next = *bucket;
  *bucket = c->log.count;
  c->stop |= incident->wave && !incident->doubtful;
}
