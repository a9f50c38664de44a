/* Which accesses the program has ordered. Streams and barriers are followed exactly, the rest generously: two
   lanes have met once each has been at some meeting, and any flag that a wave reads is taken to carry all that
   has been published. */
#include "checks.h"

#define MOST_RELEASES (1u << 22)

static const Release NOTHING_RELEASED, ALL_RELEASED = {{NEVER, NEVER}, NEVER};

static const Release *release_of(const Checker *c, const Record *past) {
  const Activity *activity = activity_numbered(c, past->activity);
  if (is_host(activity) || past->group >= MOST_RELEASES) return &ALL_RELEASED;
  return past->group < activity->release_count ? &activity->releases[past->group] : &NOTHING_RELEASED;
}

static Acquire acquire_of(const Activity *activity, const WaveShadow *wave) {
  /* The host's polling cannot be seen, so it is assumed. */
  if (!wave) return (Acquire){is_host(activity) ? NEVER : 0, 0};
  const Acquire *own = &wave->acquire, *shared = &wave->group->acquire;
  return (Acquire){MAX(own->acquired, shared->acquired), MAX(own->heard, shared->heard)};
}

static bool in_one_cluster(const Operation *launch, u32 one, u32 other) {
  for (u32 axis = 0; axis < 3; one /= launch->grid[axis], other /= launch->grid[axis], axis++) {
    u32 extent = launch->grid[axis], cluster = launch->cluster[axis];
    if (one % extent / cluster != other % extent / cluster) return false;
  }
  return true;
}

static bool follows(const Activity *later, const Activity *earlier) {
  const Operation *operation = &earlier->operation;
  return operation->timeline < later->operation.timelines &&
         operation->tick <= later->operation.follows[operation->timeline];
}

Order order_of(const Checker *c, const Record *past, const Activity *activity, const WaveShadow *wave,
               bool has_flags) {
  Order otherwise = ORDER_NONE;
  Reach reach = REACH_DEVICE;
  if (past->activity != activity->number) {
    if (follows(activity, activity_numbered(c, past->activity))) return ORDER_FULL;
  } else if (!wave) {
    return ORDER_FULL;
  } else if (past->group == wave->group->index) {
    if (past->time < wave->group->barrier_at[SCOPE_WORKGROUP]) return ORDER_FULL;
    if (wave == &wave->group->waves[past->wave]) {
      if (c->options.lock_step || past->time < wave->met_at || past->traits & ACCESS_WHOLE_WAVE)
        return ORDER_FULL;
      otherwise = ORDER_BY_LANE;
    }
    reach = REACH_GROUP;
  } else {
    const u64 *barrier_at = wave->group->barrier_at;
    if (past->time < barrier_at[SCOPE_DEVICE]) return ORDER_FULL;
    if (past->time < barrier_at[SCOPE_CLUSTER] &&
        in_one_cluster(&activity->operation, past->group, wave->group->index))
      return ORDER_FULL;
  }

  Acquire acquire = acquire_of(activity, wave);
  if (past->time >= acquire.acquired) return otherwise;
  const Release *release = release_of(c, past);
  if (past->time < release->published[reach]) return ORDER_FULL;
  /* Only data that is written needs a fence. */
  bool is_flag =
      past->traits & ACCESS_ATOMIC || (past->traits & (ACCESS_VOLATILE | ACCESS_FENCED) && has_flags);
  bool needs_fence = past->traits & ACCESS_WRITE && !is_flag;
  return !needs_fence && past->time < MIN(release->signalled, acquire.heard) ? ORDER_FULL : otherwise;
}

bool lanes_have_met(const WaveShadow *wave, u32 one, u32 other, u64 since) {
  if (one == other) return true;
  return wave->partly_met >> one & wave->partly_met >> other & 1 &&
         since < MIN(wave->lanes_met_at[one], wave->lanes_met_at[other]);
}

Cause missing_order(const Checker *c, const Record *past, const Record *now, const WaveShadow *wave) {
  if (!wave || !(past->traits & ACCESS_WRITE)) return CAUSE_UNORDERED;
  const Release *release = release_of(c, past);
  Acquire acquire = acquire_of(activity_numbered(c, now->activity), wave);
  if (past->time >= MIN(release->signalled, acquire.heard)) return CAUSE_UNORDERED;
  return past->time < release->published[REACH_GROUP] ? CAUSE_NARROW_FENCE : CAUSE_NO_FENCE;
}

/* Accesses from now on need records of their own. */
static u64 advance(Checker *c) {
  c->turn++;
  return ++c->time;
}

void note_fence(Checker *c, u32 scope) {
  if (scope == SCOPE_WAVE) return;
  GroupShadow *group = c->wave->group;
  c->wave->fenced_at = group->fenced[REACH_GROUP] = advance(c);
  if (scope != SCOPE_WORKGROUP) group->fenced[REACH_DEVICE] = c->time;
  group->unpublished = true;
}

void note_signal(Checker *c, bool reaches_device) {
  GroupShadow *group = c->wave->group;
  Activity *activity = group->activity;
  if (group->index >= MOST_RELEASES) return;
  if (!reserve(c, &activity->releases, &activity->release_count, group->index + 1, sizeof(Release))) return;
  Release *release = &activity->releases[group->index];
  release->signalled = ++c->time;
  release->published[REACH_GROUP] = group->fenced[REACH_GROUP];
  if (!reaches_device) return;
  release->published[REACH_DEVICE] = group->fenced[REACH_DEVICE];
  group->unpublished = false;
}

void note_meeting(Checker *c, u64 lanes, bool whole_wave) {
  if (c->options.lock_step) return;
  WaveShadow *wave = c->wave;
  u64 now = advance(c);
  if (whole_wave) {
    wave->met_at = now;
    return;
  }
  wave->partly_met |= lanes;
  EACH_BIT(lane, lanes) wave->lanes_met_at[lane] = now;
}

void note_barrier(Checker *c, GroupShadow *group, u32 scope) {
  /* The workgroups of a wider barrier are all let through before any of them runs. */
  u64 now = advance(c);
  for (u32 reach = 0; reach <= scope; reach++) group->barrier_at[reach] = now;
  for (u32 index = 0; index < group->wave_count; index++)
    group->acquire = acquire_of(group->activity, &group->waves[index]);
  group->ledger.first = group->ledger.next;
}
