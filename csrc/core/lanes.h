/* The handlers that loop over lanes. Compiled once for each wave size (LANES) and vector unit (VARIANT).
   The simple ones end by jumping to the next instruction's handler. */
#include "atomics.h"
#include "elementary.h"
#include "observer.h"

#define ALL_LANES (~(u64)0 >> (64 - LANES))
#define NEXT return ip[1].run(w, ip + 1)

/* A result may be one of the operands, but two registers never overlap in part. */
#define EACH_OF(index, count) _Pragma("GCC ivdep") for (u32 index = 0; index < (count); index++)
#define EACH_LANE(lane) EACH_OF(lane, LANES)

#define FOUR_BITS(n) 1u << (n), 2u << (n), 4u << (n), 8u << (n)
static const u32 lane_bits[32] __attribute__((aligned(64))) = {
    FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12),
    FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

/* Masks go to and from vectors in halves of 32 lanes, so that a lane's bit fits its element. */
#define EACH_HALF(first) _Pragma("GCC unroll 2") for (u32 first = 0; first < LANES; first += 32)
#define MASK_OF(mask, reads, condition) \
  u64 mask = 0; \
  EACH_HALF(first) { \
    u32 half = 0; \
    EACH_OF(k, 32) { \
      const u32 lane = first + k; \
      reads half |= lane_bits[k] & -(u32)(condition); \
    } \
    mask |= (u64)half << first; \
  }
#define CHOOSE(to, lanes, active, inactive) \
  EACH_HALF(first) { \
    const u32 half = (lanes) >> first; \
    EACH_OF(k, 32) { \
      const size_t lane = (size_t)first + k; \
      const __typeof__(*(to)) one = (active), other = (inactive); \
      (to)[lane] = half & lane_bits[k] ? one : other; \
    } \
  }
#define BLEND(to, lanes, value) CHOOSE(to, lanes, value, (to)[lane])

#include "lanes_plans.h"
#include "lanes_access.h"

#define S(T, name) const T name = *REGISTER(T, w, ip->name);
#define V(T, name) const T *const name##_lanes = REGISTER(T, w, ip->name);
#define LANE(name) const __typeof__(*name##_lanes) name = name##_lanes[lane];
#define LANEWISE(name, T, operands, body) \
  static HANDLER(name) { \
    T *const result = REGISTER(T, w, ip->dst); \
    const i32 imm __attribute__((unused)) = ip->imm; \
    operands body \
  }

#define SCALAR(name, T, operands, reads, value) LANEWISE(name, T, operands, *result = (value); NEXT;)
#define VECTOR(name, T, operands, reads, value) \
  LANEWISE(name, T, operands, EACH_LANE(lane) { reads result[lane] = (value); } NEXT;)
#define MASKED(name, T, operands, reads, value) \
  LANEWISE(name, T, operands, EACH_BIT(lane, w->exec) { reads result[lane] = (value); } return ip + 1;)
#define SCALAR_BRANCH(name, T, operands, reads, condition) \
  static HANDLER(name) { \
    operands if (condition) return jump(w, ip, ip->imm); \
    return jump(w, ip, ip->aux); \
  }
#define VECTOR_BRANCH(name, T, operands, reads, condition) \
  static HANDLER(name) { \
    operands MASK_OF(taken, reads, condition) \
    return branch(w, ip, taken); \
  }

INLINE const Instruction *branch(Wave *w, const Instruction *ip, u64 taken) {
  taken &= w->exec;
  if (taken == w->exec) return jump(w, ip, ip->imm);
  return taken ? diverge(w, ip, taken) : jump(w, ip, ip->aux);
}

EACH_SCALAR(SCALAR)
EACH_VECTOR(VECTOR)
EACH_MASKED(MASKED)
EACH_SCALAR_BRANCH(SCALAR_BRANCH)
EACH_VECTOR_BRANCH(VECTOR_BRANCH)

#define MOVES(T) \
  VECTOR(op_spread_##T, T, S(T, a), , a) \
  LANEWISE(op_blend_##T, T, V(T, a), \
    const u64 lanes = w->exec; \
    if (descriptions[ip->opcode].operands[0] <= PLACE_SCALAR64) { \
      const T a = *a_lanes; \
      BLEND(result, lanes, a) \
    } else if (lanes == ALL_LANES) { \
      EACH_LANE(lane) result[lane] = a_lanes[lane]; \
    } else { \
      BLEND(result, lanes, a_lanes[lane]) \
    } \
    NEXT;)
MOVES(u32)
MOVES(u64)

VECTOR(op_lane_id, u32, , , lane)
SCALAR(op_scalar_votes, u32, , , w->votes)
static HANDLER(op_nop) { NEXT; }
static HANDLER(op_jump) { return jump(w, ip, ip->imm); }
static HANDLER(op_branch_lanes) { return branch(w, ip, *REGISTER(u64, w, ip->a)); }

/* `operation` says that the call is counted. */
static HANDLER(op_call) {
  u32 *returns = REGISTER(u32, w, ip->dst);
  const u32 next = ip->pc + 1;
  BLEND(returns, w->exec, next)
  return LIKELY(!ip->operation) ? jump(w, ip, ip->imm) : counted_call(w, ip);
}

static HANDLER(op_return) {
  V(u32, a)
  const u32 target = a_lanes[__builtin_ctzll(w->exec)];
  MASK_OF(others, LANE(a), a != target)
  if (UNLIKELY(others & w->exec || w->nested || target >= w->program->length)) return return_each(w, ip);
  return jump(w, ip, target);
}

static HANDLER(op_ready) { return leave(w, ip->pc + 1, STATUS_STEPPED); }
LANEWISE(op_scalar_lanes, u64, V(u32, a), MASK_OF(lanes, LANE(a), a != 0) *result = lanes; NEXT;)
#define op_forget op_nop

static __attribute__((noinline)) HANDLER(partial_thread_idx) {
  for (u32 lane = 0, position[3]; lane < LANES; lane++) {
    ls_position(w->group->size, w->index * LANES + lane, position);
    REGISTER(u32, w, ip->dst)[lane] = position[ip->imm];
  }
  return ip + 1;
}

static HANDLER(op_thread_idx) {
  const Dispatch *dispatch = w->group->dispatch;
  if (UNLIKELY(w->group->partial)) return partial_thread_idx(w, ip);
  const u32 *table = dispatch->thread_table + ip->imm * dispatch->table_length + w->index * LANES;
  u32 *result = REGISTER(u32, w, ip->dst);
  EACH_LANE(lane) result[lane] = table[lane];
  NEXT;
}

static HANDLER(op_far_angles) {
  V(f32, a) V(f32, b) MASK_OF(far, LANE(a), fabsf(a) > LARGEST_NEAR_ANGLE)
  f32 *result = REGISTER(f32, w, ip->dst), values[LANES];
  EACH_LANE(lane) values[lane] = b_lanes[lane];
  EACH_BIT(lane, far & w->exec) values[lane] = tidy_f32(math1_f32_table[ip->imm](a_lanes[lane]));
  BLEND(result, w->exec, values[lane])
  return ip + 1;
}

static HANDLER(op_readable) {
  V(u64, a) S(u64, b)
  const Window *window = w->windows + ip->aux;
  u64 farthest = 0;
  EACH_LANE(lane) farthest = MAX(farthest, a_lanes[lane] - window->start);
  if (b > window->size || farthest > window->size - b) return checked_readable(w, ip);
  u32 *result = REGISTER(u32, w, ip->dst);
  EACH_LANE(lane) result[lane] = 1;
  NEXT;
}

static HANDLER(op_conclude) {
  V(u32, a) MASK_OF(holds, LANE(a), a != 0)
  w->exec = holds;
  return NULL;
}

/* The usual case needs no meeting: every lane is here, and nobody watches. */
INLINE bool all_present(const Wave *w) { return w->exec == ALL_LANES && !machine_of(w)->observer; }

static HANDLER(op_shuffle) {
  if (!all_present(w)) return cross_lane(w, ip);
  V(u32, b) V(u32, c) u32 *result = REGISTER(u32, w, ip->dst);
  u32 values[LANES];
  EACH_LANE(lane) values[lane] = b_lanes[lane];
  EACH_LANE(lane) result[lane] = values[c_lanes[lane] % LANES];
  return ip + 1;
}

static HANDLER(op_ballot) {
  if (!all_present(w) || ip->opcode != OP_ballot_sv) return cross_lane(w, ip);
  S(u64, a) V(u32, b) MASK_OF(votes, LANE(b), b != 0)
  u64 *result = REGISTER(u64, w, ip->dst);
  EACH_LANE(lane) result[lane] = a ? votes & a : votes;
  NEXT;
}

static HANDLER(op_wave_sync) { return all_present(w) ? ip + 1 : cross_lane(w, ip); }
#define op_match cross_lane
#define op_fill op_copy

#define GENERATED(name, ...) [OP_##name] = name,
#define WRITTEN(name, handler) [OP_##name] = handler,
const Variant VARIANT = {
    {EACH_SCALAR(GENERATED) EACH_VECTOR(GENERATED) EACH_MASKED(GENERATED) EACH_SCALAR_BRANCH(GENERATED)
         EACH_VECTOR_BRANCH(GENERATED) EACH_BY_HAND(WRITTEN)},
    {load8, load16, load32, load64},
    {store8, store16, store32, store64},
    {private_load8, private_load16, private_load32, private_load64},
    {private_store8, private_store16, private_store32, private_store64},
};
