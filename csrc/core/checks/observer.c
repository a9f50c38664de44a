/* The checks as the core's observer: each hook finds its wave's shadow and calls the checks in turn. */
#include "checks.h"

static __attribute__((noinline)) bool switch_wave(Checker *c, const Wave *w) {
  c->running = NULL;
  GroupShadow *group = group_shadow(c, w->group, true);
  if (!group) return false;
  WaveShadow *wave = &group->waves[w->index];
  c->tables = *group->activity->operation.tables;
  if (c->options.checks && !wave->unset) {
    size_t count = c->tables.register_count;
    if (!(wave->unset = malloc(count * (sizeof(u64) + sizeof(Origin)))))
      return c->log.exhausted = true, false;
    memset(wave->unset, 0, count * sizeof(u64));
    wave->origins = (Origin *)(wave->unset + count);
  }
  c->running = w;
  c->wave = wave;
  c->turn++;
  return true;
}

/* The checker, turned to this wave; NULL if the wave is not to be followed. */
INLINE Checker *follow(const Wave *w) {
  Checker *c = machine_of(w)->observer_data;
  if (LIKELY(c->running == w)) return c;
  return !w->probing && switch_wave(c, w) ? c : NULL;
}

static void on_run(Wave *w, u32 pc, u64 count, u64 lanes) {
  Checker *c = follow(w);
  if (c) count_run(c, pc, count, lanes);
}

INLINE bool needs_tracking(const Site *site, const u64 *unset) {
  const u32 *operands = site->operands;
  return unset[operands[0]] | unset[operands[1]] | unset[operands[2]] | unset[operands[3]] ||
         site->rule >= RULE_UNDEFINE;
}

/* Looks ahead through plain computation, for as long as all that it touches is set. */
static u32 on_instruction(Wave *w, const Instruction *ip, u32 most) {
  Checker *c = follow(w);
  if (!c) return 1;
  const Site *site = &c->tables.sites[ip->pc];
  u64 *unset = c->wave->unset;
  if (UNLIKELY(needs_tracking(site, unset))) track_unset(c, w, ip, site);
  else if (UNLIKELY(unset[site->result])) unset[site->result] &= site->traits & SITE_MASKED ? ~w->exec : 0;
  if (UNLIKELY(c->stop)) return c->stop = false, 0;
  u32 count = 1;
  while (count < most && site++->traits & SITE_COMPUTES && !needs_tracking(site, unset) &&
         !unset[site->result])
    count++;
  return count;
}

static void on_access(Wave *w, const Access *access) {
  Checker *c = follow(w);
  if (!c || !access->lanes || !access->size) return;
  if (c->options.profile) count_access(c, w, access);
  if (!c->options.checks || (is_block(access) && !carry_bytes(c, w, access))) return;
  const Window *window = access->window;
  Shadow *shadow = NULL;
  u64 origin = window->offset;
  if (window->space == SPACE_GLOBAL) {
    shadow = shadow_of(c, window->object, window->size), origin = 0;
  } else if (window->space == SPACE_SHARED) {
    GroupShadow *owner = window->peer ? group_shadow(c, window->peer, window->peer->started) : c->wave->group;
    shadow = owner ? &owner->shared : NULL;
  }
  check_pointer(c, w, access, shadow);
  if (shadow) check_races(c, w, access, shadow, origin);
  track_values(c, w, access, shadow, origin);
}

static void on_meeting(Wave *w, const Meeting *meeting) {
  Checker *c = follow(w);
  if (!c) return;
  check_meeting(c, w, meeting);
  track_meeting(c, w, meeting);
  note_meeting(c, meeting->lanes, meeting->lanes == w->live);
}

static void on_fence(Wave *w, const Instruction *ip) {
  Checker *c = follow(w);
  if (c && ip->flags & ISA_RELEASE) note_fence(c, ip->scope);
}

static void on_arrival(Wave *w, const Instruction *ip) {
  Checker *c = follow(w);
  if (c) check_arrival(c, w, ip);
}

static void on_release(Machine *machine, Group *group, u32 scope) {
  GroupShadow *shadow = group_shadow(machine->observer_data, group, true);
  if (!shadow) return;
  check_release(machine->observer_data, group, shadow, scope);
  note_barrier(machine->observer_data, shadow, scope);
}

static void on_group_start(Machine *machine, Group *group) {
  group_shadow(machine->observer_data, group, false);
}

static void on_group_end(Machine *machine, Group *group) {
  GroupShadow *shadow = group_shadow(machine->observer_data, group, true);
  if (shadow) drop_group(machine->observer_data, shadow);
}

static void on_wave_end(Wave *w) {
  Checker *c = follow(w);
  if (c) drop_wave(c->wave), c->running = NULL;
}

#define LIFE \
  .access = on_access, .group_start = on_group_start, .group_end = on_group_end, .wave_end = on_wave_end
#define CHECKS \
  .instruction = on_instruction, .meeting = on_meeting, .fence = on_fence, .arrival = on_arrival, \
  .release = on_release

static const Observer CHECKING = {LIFE, CHECKS};
static const Observer PROFILING = {LIFE, .ran = on_run};
static const Observer BOTH = {LIFE, CHECKS, .ran = on_run};

void ls_checks_count(Checker *c, bool profile) {
  c->options.profile = profile;
  c->machine->observer = !c->options.checks ? &PROFILING : profile ? &BOTH : &CHECKING;
}

Checker *ls_checks_attach(Machine *machine, const CheckOptions *options) {
  Checker *c = calloc(1, sizeof(Checker));
  if (!c) return NULL;
  c->machine = machine;
  c->options = *options;
  c->turn = c->first_activity = c->ledger.first = c->ledger.next = 1;
  ls_checks_count(c, options->profile);
  machine->observer_data = c;
  machine->epoch++;
  machine->borrowers++;
  return c;
}

const Log *ls_checks_log(Checker *c) {
  c->stop = false;
  return &c->log;
}

void ls_checks_detach(Checker *c) {
  c->machine->observer = c->machine->observer_data = NULL;
  c->machine->epoch++;
  ls_checks_settle(c);
  for (u32 object = 0; object < c->shadow_count; object++) ls_checks_free(c, object);
  ls_destroy(c->machine);
  void *blocks[] = {c->shadows, c->activities, c->dispatches, c->carried, c->ledger.records, c->log.incidents,
                    c};
  for (size_t n = 0; n < sizeof blocks / sizeof *blocks; n++) free(blocks[n]);
}
