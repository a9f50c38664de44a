/* What the checks' files share. None of this is machine state: it is not saved, and replay leaves it alone. */
#pragma once
#include <stdlib.h>

#include "../observer.h"
#include "api.h"

/* Memory is shadowed in words of 4 bytes. A stamp names an access to a word: from the top, its record's
   number, whether it was a write that changed nothing, its first byte, and its lane. Numbers only grow, so
   one comparison with a horizon shows most stamps to be harmless. */
typedef u32 Stamp;
#define STAMP_RECORD_SHIFT 9
#define STAMP_SILENT 256u
#define STAMP_BYTE_SHIFT 6
#define STAMP_LANE 63u
#define RECORD_NUMBERS (1u << (32 - STAMP_RECORD_SHIFT))

/* What the lanes of a wave have in common when they run one instruction between two synchronisations. */
typedef struct {
  u64 time;
  u32 activity, group, pc;
  u8 wave, size, traits;
} Record;

/* The records from `first` on. Older ones are forgotten, which can hide a race but never invents one. */
typedef struct {
  Record *records;
  u32 first, next, capacity;
} Ledger;

/* The last write, the earliest read that may still matter, and the latest. */
typedef enum { PLANE_WRITE, PLANE_READ, PLANE_REREAD, PLANES } Plane;

typedef struct {
  Stamp *planes[PLANES]; /* made on first use */
  Stamp newest[PLANES];
  Stamp newest_plain_write;
  u64 size;
  u8 *set;       /* for each word, a bit for each byte that has been written */
  u64 set_words; /* a prefix that is known to be wholly set */
  u32 last_activity;
  bool is_global, all_set, read_only;
  bool host_writes; /* unseen, so it always counts as set */
  bool has_flags;   /* it has been polled, so its volatile accesses are taken on trust */
} Shadow;

typedef enum { REACH_GROUP, REACH_DEVICE, REACHES } Reach;

/* What a workgroup has let others know. Its accesses before each time are: */
typedef struct {
  u64 published[REACHES]; /* fenced, and then flagged */
  u64 signalled;          /* flagged, with or without a fence */
} Release;

/* When a wave last read something that may be a flag. */
typedef struct {
  u64 acquired; /* by any volatile or atomic read */
  u64 heard;    /* by one that it can act on */
} Acquire;

typedef struct {
  Operation operation;
  u32 number, group_count;
  u32 first_record;
  Stamp horizon;
  Release *releases; /* by workgroup */
  size_t release_count;
  u64 shared_flags; /* Shadow.has_flags for shared objects, a bit each */
} Activity;

/* Where a value that is not set came from. */
typedef struct {
  Spot spot;
  u32 pc;
  bool in_memory;
  bool partial; /* only some of its bits are left */
  bool masked;  /* an `and` has just cleared the others */
  bool absent;  /* a shuffle read it from a lane that took no part */
  u8 lane;
} Origin;

typedef struct GroupShadow GroupShadow;

#define POLLS_KEPT 32

typedef struct {
  GroupShadow *group;
  u64 *unset; /* by register, a bit for each lane */
  Origin *origins;
  u64 *private_set; /* by byte of private memory, a bit for each lane */
  size_t private_bytes;
  bool adopted; /* it started before the checks did */

  Acquire acquire;
  u64 fenced_at;
  u64 met_at, lanes_met_at[MAX_LANES]; /* when all lanes last met, and when each did */
  u64 partly_met;                      /* the lanes for which the latter holds */
  u64 arrived;                         /* at the barrier */
  u64 busy;                            /* lanes that a mask named while they had other work */

  bool waiting, has_polled;
  u32 polls[POLLS_KEPT];
} WaveShadow;

struct GroupShadow {
  GroupShadow *next;
  u64 first_wave;
  Activity *activity;
  u32 index, wave_count;
  bool adopted, clustered;
  Shadow shared;
  Ledger ledger; /* for shared memory, unless a cluster can reach it */

  u64 barrier_at[SCOPE_DEVICE + 1];
  u64 fenced[REACHES];
  bool unpublished;
  Acquire acquire; /* what its waves knew at the last barrier */

  bool has_arrivals;
  Incident first_arrival;
  WaveShadow waves[];
};

#define BUCKETS 4096

struct Checker {
  Machine *machine;
  CheckOptions options;
  Log log;
  bool stop;

  /* The wave that is running. */
  const Wave *running;
  WaveShadow *wave;
  Tables tables;

  u64 time; /* advances at each synchronisation */
  u64 turn; /* advances whenever cached stamps go stale */
  Ledger ledger;
  Shadow **shadows; /* by allocation */
  size_t shadow_count;
  u64 shadowed_bytes, reread_bytes;

  Activity **activities, **dispatches;
  size_t activity_count, activity_capacity, dispatch_count, dispatch_capacity;
  u32 first_activity;

  /* A block copy between its read and its write: its bytes, and then whether each is set. */
  u8 *carried;
  size_t carried_capacity;

  size_t incident_capacity;
  u32 incident_buckets[BUCKETS];
  GroupShadow *groups[BUCKETS];
};

INLINE Activity *activity_numbered(const Checker *c, u32 number) {
  return c->activities[number - c->first_activity];
}
INLINE bool is_host(const Activity *activity) { return !activity->operation.timeline; }
INLINE u32 lowest_lane(u64 lanes) { return (u32)__builtin_ctzll(lanes); }
INLINE u32 highest_lane(u64 lanes) { return 63 - (u32)__builtin_clzll(lanes); }
INLINE u32 byte_mask(u64 offset, u32 size) { return (size >= 4 ? 15u : (1u << size) - 1) << offset % 4 & 15; }
/* Of bytes within one word. */
INLINE bool is_set(const Shadow *shadow, u64 offset, u32 size) {
  u32 mask = byte_mask(offset, size);
  return shadow->all_set || (shadow->set && (shadow->set[offset / 4] & mask) == mask);
}
INLINE u64 bytes_of(const void *data, u32 size) {
  u64 value = 0;
  memcpy(&value, data, size);
  return value;
}
INLINE bool is_block(const Access *access) {
  return descriptions[access->instruction->opcode].kind == KIND_BLOCK;
}
INLINE bool is_atomic(const Access *access) {
  return descriptions[access->instruction->opcode].kind == KIND_ATOMIC;
}
/* Whether each lane's bytes lie within one word or fill two. */
INLINE bool is_aligned(const Access *access, u64 origin) {
  if (is_block(access)) return false;
  u64 mask = MIN(access->size, 4) - 1, low_bits = 0;
  if (LIKELY(!(((origin + access->base) | access->plan->low_bits) & mask))) return true;
  EACH_BIT(lane, access->lanes) low_bits |= origin + access_offset(access, lane);
  return !(low_bits & mask);
}
INLINE Spot spot_of(const Access *access, u32 lane) {
  return (Spot){access->window->space, access->window->object, access_offset(access, lane)};
}

#define FULL_ROW (BIT(ROW_LANES) - 1)

/* Tries `action` on each full row of `lanes` that covers neighbouring words, and drops the row if it holds.
   The action knows the row by its `first` lane. */
#define DROP_ROWS(access, lanes, action) \
  if (!(access)->plan->scattered && (u64)(access)->plan->stride == (access)->size && (access)->size >= 4) \
    for (u32 first = 0; first < MAX_LANES && (lanes) >> first; first += ROW_LANES) \
      if (((lanes) >> first & FULL_ROW) == FULL_ROW && (action)) (lanes) &= ~(FULL_ROW << first)

/* activities.c */
/* NULL if the dispatch has none. */
Activity *activity_of(const Checker *c, const Dispatch *dispatch);

/* shadows.c */
bool reserve(Checker *c, void *array, size_t *capacity, size_t count, size_t item_size);
Shadow *shadow_of(Checker *c, u32 object, u64 size);
/* NULL if there is no room for it. */
Stamp *plane_of(Checker *c, Shadow *shadow, Plane plane);
/* Returns the new record's stamp, or 0 if there is no room. */
Stamp add_record(Checker *c, GroupShadow *owner, const Record *record);
GroupShadow *group_shadow(Checker *c, const Group *group, bool adopt);
void drop_group(Checker *c, GroupShadow *group);
void drop_wave(WaveShadow *wave);

/* incidents.c */
Incident incident_at(const Checker *c, Cause cause, const Wave *w, const Instruction *ip, u64 lanes);
void log_incident(Checker *c, const Incident *incident);

/* order.c */
typedef enum { ORDER_NONE, ORDER_BY_LANE, ORDER_FULL } Order;
/* Whether an earlier access is ordered before one that `wave` (NULL for the host or a copy) makes now. */
Order order_of(const Checker *c, const Record *past, const Activity *activity, const WaveShadow *wave,
               bool has_flags);
bool lanes_have_met(const WaveShadow *wave, u32 one, u32 other, u64 since);
/* What the program left out, given that `past` is not ordered. */
Cause missing_order(const Checker *c, const Record *past, const Record *now, const WaveShadow *wave);
void note_fence(Checker *c, u32 scope);
void note_signal(Checker *c, bool reaches_device);
void note_meeting(Checker *c, u64 lanes, bool whole_wave);
void note_barrier(Checker *c, GroupShadow *group, u32 scope);

/* pointers.c */
void check_pointer(Checker *c, const Wave *w, const Access *access, const Shadow *shadow);

/* races.c */
void check_races(Checker *c, const Wave *w, const Access *access, Shadow *shadow, u64 origin);

/* values.c */
bool carry_bytes(Checker *c, const Wave *w, const Access *access);
void track_unset(Checker *c, Wave *w, const Instruction *ip, const Site *site);
void track_values(Checker *c, const Wave *w, const Access *access, Shadow *shadow, u64 origin);
void track_meeting(Checker *c, const Wave *w, const Meeting *meeting);

/* convergence.c */
void check_arrival(Checker *c, const Wave *w, const Instruction *ip);
void check_release(Checker *c, const Group *group, GroupShadow *shadow, u32 scope);
void note_named_lanes(Checker *c, const Wave *w, const Instruction *ip);
void check_meeting(Checker *c, const Wave *w, const Meeting *meeting);

/* profile.c */
void count_run(Checker *c, u32 pc, u64 count, u64 lanes);
void count_access(Checker *c, const Wave *w, const Access *access);
