/* Races: each access is compared with the stamps that earlier ones left on its words, and leaves its own. */
#include "checks.h"

#define MARKED (ACCESS_VOLATILE | ACCESS_ATOMIC)

/* One instruction's, or one copy's, dealings with one object. */
typedef struct {
  Checker *c;
  Activity *activity;
  WaveShadow *wave; /* these three are NULL for a copy or the host */
  const Wave *w;
  const Instruction *ip;
  Shadow *shadow;
  GroupShadow *ledger_owner;
  Spot spot; /* of the shadow's first byte */
  bool has_flags;

  Record record;
  Stamp stamp, horizon;
  Stamp *planes[PLANES];
  bool live[PLANES]; /* whether any stamp there can conflict */
  Stamp judged;      /* the record that `order` is about */
  Order order;
} Visit;

static const Record *record_at(const Visit *v, Stamp stamp) {
  const Ledger *ledger = v->ledger_owner ? &v->ledger_owner->ledger : &v->c->ledger;
  return &ledger->records[(stamp >> STAMP_RECORD_SHIFT) - ledger->first];
}

INLINE Order order_at(Visit *v, Stamp stamp) {
  if (stamp >> STAMP_RECORD_SHIFT != v->judged) {
    v->judged = stamp >> STAMP_RECORD_SHIFT;
    v->order = order_of(v->c, record_at(v, stamp), v->activity, v->wave, v->has_flags);
  }
  return v->order;
}

INLINE bool is_ordered(Visit *v, Stamp stamp, u32 lane) {
  Order order = order_at(v, stamp);
  if (order != ORDER_BY_LANE) return order == ORDER_FULL;
  return (stamp & STAMP_LANE) == lane ||
         lanes_have_met(v->wave, stamp & STAMP_LANE, lane, record_at(v, stamp)->time);
}

static Site *site_of(const Visit *v, const Record *record) {
  const Tables *tables = activity_numbered(v->c, record->activity)->operation.tables;
  return tables ? &tables->sites[record->pc] : NULL;
}

/* The read of `word` that this wave has made since its last barrier, if it is still on record. */
static const Record *own_read(const Visit *v, u64 word) {
  for (Plane plane = PLANES; plane-- > PLANE_READ;) {
    if (!v->live[plane] || v->planes[plane][word] < v->horizon) continue;
    const Record *read = record_at(v, v->planes[plane][word]);
    if (read->activity == v->record.activity && read->group == v->record.group &&
        read->wave == v->record.wave && !(read->traits & ACCESS_WRITE) &&
        read->time >= v->wave->group->barrier_at[SCOPE_WORKGROUP])
      return read;
  }
  return NULL;
}

/* Volatile accesses are trusted where they may be flags, or where only their timing is in doubt. */
static bool volatile_pair_races(const Visit *v, const Record *past, u64 word, Cause cause) {
  if (v->has_flags) return false;
  if (past->traits & v->record.traits & ACCESS_WRITE) return own_read(v, word); /* a lost update */
  return v->spot.space == SPACE_SHARED || cause != CAUSE_UNORDERED;
}

/* Whether two unordered accesses to one byte, one of them a write, are a bug. */
static bool pair_races(const Visit *v, const Record *past, u64 word, Cause cause) {
  const Record *now = &v->record;
  u8 either = past->traits | now->traits;
  if (past->traits & now->traits & ACCESS_ATOMIC)
    return either & ACCESS_NARROW && (past->activity != now->activity || past->group != now->group);
  if (past->traits & MARKED && now->traits & MARKED)
    return !(either & ACCESS_ATOMIC) && volatile_pair_races(v, past, word, cause);
  if (!(either & MARKED)) return true;

  const Record *marked = now->traits & MARKED ? now : past, *plain = marked == now ? past : now;
  if (is_host(activity_numbered(v->c, plain->activity)) && marked->traits & ACCESS_SIGNAL) return false;
  bool sets_a_flag = marked->traits & ACCESS_POLL || (plain->traits & ACCESS_FENCED && v->has_flags);
  return !(plain->traits & ACCESS_WRITE && sets_a_flag);
}

static void report(const Visit *v, const Record *past, u32 past_lane, u64 offset, u32 lane, Cause cause) {
  Incident incident = {.cause = cause, .here.activity = v->record.activity};
  if (v->w) incident = incident_at(v->c, cause, v->w, v->ip, BIT(lane));
  incident.here.traits = v->record.traits;
  incident.there = (Party){past->activity, past->group, past->pc, past->wave, (u8)past_lane, past->traits};
  incident.in_memory = true;
  incident.spot = v->spot;
  incident.spot.offset += offset;

  const Record *read = past->traits & ACCESS_WRITE ? &v->record : past,
               *write = read == past ? &v->record : past;
  if (!(read->traits & (ACCESS_WRITE | MARKED | ACCESS_POLL)) && write->traits & ACCESS_ATOMIC) {
    const Site *site = site_of(v, read);
    if (site && site->traits & SITE_PEEKS) return;
    incident.doubtful = site && site->traits & SITE_MAY_PEEK;
  }
  log_incident(v->c, &incident);
}

static __attribute__((noinline)) void collide(Visit *v, Stamp stamp, u64 offset, u32 lane) {
  const Record *past = record_at(v, stamp);
  if (!(byte_mask(stamp >> STAMP_BYTE_SHIFT, past->size) & byte_mask(offset, v->record.size))) return;
  Cause cause = missing_order(v->c, past, &v->record, v->wave);
  if (pair_races(v, past, offset / 4, cause)) report(v, past, stamp & STAMP_LANE, offset, lane, cause);
}

INLINE Stamp stamp_for(const Visit *v, u64 offset, u32 lane) {
  return v->stamp | (Stamp)(offset % 4) << STAMP_BYTE_SHIFT | lane;
}

static Stamp *rereads(Visit *v) {
  if (!v->planes[PLANE_REREAD]) v->planes[PLANE_REREAD] = plane_of(v->c, v->shadow, PLANE_REREAD);
  if (v->planes[PLANE_REREAD])
    v->shadow->newest[PLANE_REREAD] = MAX(v->shadow->newest[PLANE_REREAD], v->stamp);
  return v->planes[PLANE_REREAD];
}

INLINE void read_word(Visit *v, u64 offset, u32 lane) {
  u64 word = offset / 4;
  if (v->live[PLANE_WRITE]) {
    Stamp written = v->planes[PLANE_WRITE][word];
    if (written >= v->horizon && (!(written & STAMP_SILENT) || is_host(v->activity)) &&
        !is_ordered(v, written, lane))
      collide(v, written, offset, lane);
  }
  if (!v->planes[PLANE_READ]) return;
  Stamp mine = stamp_for(v, offset, lane), *first = &v->planes[PLANE_READ][word], *latest;
  if (*first < v->horizon) *first = mine;
  else if (*first != mine && (latest = rereads(v))) latest[word] = mine;
}

/* Only the host's first touch of a page is seen. It stands for the rest, where the values may well differ. */
static void check_against_host(Visit *v, u64 offset, u32 lane) {
  for (Plane plane = 0; plane < PLANES; plane++) {
    Stamp past = v->live[plane] ? v->planes[plane][offset / 4] : 0;
    if (past >= v->horizon && is_host(activity_numbered(v->c, record_at(v, past)->activity)) &&
        !is_ordered(v, past, lane))
      collide(v, past, offset, lane);
  }
}

/* A silent write repeats the value of bytes that are set. That changes nothing that anyone could read, so it
   only races with a later, different write. */
INLINE void write_word(Visit *v, u64 offset, u32 lane, bool silent) {
  u64 word = offset / 4;
  Stamp *written = &v->planes[PLANE_WRITE][word];
  if (silent) {
    if (v->shadow->host_writes) check_against_host(v, offset, lane);
    if (*written < v->horizon || !is_ordered(v, *written, lane))
      *written = stamp_for(v, offset, lane) | STAMP_SILENT;
    return;
  }
  for (Plane plane = 0; plane < PLANES; plane++) {
    if (!v->live[plane]) continue;
    Stamp past = v->planes[plane][word];
    if (past >= v->horizon && !is_ordered(v, past, lane)) collide(v, past, offset, lane);
  }
  *written = stamp_for(v, offset, lane);
}

/* Whether the stamps under a row of lanes need no closer look: all stale, or all from one ordered record.
   A lane covers 2^`wide` words. */
INLINE bool row_is_harmless(Visit *v, const Stamp *stamps, u32 first_lane, u32 wide) {
  Stamp first = stamps[0], horizon = v->horizon;
  u32 fresh = 0, other_record = 0, other_lane = 0;
  for (u32 n = 0; n < (u32)ROW_LANES << wide; n++) {
    fresh |= stamps[n] >= horizon;
    other_record |= stamps[n] ^ first;
    other_lane |= stamps[n] ^ (first_lane + (n >> wide));
  }
  if (!fresh) return true;
  if (other_record >> STAMP_RECORD_SHIFT) return false;
  Order order = order_at(v, first);
  return order == ORDER_FULL || (order == ORDER_BY_LANE && !(other_lane & STAMP_LANE));
}

INLINE bool read_row(Visit *v, u64 word, u32 first_lane, u32 wide) {
  if (v->live[PLANE_WRITE] && !row_is_harmless(v, v->planes[PLANE_WRITE] + word, first_lane, wide))
    return false;
  if (!v->planes[PLANE_READ]) return true;
  Stamp mine = v->stamp | first_lane, horizon = v->horizon, *stamps = v->planes[PLANE_READ] + word;
  if (v->live[PLANE_READ] && !row_is_harmless(v, stamps, first_lane, wide)) {
    for (u32 n = 0; n < (u32)ROW_LANES << wide; n++)
      stamps[n] = stamps[n] < horizon ? mine + (n >> wide) : stamps[n];
    if (!(stamps = rereads(v))) return true;
    stamps += word;
  }
  for (u32 n = 0; n < (u32)ROW_LANES << wide; n++) stamps[n] = mine + (n >> wide);
  return true;
}

INLINE bool write_row(Visit *v, u64 word, u32 first_lane, u32 wide, const u32 *before, const u32 *after) {
  u32 equal = 0;
  if (v->shadow->all_set || v->shadow->set)
    for (u32 n = 0; n < (u32)ROW_LANES << wide; n++) equal |= before[n] == after[n];
  if (equal) return false;
  for (Plane plane = 0; plane < PLANES; plane++)
    if (v->live[plane] && !row_is_harmless(v, v->planes[plane] + word, first_lane, wide)) return false;
  Stamp mine = v->stamp | first_lane, *stamps = v->planes[PLANE_WRITE] + word;
  for (u32 n = 0; n < (u32)ROW_LANES << wide; n++) stamps[n] = mine + (n >> wide);
  return true;
}

/* Readies `v` for accesses of `size` bytes. False if they cannot be tracked. */
static bool prepare(Visit *v, u32 size, u32 traits) {
  Checker *c = v->c;
  bool write = traits & ACCESS_WRITE;
  v->record.size = (u8)MIN(size, 4);
  v->record.traits = (u8)traits;
  CachedStamp unkept = {0}, *cached = v->ip ? &c->tables.stamps[2 * v->ip->pc + write] : &unkept;
  u32 shape = traits << 8 | v->record.size << 1 | !v->ledger_owner;
  if (cached->turn != c->turn || cached->shape != shape) {
    Stamp stamp = add_record(c, v->ledger_owner, &v->record);
    *cached = (CachedStamp){c->turn, shape, stamp};
  }
  if (!(v->stamp = cached->stamp)) return false;
  v->judged = 0;
  v->horizon = v->ledger_owner ? v->ledger_owner->ledger.first << STAMP_RECORD_SHIFT
                               : MAX(c->ledger.first << STAMP_RECORD_SHIFT, v->activity->horizon);

  Shadow *shadow = v->shadow;
  for (Plane plane = 0; plane < PLANES; plane++) {
    v->planes[plane] = shadow->planes[plane];
    v->live[plane] = shadow->newest[plane] >= v->horizon;
  }
  bool wide_atomic = (traits & (ACCESS_ATOMIC | ACCESS_NARROW)) == ACCESS_ATOMIC;
  if (wide_atomic) v->live[PLANE_WRITE] = shadow->newest_plain_write >= v->horizon;
  /* A proper poll races with nothing that comes later. */
  if (!write && traits & ACCESS_POLL && traits & MARKED) return v->planes[PLANE_READ] = NULL, true;

  Plane own = write ? PLANE_WRITE : PLANE_READ;
  if (!(v->planes[own] = plane_of(c, shadow, own))) return false;
  shadow->newest[own] = MAX(shadow->newest[own], v->stamp);
  if (write && !wide_atomic) shadow->newest_plain_write = MAX(shadow->newest_plain_write, v->stamp);
  return true;
}

/* Tracks any run of bytes. For a write, `before` and `after` are its bytes, or NULL if they are not known. */
static void visit_range(Visit *v, u64 offset, u64 size, u32 lane, u32 traits, const u8 *before,
                        const u8 *after) {
  u64 head = MIN(size, -offset % 4), ends[] = {head, head + (size - head) / 4 * 4, size}, done = 0;
  for (u32 part = 0; part < 3; part++) {
    u32 step = part == 1 ? 4 : 1;
    if (done == ends[part]) continue;
    if (!prepare(v, step, traits)) return;
    for (; done < ends[part]; done += step) {
      if (!(traits & ACCESS_WRITE)) read_word(v, offset + done, lane);
      else
        write_word(
            v, offset + done, lane,
            before && is_set(v->shadow, offset + done, step) && !memcmp(before + done, after + done, step));
    }
  }
}

INLINE u64 stored_value(const Access *access, u32 lane) {
  if (access->size == 8) return ((const u64 *)access->values)[lane];
  return ((const u32 *)access->values)[lane] & low_bits(8 * (u32)access->size);
}

/* Finds the lanes of one store that hit an address which a lower lane has just written. */
static u64 find_overlaps(const Access *access, u8 *earlier) {
  const Plan *plan = access->plan;
  bool apart = !plan->scattered && (u64)plan->stride >= access->size;
  for (u32 row = 1; apart && row <= highest_lane(access->lanes) / ROW_LANES; row++)
    apart = plan->rows[row] - plan->rows[row - 1] >= ROW_LANES * plan->stride;
  if (apart) return 0;
  u8 last[256] = {0};
  u64 overlaps = 0;
  EACH_BIT(lane, access->lanes) {
    i64 offset = plan_offset(plan, lane);
    u8 *slot = &last[(u64)offset * 0x9e3779b97f4a7c15u >> 56];
    if (*slot && plan_offset(plan, *slot - 1u) == offset) overlaps |= BIT(lane), earlier[lane] = *slot - 1u;
    *slot = (u8)(lane + 1);
  }
  return overlaps;
}

INLINE bool visit_row(Visit *v, const Access *access, u64 origin, u32 first, u32 wide) {
  u64 offset = access_offset(access, first), word = (origin + offset) / 4;
  if (!access->write) return read_row(v, word, first, wide);
  return write_row(v, word, first, wide, (const u32 *)byte_in(v->w, access->window, offset, 0),
                   (const u32 *)access->values + (first << wide));
}

/* Takes the rows that can be done at once, and returns the other lanes. */
static u64 visit_neighbours(Visit *v, const Access *access, u64 origin, u64 lanes) {
  DROP_ROWS(access, lanes,
            access->size == 8 ? visit_row(v, access, origin, first, 1) : visit_row(v, access, origin, first, 0));
  return lanes;
}

static u64 outermost(u64 lanes) { return lanes ? (lanes & -lanes) | BIT(highest_lane(lanes)) : 0; }

static void visit_reads(Visit *v, const Access *access, u64 origin, u64 lanes, u32 traits) {
  if (!prepare(v, (u32)access->size, traits)) return;
  const Plan *plan = access->plan;
  /* Of the lanes that read one address, the first and the last stand for all. */
  if (!plan->scattered && !plan->stride) {
    u64 kept = 0, rows = plan->broken ? FULL_ROW : NEVER;
    for (; rows; rows = plan->broken ? rows << ROW_LANES : 0) kept |= outermost(lanes & rows);
    lanes = kept;
  } else if (!is_atomic(access)) {
    lanes = visit_neighbours(v, access, origin, lanes);
  }
  EACH_BIT(lane, lanes) {
    u64 offset = origin + access_offset(access, lane);
    read_word(v, offset, lane);
    if (access->size == 8) read_word(v, offset + 4, lane);
  }
}

/* Neighbouring lanes may be updating one variable as a team. When others add to it at once, all but one of
   the additions are lost, even in lock-step. */
static u64 lost_additions(const Visit *v, const Access *access, u64 overlaps, const u8 *earlier) {
  u64 lost = 0;
  if (v->c->tables.sites[v->ip->pc].traits & SITE_ADDS)
    EACH_BIT(lane, overlaps) {
      u64 before = bytes_of(byte_in(v->w, access->window, access_offset(access, lane), 0), (u32)access->size);
      lost |= (u64)(earlier[lane] + 1u != lane && stored_value(access, lane) != before) << lane;
    }
  return lost;
}

static void visit_stores(Visit *v, const Access *access, u64 origin, u32 traits) {
  u8 earlier[MAX_LANES];
  u32 size = (u32)access->size;
  u64 lanes = access->lanes, overlaps = find_overlaps(access, earlier);
  u64 clashes = overlaps && v->c->options.lock_step ? lost_additions(v, access, overlaps, earlier) : 0;
  EACH_BIT(lane, overlaps)
    clashes |= (u64)(stored_value(access, lane) != stored_value(access, earlier[lane])) << lane;
  bool whole_wave = overlaps && !clashes && overlaps == (lanes & (lanes - 1));
  if (!prepare(v, size, traits | (whole_wave ? ACCESS_WHOLE_WAVE : 0))) return;
  if (!(traits & MARKED))
    EACH_BIT(lane, clashes)
      report(v, &v->record, earlier[lane], origin + access_offset(access, lane), lane, CAUSE_UNORDERED);

  lanes = overlaps ? lanes & ~overlaps : visit_neighbours(v, access, origin, lanes);
  const u8 *memory = byte_in(v->w, access->window, 0, 0);
  EACH_BIT(lane, lanes) {
    u64 offset = access_offset(access, lane), value = stored_value(access, lane);
    const u8 *cell = memory + offset;
    u64 before = size == 4   ? bytes_of(cell, 4)
                 : size == 8 ? bytes_of(cell, 8)
                 : size == 2 ? bytes_of(cell, 2)
                             : *cell;
    bool silent = before == value && is_set(v->shadow, origin + offset, size);
    write_word(v, origin + offset, lane, silent);
    if (size == 8) write_word(v, origin + offset + 4, lane, silent);
  }
  if (whole_wave) return;
  /* Several lanes wrote one value, and each may read it back. */
  EACH_BIT(lane, overlaps & ~clashes)
    for (u32 part = 0; part < size; part += 4)
      v->planes[PLANE_WRITE][(origin + access_offset(access, lane) + part) / 4] |= STAMP_SILENT;
}

static void visit_atomics(Visit *v, const Access *access, u64 origin, u32 traits) {
  if (access->lanes != access->changed)
    visit_reads(v, access, origin, access->lanes & ~access->changed, traits);
  if (!prepare(v, (u32)access->size, traits | ACCESS_WRITE)) return;
  if (v->live[PLANE_READ])
    EACH_BIT(lane, access->lanes) {
      const Record *read = own_read(v, (origin + access_offset(access, lane)) / 4);
      if (read) site_of(v, read)->traits |= SITE_PEEKS;
    }
  EACH_BIT(lane, access->changed)
    for (u64 offset = origin + access_offset(access, lane), end = offset + access->size; offset < end;
         offset += 4) {
      Stamp replaced = v->live[PLANE_WRITE] ? v->planes[PLANE_WRITE][offset / 4] : 0;
      write_word(v, offset, lane, false);
      /* Other atomics do not race with this one, but may with the plain write that it follows. */
      if (replaced < v->horizon || record_at(v, replaced)->traits & ACCESS_ATOMIC || !rereads(v)) continue;
      v->planes[PLANE_REREAD][offset / 4] = replaced;
      v->live[PLANE_REREAD] = true;
    }
}

/* Block copies, and accesses to packed structures. */
static void visit_unaligned(Visit *v, const Access *access, u64 origin, u32 traits) {
  EACH_BIT(lane, access->lanes) {
    u64 offset = access_offset(access, lane),
        value = access->write && access->values ? stored_value(access, lane) : 0;
    const u8 *after = is_block(access) ? v->c->carried : (const u8 *)&value;
    const u8 *before = byte_in(v->w, access->window, offset, lane);
    visit_range(v, origin + offset, access->size, lane, traits | (access->write ? ACCESS_WRITE : 0), before,
                after);
  }
}

static u32 traits_of(const Checker *c, const Access *access, const Site *site) {
  const Instruction *ip = access->instruction;
  const WaveShadow *wave = c->wave;
  u32 traits = site->traits & SITE_POLLS ? ACCESS_POLL : 0;
  if (ip->flags & ISA_ATOMIC || is_atomic(access)) {
    bool narrow = ip->scope == SCOPE_WORKGROUP || ip->scope == SCOPE_WAVE;
    if (narrow && access->window->space == SPACE_GLOBAL) traits |= ACCESS_NARROW;
    return traits | ACCESS_ATOMIC | (ip->scope == SCOPE_SYSTEM || traits & ACCESS_POLL ? ACCESS_SIGNAL : 0);
  }
  if (ip->flags & ISA_VOLATILE) return traits | ACCESS_VOLATILE | ACCESS_SIGNAL;
  bool fenced = access->write && wave->fenced_at > wave->group->barrier_at[SCOPE_WORKGROUP];
  return traits | (fenced ? ACCESS_FENCED : 0);
}

/* Lanes that each test a shared value of their own, once, are comparing data. */
static bool reads_flag(const Access *access, const Site *site) {
  if (site->traits & SITE_POLLS) return true;
  return site->traits & SITE_DECIDES && (access->window->space == SPACE_GLOBAL || !access->plan->span);
}

/* What the access tells others, and what it tells its own wave. */
static void communicate(Visit *v, const Access *access, const Site *site, u32 traits) {
  Checker *c = v->c;
  bool global = v->spot.space == SPACE_GLOBAL, atomic = is_atomic(access);
  if (atomic ? access->changed : access->write && (traits & MARKED || v->wave->group->unpublished))
    note_signal(c, global || v->wave->group->clustered);
  if (atomic ? !(site->traits & SITE_RESULT) : access->write || !(traits & (MARKED | ACCESS_POLL))) return;
  v->wave->acquire.acquired = c->time;
  if (!(traits & ACCESS_ATOMIC) && !reads_flag(access, site)) return;
  v->wave->acquire.heard = c->time;
  if (global) v->shadow->has_flags = true;
  else v->activity->shared_flags |= BIT(v->spot.object % 64);
}

/* `origin` is where the object starts in `shadow`. */
void check_races(Checker *c, const Wave *w, const Access *access, Shadow *shadow, u64 origin) {
  const Instruction *ip = access->instruction;
  const Window *window = access->window;
  const Site *site = &c->tables.sites[ip->pc];
  GroupShadow *group = c->wave->group;
  bool global = window->space == SPACE_GLOBAL;
  if (ip->flags & ISA_RELEASE) note_fence(c, ip->scope);

  Visit v;
  v.c = c, v.activity = group->activity, v.wave = c->wave, v.w = w, v.ip = ip, v.shadow = shadow;
  v.ledger_owner = global || group->clustered ? NULL : group;
  v.spot = (Spot){window->space, window->object, -origin};
  v.has_flags = global ? shadow->has_flags : group->activity->shared_flags >> window->object % 64 & 1;
  v.record = (Record){c->time, group->activity->number, group->index, ip->pc, (u8)w->index, 0, 0};
  u32 traits = traits_of(c, access, site);
  v.has_flags |= !access->write && traits & ACCESS_VOLATILE && reads_flag(access, site);

  if (!is_aligned(access, origin)) visit_unaligned(&v, access, origin, traits);
  else if (is_atomic(access)) visit_atomics(&v, access, origin, traits);
  else if (access->write) visit_stores(&v, access, origin, traits | ACCESS_WRITE);
  else visit_reads(&v, access, origin, access->lanes, traits);
  if (traits || group->unpublished) communicate(&v, access, site, traits);
}

void ls_checks_transfer(Checker *c, uint32_t activity, const GlobalObject *object, uint64_t offset,
                        uint64_t size, bool write, const uint8_t *before) {
  Visit v = {
      .c = c, .activity = activity_numbered(c, activity), .shadow = shadow_of(c, object->id, object->size)};
  if (!v.shadow) return;
  v.spot = (Spot){SPACE_GLOBAL, object->id, 0};
  v.record = (Record){.time = c->time++, .activity = activity};
  visit_range(&v, offset, size, 0, write ? ACCESS_WRITE : 0, before, object->data + offset);
}
