/* Memory access in full: any mix of objects, faults, watchpoints, polls and observers. */
#include "atomics.h"
#include "observer.h"

static bool overlaps(u64 address, u64 size, const Watch *watch) {
  return address < watch->address + watch->size && watch->address < address + size;
}

static bool applies(const Watch *watch, bool write) { return write ? watch->write : watch->read; }

static bool is_tracked_write(const Wave *w, const Access *access) {
  return access->write && w->program->polls && access->instruction->flags & (ISA_ATOMIC | ISA_VOLATILE);
}

static bool is_observed(const Machine *m, const Window *window) {
  const Observer *observer = observer_of(m);
  return observer && (observer->instruction || window->space != SPACE_PRIVATE);
}

/* Keeps a window for the instruction's next time, with the fast paths closed if something needs this one. */
static void remember(Wave *w, const Access *access, Tracing tracing) {
  const Machine *m = machine_of(w);
  const Instruction *ip = access->instruction;
  Window *kept = &w->windows[ip->aux];
  if (kept == access->window || access->window->start >> ISA_INSTANCE_SHIFT & ISA_FIELD_MASK) return;
  /* An instruction that goes from object to object would spend too long looking through their pages. */
  const bool is_first = !kept->size;
  *kept = *access->window;
  kept->journaled = m->saved_pages && access->write && kept->space == SPACE_GLOBAL;
  if (kept->journaled && is_first) is_span_saved(m, kept, kept->offset, 1);
  kept->tracing = tracing;
  bool slow = ip->flags & ISA_WAITING || is_tracked_write(w, access) || (is_observed(m, kept) && !w->probing) ||
              (access->write && kept->space == SPACE_ARGUMENTS);
  for (u32 n = 0; n < m->watch_count && !w->probing; n++)
    slow |= applies(&m->watches[n], access->write) && overlaps(kept->start, kept->size, &m->watches[n]);
  if (!slow) *(kept->space == SPACE_PRIVATE ? &kept->private_reach : &kept->reach) = kept->size;
}

/* Those of `lanes` whose `size` bytes at `base` plus their offsets lie in the window, if the first's do. */
static u64 lanes_inside(const Window *window, u64 base, const Plan *plan, u64 lanes, u64 size) {
  if (size > window->size) return 0;
  const u64 last = window->size - size, from = base - window->start, lowest = from + plan->lowest;
  if (lowest <= last && plan->span <= last - lowest) return lanes;
  if (from + plan_offset(plan, __builtin_ctzll(lanes)) > last) return 0;
  if (!plan->broken && from + plan_offset(plan, 63 - __builtin_clzll(lanes)) <= last) return lanes;
  u64 inside = 0;
  EACH_BIT(lane, lanes) inside |= (u64)(from + plan_offset(plan, lane) <= last) << lane;
  return inside;
}

static u64 read_cell(const Wave *w, const Window *window, u64 offset, u32 lane, u32 size) {
  u64 value = 0;
  if (size == 4 && offset % 4 == 0) return *(u32 __attribute__((aligned(1))) *)byte_in(w, window, offset, lane);
  for (u32 n = 0; n < size; n++) value |= (u64)*byte_in(w, window, offset + n, lane) << 8 * n;
  return value;
}

static void write_cell(const Wave *w, const Window *window, u64 offset, u32 lane, u32 size, u64 value) {
  if (size == 4 && offset % 4 == 0) memcpy(byte_in(w, window, offset, lane), &value, 4);
  else for (u32 n = 0; n < size; n++) *byte_in(w, window, offset + n, lane) = value >> 8 * n;
}

static void set_result(Wave *w, const Instruction *ip, u32 lane, u64 value) {
  Place place = descriptions[ip->opcode].result;
  if (place <= PLACE_SCALAR64) lane = 0;
  if (place == PLACE_SCALAR64 || place == PLACE_VECTOR64) REGISTER(u64, w, ip->dst)[lane] = value;
  else if (place != PLACE_NONE) REGISTER(u32, w, ip->dst)[lane] = value;
}

static void note_write(Wave *w, const Instruction *ip, u32 lane, u64 address) {
  const Group *group = w->group;
  machine_of(w)->state->last_writes[last_write_slot(group, address)] = (LastWrite){
      address, group->dispatch->id, wave_id(w), {group->block[0], group->block[1], group->block[2]},
      w->index, lane, ip->pc};
}

static void move_each_lane(Wave *w, Access *access) {
  const Instruction *ip = access->instruction;
  const Window *window = access->window;
  const u32 size = access->size, kind = descriptions[ip->opcode].kind;
  /* A scalar load is the same for all lanes. */
  EACH_BIT(lane, access->values ? access->lanes : access->lanes & -access->lanes) {
    const u64 offset = access_offset(access, lane), old = read_cell(w, window, offset, lane, size);
    if (access->write) {
      u64 value = operand(w, ip, 2, lane);
      if (kind == KIND_ATOMIC) value = modified(ip->operation, size, old, value, operand(w, ip, 3, lane));
      write_cell(w, window, offset, lane, size, value);
      if ((value ^ old) & low_bits(size * 8)) {
        access->changed |= BIT(lane);
        if (is_tracked_write(w, access)) note_write(w, ip, lane, window->start + offset);
      }
    }
    set_result(w, ip, lane, old);
  }
}

/* Hashes what a read in a wait loop has found, and keeps a poll for the explanation of a hang. */
static void note_read(Wave *w, const Access *access) {
  const Instruction *ip = access->instruction;
  const u32 last = 63 - __builtin_clzll(access->lanes);
  const u64 address = access->window->start + access_offset(access, last);
  const Place place = descriptions[ip->opcode].result;
  u64 sum = 0;
  EACH_BIT(lane, access->lanes) sum += mix(lane * 0x9e3779b97f4a7c15u, lane_of(w, ip->dst, place, lane));
  w->poll_hash = mix(mix(w->poll_hash, sum), address);
  if (!(ip->flags & ISA_POLL)) return;
  w->poll_address = address;
  w->poll_value = lane_of(w, ip->dst, place, last);
  w->poll_lanes = access->lanes;
  w->poll_pc = ip->pc;
}

static void move_private(Wave *w, Access *access) {
  const Variant *variant = w->program->variant;
  const u64 from = access->window->offset + access->base;
  if ((from | access->plan->low_bits) & (access->size - 1) & 3) return move_each_lane(w, access);
  const PrivateMover *movers = access->write ? variant->private_stores : variant->private_loads;
  movers[__builtin_ctzll(access->size)](w, (void *)access->values, from, access->plan, access->lanes);
}

/* Tells those that keep track of changes. */
static Tracing announce(Wave *w, const Access *access) {
  const Window *window = access->window;
  w->altered |= access->write && window->space == SPACE_ARGUMENTS;
  if (!machine_of(w)->saved_pages || window->space != SPACE_GLOBAL) return UNTRACED;
  const uintptr_t origin = (uintptr_t)byte_in(w, window, access->base, 0);
  if (access->write) will_store(w, access->instruction, window, origin, access->plan, access->lanes, access->size);
  if (access->write && (origin | access->plan->low_bits | access->size) % 4 && !w->program->stores_bytes)
    __atomic_store_n(&w->group->dispatch->launch.program->stores_bytes, true, __ATOMIC_RELAXED);
  if (!note_use(w, access->instruction, window, access->write)) return UNTRACED;
  trace(w, access->instruction, window, origin, access->plan, access->lanes, access->size, access->write);
  if (!access->write || !w->program->is_suspect) return TRACED;
  return note_values(w, window, origin, access->plan, access->lanes, access->size, access->values);
}

static void perform(Wave *w, Access *access) {
  const Instruction *ip = access->instruction;
  const Machine *m = machine_of(w);
  const bool atomic = descriptions[ip->opcode].kind == KIND_ATOMIC;
  const uintptr_t origin = (uintptr_t)byte_in(w, access->window, access->base, 0);
  if (!atomic && !w->probing) NOTIFY(m, access, w, access);
  if (atomic || !access->values || is_tracked_write(w, access)) {
    move_each_lane(w, access);
  } else if (access->window->space == SPACE_PRIVATE) {
    move_private(w, access);
  } else {
    const Mover *movers = access->write ? w->program->variant->stores : w->program->variant->loads;
    movers[__builtin_ctzll(access->size)]((void *)access->values, origin, access->plan, access->lanes);
  }
  if (atomic) NOTIFY(m, access, w, access);
  if (ip->flags & ISA_WAITING) note_read(w, access);
}

/* The instruction's one event names the first watchpoint met, and has the lanes that met any. */
static void check_watches(Wave *w, const Access *access, Event **event) {
  const Machine *m = machine_of(w);
  const bool atomic = descriptions[access->instruction->opcode].kind == KIND_ATOMIC;
  const Group *owner = access->window->peer ? access->window->peer : w->group;
  u64 start = access->window->start;
  if (access->window->space == SPACE_SHARED) start &= ~((u64)ISA_FIELD_MASK << ISA_INSTANCE_SHIFT);
  for (u32 n = 0; n < m->watch_count && !w->probing; n++) {
    const Watch *watch = &m->watches[n];
    if (!(atomic || applies(watch, access->write)) ||
        (watch->wave && watch->wave != wave_id(w)) || (watch->group && watch->group != owner->first_wave))
      continue;
    const Plan *plan = access->plan;
    if (!plan->scattered && !overlaps(start + access->base + plan->lowest, plan->span + access->size, watch)) continue;
    /* Of an atomic's lanes, those that changed nothing have only read. */
    EACH_BIT(lane, (atomic && !watch->read ? access->changed : access->lanes) & watch->lanes) {
      const u64 address = start + access_offset(access, lane);
      if (!overlaps(address, access->size, watch)) continue;
      if (!*event) (*event = raise_event(w, EVENT_WATCH, access->instruction->pc, 0))->watch = n;
      (*event)->write = access->write;
      (*event)->size = access->size;
      (*event)->lanes |= BIT(lane);
      (*event)->addresses[lane] = address;
    }
  }
}

static const Instruction *carry_on(Wave *w, const Instruction *ip, const Event *watched) {
  return watched ? leave(w, ip->pc + 1, STATUS_EVENT) : ip + 1;
}

HANDLER(checked_access) {
  const Description *description = &descriptions[ip->opcode];
  const Plan *plan = REGISTER(Plan, w, ip->b);
  const u64 base = *REGISTER(u64, w, ip->a) + ip->imm, size = description->access_size;
  const bool write = description->kind != KIND_LOAD, scalar = !write && description->result <= PLACE_SCALAR64;

  Window found[MAX_LANES];
  struct { const Window *window; u64 lanes; } parts[MAX_LANES];
  u32 count = 0;
  u64 outside = 0, misaligned = 0, rest = w->exec;
  const u64 usual = lanes_inside(&w->windows[ip->aux], base, plan, rest, size);
  if (usual == rest) {
    parts[count].window = &w->windows[ip->aux];
    parts[count++].lanes = usual;
    rest = 0;
  }
  while (rest) {
    const u32 lane = __builtin_ctzll(rest);
    const bool known = find_window(w, base + plan_offset(plan, lane), &found[count]);
    const u64 lanes = known ? lanes_inside(&found[count], base, plan, rest, size) : 0;
    if (lanes) {
      parts[count].window = &found[count];
      parts[count++].lanes = lanes;
    }
    outside |= BIT(lane) & ~lanes;
    rest &= ~(lanes | BIT(lane));
  }
  if ((base | plan->low_bits) & ip->alignment)
    EACH_BIT(lane, w->exec) misaligned |= (u64)!!((base + plan_offset(plan, lane)) & ip->alignment) << lane;

  if (UNLIKELY(outside | misaligned)) {
    Event *fault = raise_fault(w, ip, outside ? FAULT_BAD_ADDRESS : FAULT_MISALIGNED, outside ? outside : misaligned);
    if (fault) {
      fault->write = write;
      fault->size = size;
      EACH_BIT(lane, w->exec) fault->addresses[lane] = base + plan_offset(plan, lane);
      return NULL;
    }
    EACH_BIT(lane, outside) set_result(w, ip, lane, 0);
  }

  Event *watched = NULL;
  for (u32 n = 0; n < count; n++) {
    const void *values = scalar ? NULL : REGISTER(void, w, write ? ip->c : ip->dst);
    Access access = {ip, parts[n].window, plan, base - parts[n].window->start, parts[n].lanes, size, write, values, 0};
    const Tracing tracing = announce(w, &access);
    perform(w, &access);
    check_watches(w, &access, &watched);
    remember(w, &access, tracing);
  }
  return carry_on(w, ip, watched);
}

static bool find_range(Wave *w, u64 address, u64 size, Window *window) {
  return find_window(w, address, window) && size <= window->size - (address - window->start);
}

HANDLER(checked_readable) {
  Window window;
  EACH_BIT(lane, w->exec) {
    const bool found = find_range(w, operand(w, ip, 0, lane), operand(w, ip, 1, lane), &window);
    if (found && !(window.start >> ISA_INSTANCE_SHIFT & ISA_FIELD_MASK)) w->windows[ip->aux] = window;
    set_result(w, ip, lane, found);
  }
  return ip + 1;
}

/* Both `copy` and `fill`. Operand 0 is written, and a copy reads operand 1. */
HANDLER(op_copy) {
  static const Plan no_offsets;
  const u32 sides = ip->opcode == OP_copy_vvv ? 2 : 1;
  Window windows[2];
  u64 lanes = 0;
  EACH_BIT(lane, w->exec) lanes |= (u64)(operand(w, ip, 2, lane) != 0) << lane;
  for (u32 side = sides; side--;) {
    u64 outside = 0;
    EACH_BIT(lane, lanes)
      outside |= (u64)!find_range(w, operand(w, ip, side, lane), operand(w, ip, 2, lane), windows) << lane;
    Event *fault = outside ? raise_fault(w, ip, FAULT_BAD_ADDRESS, outside) : NULL;
    if (fault) {
      fault->write = side == 0;
      fault->size = operand(w, ip, 2, __builtin_ctzll(outside));
      EACH_BIT(lane, lanes) fault->addresses[lane] = operand(w, ip, side, lane);
      return NULL;
    }
    lanes &= ~outside;
  }

  Event *watched = NULL;
  EACH_BIT(lane, lanes) {
    const u64 size = operand(w, ip, 2, lane);
    u64 offsets[2] = {0};
    bool interleaved = false;
    for (u32 side = sides; side--;) {
      find_window(w, operand(w, ip, side, lane), &windows[side]);
      offsets[side] = operand(w, ip, side, lane) - windows[side].start;
      interleaved |= windows[side].space == SPACE_PRIVATE;
      const Access access = {ip, &windows[side], &no_offsets, offsets[side], BIT(lane), size, side == 0, NULL, 0};
      NOTIFY(machine_of(w), access, w, &access);
      check_watches(w, &access, &watched);
      announce(w, &access);
    }
    u8 *to = byte_in(w, windows, offsets[0], lane);
    if (!interleaved && sides == 2) memmove(to, byte_in(w, windows + 1, offsets[1], lane), size);
    else if (!interleaved) memset(to, operand(w, ip, 1, lane), size);
    else {
      const u32 piece = (offsets[0] | offsets[1] | size) % 4 ? 1 : 4;
      for (u64 done = 0; done < size; done += piece) {
        const u64 at = offsets[0] > offsets[1] ? size - piece - done : done;
        const u64 value = sides == 2 ? read_cell(w, windows + 1, offsets[1] + at, lane, piece)
                                     : (u8)operand(w, ip, 1, lane) * 0x01010101u;
        write_cell(w, windows, offsets[0] + at, lane, piece, value);
      }
    }
  }
  return carry_on(w, ip, watched);
}
