/* Accesses that stay within their object and are still not allowed. */
#include "checks.h"

static void report(Checker *c, Cause cause, const Wave *w, const Access *access, u64 lanes) {
  Incident incident = incident_at(c, cause, w, access->instruction, lanes);
  incident.here.traits = access->write ? ACCESS_WRITE : 0;
  incident.in_memory = true;
  incident.spot = spot_of(access, lowest_lane(lanes));
  log_incident(c, &incident);
}

/* `shadow` is NULL for private memory and arguments. */
void check_pointer(Checker *c, const Wave *w, const Access *access, const Shadow *shadow) {
  if (access->window->space == SPACE_PRIVATE) {
    u64 returned = c->wave->unset[c->tables.frames[access->window->object]] & access->lanes;
    if (UNLIKELY(returned)) report(c, CAUSE_RETURNED, w, access, returned);
  } else if (UNLIKELY(shadow && shadow->read_only && access->write)) {
    report(c, CAUSE_READ_ONLY, w, access, access->lanes);
  }
}

void ls_checks_protect(Checker *c, const GlobalObject *object) {
  Shadow *shadow = shadow_of(c, object->id, object->size);
  if (shadow) shadow->read_only = true;
}
