/* The profile's counts: of instructions, of memory accesses, and of waiting. */
#include "checks.h"

#define BANKS 32
#define BANK_BYTES 4

/* Adds `value` to a small set, and says whether it is new. */
static bool add_distinct(u64 *values, u32 *count, u64 value) {
  for (u32 n = *count; n--;)
    if (values[n] == value) return false;
  values[(*count)++] = value;
  return true;
}

static u64 count_segments(const Access *access, u32 segment_bytes) {
  u32 shift = (u32)__builtin_ctz(segment_bytes), count = 0;
  const Plan *plan = access->plan;
  u64 segments[MAX_LANES], highest = 0, beyond = 0, lanes = access->lanes;
  bool gapless = !((lanes + (lanes & -lanes)) & lanes);
  if (!is_block(access) && !plan->broken &&
      (!plan->stride || (gapless && (u64)plan->stride <= segment_bytes))) {
    u64 first = access_offset(access, lowest_lane(lanes)), last = access_offset(access, highest_lane(lanes));
    return ((access->window->start + last) >> shift) - ((access->window->start + first) >> shift) + 1;
  }
  EACH_BIT(lane, access->lanes) {
    u64 address = access->window->start + access_offset(access, lane), segment = address >> shift;
    if (segment > highest) segments[count++] = highest = segment;
    else add_distinct(segments, &count, segment);
    if (is_block(access)) beyond += ((address + access->size - 1) >> shift) - segment;
  }
  return count + beyond;
}

/* The banks serve 128 bytes a pass: 32 lanes, or 16 that each want 8 bytes. Lanes may share a word. */
static u64 count_bank_conflicts(const Access *access) {
  u32 together = access->size > BANK_BYTES ? BANKS / 2 : BANKS;
  u64 conflicts = 0;
  if (!access->plan->broken && (u64)access->plan->stride <= access->size) return 0;
  for (u32 first = 0; first < MAX_LANES; first += together) {
    u64 words[BANKS][BANKS];
    u32 counts[BANKS] = {0}, passes = 1;
    EACH_BIT(lane, access->lanes & low_bits(together) << first) {
      u64 word = (access->window->offset + access_offset(access, lane)) / BANK_BYTES;
      if (add_distinct(words[word % BANKS], &counts[word % BANKS], word))
        passes = MAX(passes, counts[word % BANKS]);
    }
    conflicts += passes - 1;
  }
  return conflicts;
}

/* A wave waits from a poll that tells it nothing new, until one does or until it writes to global memory. */
static void track_waiting(WaveShadow *wave, Counters *counters, const Wave *w, const Access *access) {
  const Instruction *ip = access->instruction;
  bool atomic = is_atomic(access), global = access->window->space == SPACE_GLOBAL;
  if (atomic ? access->changed : access->write) {
    if (!wave->has_polled || !(global || atomic)) return;
    memset(wave->polls, 0, sizeof wave->polls);
    wave->waiting = wave->has_polled = false;
  } else if (!is_block(access) && (atomic || ip->flags & (ISA_VOLATILE | ISA_ATOMIC | ISA_POLL))) {
    u64 hash = mix(ip->pc, access->window->start);
    EACH_BIT(lane, access->lanes) {
      u64 offset = access_offset(access, lane);
      hash = mix(
          hash, offset << 32 ^ bytes_of(byte_in(w, access->window, offset, lane), (u32)MIN(access->size, 4)));
    }
    u32 *poll = &wave->polls[hash % POLLS_KEPT];
    wave->waiting = *poll == hash >> 32;
    wave->has_polled = true;
    counters->polls += !!(ip->flags & ISA_POLL);
    *poll = (u32)(hash >> 32);
  }
}

void count_run(Checker *c, u32 pc, u64 count, u64 lanes) {
  Counters *first = &c->tables.counters[pc], *after = first + count;
  i64 active = __builtin_popcountll(lanes), waiting = c->wave->waiting;
  first->instructions++, first->lanes += active, first->waiting += waiting;
  after->instructions--, after->lanes -= active, after->waiting -= waiting;
}

void count_access(Checker *c, const Wave *w, const Access *access) {
  Counters *counters = &c->tables.counters[access->instruction->pc];
  u32 space = access->window->space;
  if (space != SPACE_GLOBAL && space != SPACE_SHARED) return;
  if (is_atomic(access)) counters->atomics += (u64)__builtin_popcountll(access->lanes);
  /* A block copy comes a lane at a time. */
  bool first = access->lanes & w->exec & -w->exec;
  if (space == SPACE_GLOBAL) {
    counters->global_accesses += first;
    counters->segments += count_segments(access, c->options.segment_bytes);
  } else {
    counters->shared_accesses += first;
    counters->bank_conflicts += count_bank_conflicts(access);
  }
  track_waiting(c->wave, counters, w, access);
}
