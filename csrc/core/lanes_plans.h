/* Part of lanes.h: works out access plans, and uses them on vectors that are shifted by a scalar. */

#define ROWS (LANES / ROW_LANES)
#define EACH_ROW(row) _Pragma("GCC unroll 4") for (size_t row = 0; row < ROWS; row++)

/* Keeps `span + size` from wrapping; no object is this large. */
#define HUGE_SPAN BIT(62)

INLINE void plan_rows(Plan *plan, i64 stride) {
  i64 lowest = plan->rows[0], highest = lowest, bits = stride;
  bool broken = false;
  EACH_ROW(row) {
    lowest = MIN(lowest, plan->rows[row]);
    highest = MAX(highest, plan->rows[row]);
    bits |= plan->rows[row];
    broken |= plan->rows[row] != plan->rows[0] + (i64)row * ROW_LANES * stride;
  }
  plan->lowest = lowest;
  plan->span = MIN((u64)(highest - lowest), HUGE_SPAN) + (ROW_LANES - 1) * stride;
  plan->stride = stride;
  plan->low_bits = bits;
  plan->scattered = false;
  plan->broken = broken;
}

/* Rows with no active lane follow one that has some, so that what they hold cannot widen the bounds. */
static __attribute__((noinline)) void drop_idle_rows(Plan *plan, u64 exec) {
  const i64 leader = plan->rows[__builtin_ctzll(exec) / ROW_LANES];
  EACH_ROW(row) if (!(exec >> row * ROW_LANES & 0xffff)) plan->rows[row] = leader;
  plan_rows(plan, plan->stride);
}

/* T is the index's type, U the unsigned one of its size, and KEY the type whose order is the offsets'. */
#define PLAN(T, U, KEY) \
  static __attribute__((noinline)) void scatter_##T(Wave *w, const Instruction *ip, const T *given) { \
    Plan *plan = REGISTER(Plan, w, ip->dst); \
    const i64 scale = ip->imm, key_scale = sizeof(T) == 8 ? scale : 1; \
    /* Inactive lanes follow an active one, so that what they hold cannot widen the bounds. */ \
    const T leader = given[__builtin_ctzll(w->exec)]; \
    T index[LANES]; \
    CHOOSE(index, w->exec, given[lane], leader) \
    KEY lowest = leader * key_scale, highest = lowest; \
    U bits = 0; \
    EACH_LANE(lane) { \
      const KEY key = index[lane] * (KEY)key_scale; \
      lowest = MIN(lowest, key); \
      highest = MAX(highest, key); \
      bits |= index[lane]; \
    } \
    if (__builtin_popcountll(scale) != 1) EACH_LANE(lane) plan->offsets[lane] = (i64)index[lane] * scale; \
    else EACH_LANE(lane) plan->offsets[lane] = (u64)index[lane] << __builtin_ctzll(scale); \
    const i64 rest = sizeof(T) == 8 ? 1 : scale; \
    plan->lowest = lowest * rest; \
    plan->span = MIN((u64)((i64)highest - lowest) * rest, HUGE_SPAN); \
    plan->low_bits = bits * scale; \
    plan->scattered = plan->broken = true; \
  } \
  INLINE void plan_##T(Wave *w, const Instruction *ip, const T *index) { \
    const U step = (U)index[1] - index[0]; \
    if (step >= BIT(24) || (U)(index[ROW_LANES - 1] - (U)index[0]) != step * (ROW_LANES - 1)) \
      return scatter_##T(w, ip, index); \
    U first[ROWS], differences = 0; \
    bool wraps = false; \
    EACH_ROW(row) { \
      first[row] = index[row * ROW_LANES]; \
      wraps |= index[row * ROW_LANES + ROW_LANES - 1] < index[row * ROW_LANES]; \
    } \
    for (u32 k = 0; k < ROW_LANES; k++) \
      EACH_ROW(row) differences |= (index[row * ROW_LANES + k] - k * step) ^ first[row]; \
    if (differences | wraps) return scatter_##T(w, ip, index); \
    Plan *plan = REGISTER(Plan, w, ip->dst); \
    const i64 scale = ip->imm; \
    EACH_ROW(row) plan->rows[row] = (i64)(T)first[row] * scale; \
    plan_rows(plan, step * scale); \
    if (UNLIKELY(w->exec != ALL_LANES) && plan->broken) drop_idle_rows(plan, w->exec); \
  } \
  static HANDLER(op_plan_##T) { \
    plan_##T(w, ip, REGISTER(T, w, ip->a)); \
    NEXT; \
  }
PLAN(i32, u32, i32)
PLAN(u32, u32, u32)
PLAN(u64, u64, i64)

/* The least and greatest of a shifted vector, as exact numbers. No lane wraps if `high` fits T. */
#define SHIFTED_BOUNDS(T) \
  const Plan *unit = REGISTER(Plan, w, ip->a); \
  const u32 shift = *REGISTER(u32, w, ip->b); \
  const i64 low = (T)(shift + unit->lowest), high = low + unit->span;

#define SHIFTED_PLAN(T) \
  static __attribute__((noinline)) HANDLER(plan_afresh_##T) { \
    T index[LANES]; \
    EACH_LANE(lane) index[lane] = REGISTER(u32, w, ip->c)[lane] + *REGISTER(u32, w, ip->b); \
    plan_##T(w, ip, index); \
    return ip + 1; \
  } \
  static HANDLER(op_shifted_plan_##T) { \
    SHIFTED_BOUNDS(T) \
    if (UNLIKELY(unit->scattered || high != (T)high)) return plan_afresh_##T(w, ip); \
    Plan *plan = REGISTER(Plan, w, ip->dst); \
    const i64 scale = ip->imm, moved = low - unit->lowest; \
    EACH_ROW(row) plan->rows[row] = (unit->rows[row] + moved) * scale; \
    plan->lowest = low * scale; \
    plan->span = unit->span * scale; \
    plan->stride = unit->stride * scale; \
    plan->low_bits = (unit->low_bits | moved) * scale; \
    plan->scattered = false; \
    plan->broken = unit->broken; \
    NEXT; \
  }
SHIFTED_PLAN(i32)
SHIFTED_PLAN(u32)

#define SHIFTED_TEST(name, T, sign, always, never) \
  static HANDLER(op_scalar_shifted_##name##_##T) { \
    SHIFTED_BOUNDS(T) \
    const T bound = *REGISTER(T, w, ip->e); \
    u64 holds = always ? ALL_LANES : 0; \
    if (high != (T)high || !(always || never)) { \
      MASK_OF(lanes, , (T)(REGISTER(u32, w, ip->c)[lane] + shift) sign bound) \
      holds = lanes; \
    } \
    *REGISTER(u64, w, ip->dst) = holds ^ (i64)ip->imm; \
    NEXT; \
  }
SHIFTED_TEST(lt, i32, <, high < bound, low >= bound)
SHIFTED_TEST(lt, u32, <, high < bound, low >= bound)
SHIFTED_TEST(le, i32, <=, high <= bound, low > bound)
SHIFTED_TEST(le, u32, <=, high <= bound, low > bound)
SHIFTED_TEST(eq, u32, ==, (low == bound && high == bound), (low > bound || high < bound))
