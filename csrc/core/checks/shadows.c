/* The lives of shadows: of allocations, workgroups and waves, and of the records that their stamps name. */
#define _GNU_SOURCE
#include <sys/mman.h>

#include "checks.h"

#define HUGE_PAGE ((size_t)2 << 20)
#define GROUP_RECORDS 65536
/* Shadows take at most three times what they cover: a write and a read for each word make two, second reads
   a half, and the ledger and the bits for set bytes a quarter each. */
#define FEWEST_REREAD_BYTES ((u64)32 << 20)
#define BYTES_PER_RECORD (4 * sizeof(Record))

/* Makes room for `count` items in `*array`; new ones are zero. */
bool reserve(Checker *c, void *array, size_t *capacity, size_t count, size_t item_size) {
  if (LIKELY(count <= *capacity)) return true;
  size_t wanted = MAX(count, 2 * *capacity);
  u8 *items;
  memcpy(&items, array, sizeof items);
  if (!(items = realloc(items, wanted * item_size))) return c->log.exhausted = true, false;
  memset(items + *capacity * item_size, 0, (wanted - *capacity) * item_size);
  memcpy(array, &items, sizeof items);
  *capacity = wanted;
  return true;
}

Shadow *shadow_of(Checker *c, u32 object, u64 size) {
  if (LIKELY(object < c->shadow_count && c->shadows[object])) return c->shadows[object];
  if (!reserve(c, &c->shadows, &c->shadow_count, (size_t)object + 1, sizeof(Shadow *))) return NULL;
  Shadow *shadow = calloc(1, sizeof(Shadow));
  if (!shadow) return c->log.exhausted = true, NULL;
  shadow->size = size;
  shadow->is_global = true;
  shadow->all_set = object < c->options.first_new_object;
  c->shadowed_bytes += size;
  return c->shadows[object] = shadow;
}

static size_t plane_bytes(const Shadow *shadow) { return (shadow->size + 3) / 4 * sizeof(Stamp); }

Stamp *plane_of(Checker *c, Shadow *shadow, Plane plane) {
  if (LIKELY(shadow->planes[plane])) return shadow->planes[plane];
  size_t bytes = plane_bytes(shadow);
  if (plane == PLANE_REREAD && shadow->is_global) {
    if (c->reread_bytes + bytes > MAX(c->shadowed_bytes / 2, FEWEST_REREAD_BYTES)) return NULL;
    c->reread_bytes += bytes;
  }
  void *stamps;
  if (bytes < HUGE_PAGE) {
    stamps = calloc(bytes, 1);
  } else {
    stamps = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stamps == MAP_FAILED) stamps = NULL;
    else madvise(stamps, bytes, MADV_HUGEPAGE);
  }
  if (!stamps) c->log.exhausted = true;
  return shadow->planes[plane] = stamps;
}

static void drop_planes(Checker *c, Shadow *shadow) {
  if (shadow->planes[PLANE_REREAD] && shadow->is_global) c->reread_bytes -= plane_bytes(shadow);
  for (Plane plane = 0; plane < PLANES; plane++) {
    if (plane_bytes(shadow) < HUGE_PAGE) free(shadow->planes[plane]);
    else if (shadow->planes[plane]) munmap(shadow->planes[plane], plane_bytes(shadow));
    shadow->planes[plane] = NULL;
    shadow->newest[plane] = 0;
  }
  shadow->newest_plain_write = 0;
}

static void drop_shadow(Checker *c, Shadow *shadow) {
  drop_planes(c, shadow);
  free(shadow->set);
}

void ls_checks_free(Checker *c, uint32_t object) {
  Shadow *shadow = object < c->shadow_count ? c->shadows[object] : NULL;
  if (!shadow) return;
  c->shadowed_bytes -= shadow->size;
  drop_shadow(c, shadow);
  free(shadow);
  c->shadows[object] = NULL;
}

/* Record numbers are about to repeat, so every stamp that names the global ledger must go. */
static void drop_global_stamps(Checker *c) {
  for (size_t object = 0; object < c->shadow_count; object++)
    if (c->shadows[object]) drop_planes(c, c->shadows[object]);
  for (size_t bucket = 0; bucket < BUCKETS; bucket++)
    for (GroupShadow *group = c->groups[bucket]; group; group = group->next)
      if (group->clustered) drop_planes(c, &group->shared);
  for (size_t n = 0; n < c->activity_count; n++)
    c->activities[n]->horizon = c->activities[n]->first_record = 0;
}

static bool grow_ledger(Ledger *ledger, u64 limit) {
  u32 capacity = (u32)MIN(MAX(2 * ledger->capacity, 16), MIN(limit, RECORD_NUMBERS));
  Record *records = capacity > ledger->capacity ? realloc(ledger->records, capacity * sizeof(Record)) : NULL;
  if (records) ledger->records = records, ledger->capacity = capacity;
  return records;
}

/* `owner` is the workgroup whose ledger takes it, or NULL for the global one. */
Stamp add_record(Checker *c, GroupShadow *owner, const Record *record) {
  Ledger *ledger = owner ? &owner->ledger : &c->ledger;
  if (UNLIKELY(ledger->next == RECORD_NUMBERS - 1)) {
    owner ? drop_planes(c, &owner->shared) : drop_global_stamps(c);
    ledger->first = ledger->next = 1;
    c->turn++;
  }
  if (UNLIKELY(ledger->next - ledger->first == ledger->capacity)) {
    u64 limit = owner ? GROUP_RECORDS : MAX(c->options.fewest_records, c->shadowed_bytes / BYTES_PER_RECORD);
    if (!grow_ledger(ledger, limit)) ledger->first = ledger->next, c->turn++;
    if (!ledger->capacity) return c->log.exhausted = true, 0;
  }
  ledger->records[ledger->next - ledger->first] = *record;
  return ledger->next++ << STAMP_RECORD_SHIFT;
}

static GroupShadow **link_to(Checker *c, u64 first_wave) {
  GroupShadow **link = &c->groups[mix(0, first_wave) % BUCKETS];
  while (*link && (*link)->first_wave != first_wave) link = &(*link)->next;
  return link;
}

/* NULL if the workgroup cannot be followed. With `adopt`, one that has no shadow yet is already under way. */
GroupShadow *group_shadow(Checker *c, const Group *group, bool adopt) {
  GroupShadow **link = link_to(c, group->first_wave);
  if (*link) return *link;
  const Dispatch *dispatch = group->dispatch;
  Activity *activity = activity_of(c, dispatch);
  if (!activity) return NULL;
  GroupShadow *shadow = calloc(1, sizeof(GroupShadow) + group->wave_count * sizeof(WaveShadow));
  if (!shadow) return c->log.exhausted = true, NULL;
  const u32 *grid = dispatch->launch.grid;
  shadow->first_wave = group->first_wave;
  shadow->activity = activity;
  activity->group_count++;
  shadow->index = group->block[0] + grid[0] * (group->block[1] + grid[1] * group->block[2]);
  shadow->wave_count = group->wave_count;
  shadow->adopted = shadow->shared.all_set = adopt;
  shadow->clustered = dispatch->cluster_size > 1;
  shadow->shared.size = dispatch->shared_bytes;
  shadow->ledger.first = shadow->ledger.next = 1;
  for (u32 index = 0; index < group->wave_count; index++) {
    shadow->waves[index].group = shadow;
    shadow->waves[index].adopted = adopt;
  }
  return *link = shadow;
}

void drop_wave(WaveShadow *wave) {
  free(wave->unset);
  free(wave->private_set);
  wave->unset = wave->private_set = NULL;
}

void drop_group(Checker *c, GroupShadow *group) {
  *link_to(c, group->first_wave) = group->next;
  group->activity->group_count--;
  for (u32 index = 0; index < group->wave_count; index++) drop_wave(&group->waves[index]);
  drop_shadow(c, &group->shared);
  free(group->ledger.records);
  free(group);
  c->running = NULL;
}
