/* Values that nothing has set. Memory has a bit for each byte, a register one for each lane. Copies pass
   the bits on, and only a use is reported. What a shuffle reads from an absent lane travels the same way,
   through arithmetic too, until it decides a branch or reaches memory. */
#include "checks.h"

#define WHOLE_WORD 15

static void report_use(Checker *c, const Wave *w, const Instruction *ip, const Origin *origin, u64 lanes) {
  Incident incident = incident_at(c, origin->absent ? CAUSE_SOURCE_ABSENT : CAUSE_UNSET, w, ip, lanes);
  incident.there.pc = origin->pc;
  incident.there.lane = origin->lane;
  incident.in_memory = origin->in_memory;
  incident.spot = origin->spot;
  log_incident(c, &incident);
}

/* One report for each value is enough: from here on it counts as set. */
static void use(Checker *c, const Wave *w, const Instruction *ip, u32 number, u64 lanes) {
  WaveShadow *wave = c->wave;
  if (!(wave->unset[number] & lanes)) return;
  report_use(c, w, ip, &wave->origins[number], wave->unset[number] & lanes);
  wave->unset[number] &= ~lanes;
}

static void set_result(WaveShadow *wave, const Site *site, u64 lanes, u64 unset, const Origin *origin) {
  u64 *result = &wave->unset[site->result];
  if (site->traits & SITE_SCALAR) *result = unset & lanes ? NEVER : 0;
  else *result = site->traits & SITE_MASKED ? (*result & ~lanes) | (unset & lanes) : unset;
  if (unset) wave->origins[site->result] = *origin;
}

static u64 nonzero_lanes(const Wave *w, const Instruction *ip, u32 n) {
  u64 lanes = 0;
  EACH_BIT(lane, w->exec) lanes |= (u64)(operand(w, ip, n, lane) != 0) << lane;
  return lanes;
}

/* The lanes in which each of a wave's private bytes is set. */
static u64 *private_bytes(Checker *c, const Wave *w, u64 offset, u64 size) {
  WaveShadow *wave = c->wave;
  size_t known = wave->private_bytes, wanted = MAX(offset + size, w->program->private_bytes);
  if (!reserve(c, &wave->private_set, &wave->private_bytes, wanted, sizeof(u64))) return NULL;
  if (wave->adopted) memset(wave->private_set + known, 0xff, (wave->private_bytes - known) * sizeof(u64));
  return wave->private_set + offset;
}

static void forget(Checker *c, Wave *w, const Instruction *ip) {
  for (u64 rest = w->exec; rest;) {
    u64 address = operand(w, ip, 0, lowest_lane(rest)), lanes = 0;
    EACH_BIT(lane, rest) lanes |= (u64)(operand(w, ip, 0, lane) == address) << lane;
    rest &= ~lanes;
    Window window;
    if (!find_window(w, address, &window) || window.space != SPACE_PRIVATE) continue;
    u64 *set = private_bytes(c, w, window.offset, window.size);
    for (u64 byte = 0; set && byte < window.size; byte++) set[byte] &= ~lanes;
  }
}

/* The instructions that declare something, or that have an operand which is not set in some lane. */
void track_unset(Checker *c, Wave *w, const Instruction *ip, const Site *site) {
  WaveShadow *wave = c->wave;
  u64 exec = w->exec, result = 0, passed[4] = {0};
  switch ((Rule)site->rule) {
    case RULE_UNDEFINE:
      set_result(wave, site, exec, NEVER, &(Origin){.pc = ip->pc});
      return;
    case RULE_FORGET:
      forget(c, w, ip);
      return;
    case RULE_ACCESS:
      use(c, w, ip, site->operands[0], exec);
      if (!(site->traits & SITE_FILL)) use(c, w, ip, site->operands[1], exec);
      /* A block's size, or what a compare-and-swap expects. */
      use(c, w, ip, site->operands[descriptions[ip->opcode].kind == KIND_BLOCK ? 2 : 3], exec);
      return;
    case RULE_MEET:
      note_named_lanes(c, w, ip);
      return;
    case RULE_DECIDE:
      for (u32 n = 0; n < 4; n++) use(c, w, ip, site->operands[n], exec);
      break;
    case RULE_COPY:
    case RULE_RESHAPE:
      passed[0] = passed[1] = NEVER;
      break;
    case RULE_AND:
      passed[0] = wave->unset[site->operands[1]] | nonzero_lanes(w, ip, 1);
      passed[1] = wave->unset[site->operands[0]] | nonzero_lanes(w, ip, 0);
      break;
    case RULE_SELECT:
      passed[1] = nonzero_lanes(w, ip, 0);
      passed[2] = exec & ~passed[1];
      /* fall through */
    case RULE_USE:
    case RULE_OR:
      for (u32 n = 0; n < (site->rule == RULE_SELECT ? 1u : 4u); n++) {
        const Origin *origin = &wave->origins[site->operands[n]];
        if (!wave->unset[site->operands[n]]) continue;
        if (origin->absent) passed[n] = NEVER;
        else if (site->rule != RULE_OR || !origin->partial) use(c, w, ip, site->operands[n], exec);
      }
  }
  Origin origin = {0};
  for (u32 n = 0; n < 4; n++) {
    u64 lanes = wave->unset[site->operands[n]] & passed[n];
    if (lanes & exec || (lanes && !result)) origin = wave->origins[site->operands[n]];
    result |= lanes;
  }
  origin.partial |= site->rule == RULE_RESHAPE || site->rule == RULE_AND;
  origin.masked = site->rule == RULE_AND || (origin.masked && site->rule == RULE_COPY);
  set_result(wave, site, exec, result, &origin);
}

static u8 *set_bits(Checker *c, Shadow *shadow) {
  size_t words = (shadow->size + 3) / 4;
  if (!shadow->set && !(shadow->set = calloc(words, 1))) {
    c->log.exhausted = shadow->all_set = true;
    return NULL;
  }
  if (shadow->all_set) memset(shadow->set, WHOLE_WORD, words);
  shadow->all_set = false;
  return shadow->set;
}

static void mark_all_set(Shadow *shadow) {
  free(shadow->set);
  shadow->set = NULL;
  shadow->all_set = true;
}

/* An object that earlier work has filled needs no more looking after. */
static void notice_if_filled(Shadow *shadow) {
  u64 words = shadow->size / 4;
  while (shadow->set_words < words && shadow->set[shadow->set_words] == WHOLE_WORD) shadow->set_words++;
  if (shadow->set_words == words && !(shadow->size % 4)) mark_all_set(shadow);
}

static void mark_byte(Checker *c, Shadow *shadow, u64 offset, bool set) {
  if (shadow->host_writes || is_set(shadow, offset, 1) == set || !set_bits(c, shadow)) return;
  shadow->set[offset / 4] ^= (u8)(1 << offset % 4);
  shadow->set_words = MIN(shadow->set_words, offset / 4);
}

/* Memory as one access sees it: a shadow, or else the wave's private bytes. */
typedef struct {
  Checker *c;
  Shadow *shadow;
  u64 origin;
  u64 *private_set;
} Bits;

static bool get_bit(const Bits *bits, u64 offset, u32 lane) {
  return bits->shadow ? is_set(bits->shadow, bits->origin + offset, 1)
                      : bits->private_set[offset] >> lane & 1;
}

static void put_bit(const Bits *bits, u64 offset, u32 lane, bool set) {
  if (bits->shadow) mark_byte(bits->c, bits->shadow, bits->origin + offset, set);
  else bits->private_set[offset] = (bits->private_set[offset] & ~BIT(lane)) | (u64)set << lane;
}

static bool is_uniform(const Plan *plan) { return !plan->scattered && !plan->broken && !plan->stride; }

INLINE bool row_is_set(const u8 *set, u64 size) {
  u64 all = bytes_of(set, 8) & bytes_of(set + 8, 8);
  if (size == 8) all &= bytes_of(set + 16, 8) & bytes_of(set + 24, 8);
  return all == 0x0f0f0f0f0f0f0f0fu;
}

INLINE bool fill_row(u8 *set, u64 size) {
  memset(set, WHOLE_WORD, ROW_LANES);
  if (size == 8) memset(set + ROW_LANES, WHOLE_WORD, ROW_LANES);
  return true;
}

/* A value with any byte set counts as set: the rest may be padding. */
static u64 unset_lanes(const Bits *bits, const Access *access) {
  const Shadow *shadow = bits->shadow;
  u64 lanes = access->lanes, size = access->size, unset = 0;
  if (!shadow && is_uniform(access->plan)) {
    const u64 *set = bits->private_set + access_offset(access, 0);
    for (u64 byte = 0; byte < size; byte++) lanes &= ~set[byte];
    return lanes;
  }
  if (shadow && !shadow->set) return shadow->all_set ? 0 : lanes;
  if (shadow && is_aligned(access, bits->origin)) {
    const u8 *set = shadow->set;
    DROP_ROWS(access, lanes, row_is_set(set + (bits->origin + access_offset(access, first)) / 4, size));
    bool by_row = !access->plan->scattered && !access->plan->stride;
    while (lanes) {
      u32 lane = lowest_lane(lanes);
      u64 offset = bits->origin + access_offset(access, lane);
      u64 alike = by_row ? lanes & FULL_ROW << (lane & -ROW_LANES) : BIT(lane);
      if (!(set[offset / 4] & byte_mask(offset, (u32)size)) && !(size == 8 && set[offset / 4 + 1]))
        unset |= alike;
      lanes &= ~alike;
    }
    return unset;
  }
  EACH_BIT(lane, lanes) {
    u64 offset = access_offset(access, lane), byte = 0;
    while (byte < size && !get_bit(bits, offset + byte, lane)) byte++;
    unset |= (u64)(byte == size) << lane;
  }
  return unset;
}

static void mark_lanes(const Bits *bits, const Access *access, u64 lanes, bool set) {
  Shadow *shadow = bits->shadow;
  u64 size = access->size;
  if (!lanes || (shadow && shadow->all_set && set)) return;
  if (!shadow && is_uniform(access->plan)) {
    u64 *bytes = bits->private_set + access_offset(access, 0);
    for (u64 byte = 0; byte < size; byte++) bytes[byte] = set ? bytes[byte] | lanes : bytes[byte] & ~lanes;
  } else if (shadow && set && is_aligned(access, bits->origin)) {
    u8 *words = set_bits(bits->c, shadow);
    if (!words) return;
    DROP_ROWS(access, lanes, fill_row(words + (bits->origin + access_offset(access, first)) / 4, size));
    EACH_BIT(lane, lanes) {
      u64 offset = bits->origin + access_offset(access, lane);
      words[offset / 4] |= (u8)byte_mask(offset, (u32)size);
      if (size == 8) words[offset / 4 + 1] = WHOLE_WORD;
    }
  } else {
    EACH_BIT(lane, lanes)
      for (u64 byte = 0, offset = access_offset(access, lane); byte < size; byte++)
        put_bit(bits, offset + byte, lane, set);
  }
}

static Origin origin_in_memory(const Access *access, u64 unset) {
  u32 lane = lowest_lane(unset);
  return (Origin){.spot = spot_of(access, lane),
                  .pc = access->instruction->pc,
                  .in_memory = true,
                  .partial = access->size < 4,
                  .lane = (u8)lane};
}

/* Keeps the bytes that a block copy or fill is about to write, all counted as set. */
bool carry_bytes(Checker *c, const Wave *w, const Access *access) {
  const Instruction *ip = access->instruction;
  u64 size = access->size;
  u32 lane = lowest_lane(access->lanes);
  if (!reserve(c, &c->carried, &c->carried_capacity, 2 * size, 1)) return false;
  if (access->write && !(c->tables.sites[ip->pc].traits & SITE_FILL)) return true;
  memset(c->carried + size, true, size);
  if (access->write) memset(c->carried, (u8)operand(w, ip, 1, lane), size);
  else
    for (u64 byte = 0, offset = access_offset(access, lane); byte < size; byte++)
      c->carried[byte] = *byte_in(w, access->window, offset + byte, lane);
  return true;
}

static void track_block(const Bits *bits, const Access *access) {
  u8 *set = bits->c->carried + access->size;
  EACH_BIT(lane, access->lanes)
    for (u64 byte = 0, offset = access_offset(access, lane); byte < access->size; byte++) {
      if (access->write) put_bit(bits, offset + byte, lane, set[byte]);
      else set[byte] = get_bit(bits, offset + byte, lane);
    }
}

/* `shadow` is NULL for private memory and arguments. */
void track_values(Checker *c, const Wave *w, const Access *access, Shadow *shadow, u64 origin) {
  const Instruction *ip = access->instruction;
  const Site *site = &c->tables.sites[ip->pc];
  WaveShadow *wave = c->wave;
  Bits bits = {c, shadow, origin, NULL};
  Shadow trusted;
  if (access->window->space == SPACE_PRIVATE)
    bits.private_set = private_bytes(c, w, origin, access->window->size);
  if (!shadow && !bits.private_set) {
    if (access->write) return;
    trusted = (Shadow){.all_set = true};
    bits.shadow = &trusted;
  } else if (shadow && shadow->set && shadow->last_activity != wave->group->activity->number) {
    shadow->last_activity = wave->group->activity->number;
    notice_if_filled(shadow);
  }
  if (is_block(access)) {
    track_block(&bits, access);
    return;
  }

  u64 lanes = access->lanes;
  bool atomic = is_atomic(access), swaps = atomic && ip->operation == RMW_XCHG;
  u32 value = site->operands[2];
  bool absent = wave->unset[value] && wave->origins[value].absent;
  if (atomic || (absent && shadow)) use(c, w, ip, value, lanes);
  if (atomic || !access->write) {
    u64 unset = unset_lanes(&bits, access);
    Origin source = unset ? origin_in_memory(access, unset) : (Origin){0};
    if (atomic && !swaps && unset) report_use(c, w, ip, &source, unset), unset = 0;
    set_result(wave, site, lanes, unset, &source);
    if (!atomic) return;
  }
  u64 unset = atomic || absent ? 0 : wave->unset[value] & lanes;
  /* Clearing some bits of a word is how a bit-field is set to zero. */
  if (unset && wave->origins[value].masked) unset = 0;
  mark_lanes(&bits, access, lanes & ~unset, true);
  mark_lanes(&bits, access, unset, false);
}

void track_meeting(Checker *c, const Wave *w, const Meeting *meeting) {
  WaveShadow *wave = c->wave;
  for (u64 rest = meeting->lanes; rest;) {
    const Instruction *ip = meeting->instructions[lowest_lane(rest)];
    const Site *site = &c->tables.sites[ip->pc];
    u64 lanes = 0, unset = 0;
    Origin origin = {0};
    EACH_BIT(lane, rest) lanes |= (u64)(meeting->instructions[lane] == ip) << lane;
    rest &= ~lanes;
    use(c, w, ip, site->operands[0], lanes);
    use(c, w, ip, site->operands[site->traits & SITE_SHUFFLE ? 2 : 1], lanes);
    EACH_BIT(lane, site->traits & SITE_SHUFFLE ? lanes : 0) {
      u32 source = meeting->sources[lane];
      u64 members = meeting->members[lane] ? meeting->members[lane] : NEVER;
      if (!((meeting->lanes & members) >> source & 1)) {
        if (!unset) origin = (Origin){.pc = ip->pc, .absent = true, .lane = (u8)source};
        unset |= BIT(lane);
        continue;
      }
      u32 value = c->tables.sites[meeting->instructions[source]->pc].operands[1];
      if (!(wave->unset[value] >> source & 1)) continue;
      if (!origin.absent) origin = wave->origins[value];
      unset |= BIT(lane);
    }
    set_result(wave, site, lanes, unset, &origin);
  }
}

void ls_checks_define(Checker *c, const GlobalObject *target, uint64_t offset, uint64_t size,
                      const GlobalObject *source, uint64_t source_offset) {
  Shadow *to = shadow_of(c, target->id, target->size),
         *from = source ? shadow_of(c, source->id, source->size) : NULL;
  if (!to || to->host_writes) return;
  if (from && from->set) notice_if_filled(from);
  if (from && !from->all_set) {
    u64 words = (offset | source_offset) % 4 || !set_bits(c, from) || !set_bits(c, to) ? 0 : size / 4;
    if (words) memmove(to->set + offset / 4, from->set + source_offset / 4, words), to->set_words = 0;
    for (u64 byte = 4 * words; byte < size; byte++)
      mark_byte(c, to, offset + byte, is_set(from, source_offset + byte, 1));
  } else if (size == to->size) {
    mark_all_set(to);
  } else if (!to->all_set && set_bits(c, to)) {
    u64 end = offset + size;
    for (; offset < end && offset % 4; offset++) mark_byte(c, to, offset, true);
    for (; offset < end && end % 4; end--) mark_byte(c, to, end - 1, true);
    memset(to->set + offset / 4, WHOLE_WORD, (end - offset) / 4);
  }
}

void ls_checks_trust(Checker *c, const GlobalObject *object) {
  Shadow *shadow = shadow_of(c, object->id, object->size);
  if (shadow) mark_all_set(shadow), shadow->host_writes = true;
}
