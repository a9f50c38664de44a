/* Part of lanes.h: access plans, and the loads and stores that stay inside the window of last time. */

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

/* T is the index's type, U the unsigned one of its size, and KEY the type whose order is the offsets'. */
#define PLAN(T, U, KEY) \
  static __attribute__((noinline)) HANDLER(scatter_##T) { \
    const T *index = REGISTER(T, w, ip->a); \
    Plan *plan = REGISTER(Plan, w, ip->dst); \
    const i64 scale = ip->imm, key_scale = sizeof(T) == 8 ? scale : 1; \
    KEY lowest = index[0] * key_scale, highest = lowest; \
    U bits = 0; \
    EACH_LANE(lane) { \
      const KEY key = index[lane] * (KEY)key_scale; \
      lowest = MIN(lowest, key); \
      highest = MAX(highest, key); \
      bits |= index[lane]; \
    } \
    EACH_LANE(lane) plan->offsets[lane] = (i64)index[lane] * scale; \
    const i64 rest = sizeof(T) == 8 ? 1 : scale; \
    plan->lowest = lowest * rest; \
    plan->span = MIN((u64)((i64)highest - lowest) * rest, HUGE_SPAN); \
    plan->low_bits = bits * scale; \
    plan->scattered = plan->broken = true; \
    NEXT; \
  } \
  static HANDLER(op_plan_##T) { \
    const T *index = REGISTER(T, w, ip->a); \
    const U step = (U)index[1] - index[0]; \
    if (step >= BIT(24) || (U)(index[ROW_LANES - 1] - (U)index[0]) != step * (ROW_LANES - 1)) return scatter_##T(w, ip); \
    U first[ROWS], differences = 0; \
    bool wraps = false; \
    EACH_ROW(row) { \
      first[row] = index[row * ROW_LANES]; \
      wraps |= index[row * ROW_LANES + ROW_LANES - 1] < index[row * ROW_LANES]; \
    } \
    for (u32 k = 0; k < ROW_LANES; k++) EACH_ROW(row) differences |= (index[row * ROW_LANES + k] - k * step) ^ first[row]; \
    if (differences | wraps) return scatter_##T(w, ip); \
    Plan *plan = REGISTER(Plan, w, ip->dst); \
    const i64 scale = ip->imm; \
    EACH_ROW(row) plan->rows[row] = (i64)(T)first[row] * scale; \
    plan_rows(plan, step * scale); \
    NEXT; \
  }
PLAN(i32, u32, i32)
PLAN(u32, u32, u32)
PLAN(u64, u64, i64)

/* Where the access starts in memory, or 0 unless all lanes are aligned and within `reach` of the window. */
INLINE uintptr_t fast_origin(const Wave *w, const Instruction *ip, const Plan *plan, u64 size) {
  const Window *window = w->windows + ip->aux;
  const u64 base = *REGISTER(u64, w, ip->a) + ip->imm, from = base - window->start, lowest = from + plan->lowest;
  if (UNLIKELY(lowest >= window->reach || plan->span + size > window->reach - lowest ||
               (base | plan->low_bits) & ip->alignment))
    return 0;
  return (uintptr_t)w->bases[window->space] + window->offset + from;
}

/* The row of words that all lanes address in a private object, or NULL. */
INLINE u32 *private_row(const Wave *w, const Instruction *ip, const Plan *plan, u64 size) {
  const Window *window = w->windows + ip->aux;
  const u64 address = *REGISTER(u64, w, ip->a) + ip->imm + plan->lowest, from = address - window->start;
  if (size < 4 || plan->span || from >= window->private_reach || size > window->private_reach - from ||
      address & (ip->alignment | 3))
    return NULL;
  return (u32 *)w->bases[SPACE_PRIVATE] + (window->offset + from) / 4 * LANES;
}

/* Inactive lanes touch no memory. M is the type in memory and T the one in registers. */
#define LOAD(cell, value) value = cell
#define STORE(cell, value) cell = value
#define MOVE_ROWS(move, M, stride) \
  EACH_ROW(row) { \
    M *const cells = (M *)(origin + plan->rows[row]); \
    EACH_OF(k, ROW_LANES) move(cells[(size_t)k * (stride)], values[row * ROW_LANES + k]); \
  }
#define MOVER(name, move, M, T, same_cell) \
  static __attribute__((noinline)) void name##_each(T *values, uintptr_t origin, const Plan *plan, u64 lanes) { \
    if (plan->scattered && lanes == ALL_LANES) { \
      _Pragma("GCC unroll 16") for (size_t lane = 0; lane < LANES; lane++) \
        move(*(volatile M *)(origin + plan->offsets[lane]), values[lane]); \
    } else if (plan->scattered) { \
      EACH_BIT(lane, lanes) move(*(M *)(origin + plan->offsets[lane]), values[lane]); \
    } else { \
      const i64 stride = plan->stride; \
      for (size_t row = 0; row < ROWS; row++, values += ROW_LANES) { \
        const uintptr_t start = origin + plan->rows[row]; \
        const u32 active = lanes >> row * ROW_LANES & 0xffff; \
        if (active == 0xffff && stride == sizeof(M)) { \
          EACH_OF(k, ROW_LANES) move(((M *)start)[k], values[k]); \
        } else if (active == 0xffff) { \
          _Pragma("GCC unroll 16") for (i64 k = 0; k < ROW_LANES; k++) move(*(volatile M *)(start + k * stride), values[k]); \
        } else { \
          EACH_BIT(k, active) move(*(M *)(start + k * stride), values[k]); \
        } \
      } \
    } \
  } \
  INLINE bool name##_rows(T *values, uintptr_t origin, const Plan *plan, u64 lanes) { \
    if (lanes != ALL_LANES || plan->scattered) return false; \
    if (plan->stride == sizeof(M)) { \
      MOVE_ROWS(move, M, 1) \
    } else if (plan->stride == 0) { \
      EACH_ROW(row) { \
        M *const cell = (M *)(origin + plan->rows[row]); \
        T *const row_values = values + row * ROW_LANES; \
        same_cell \
      } \
    } else { \
      return false; \
    } \
    return true; \
  } \
  static void name(void *values, uintptr_t origin, const Plan *plan, u64 lanes) { \
    if (!name##_rows(values, origin, plan, lanes)) name##_each(values, origin, plan, lanes); \
  }

#define ACCESSES(bits, T) \
  typedef u##bits __attribute__((aligned(1))) cell##bits; \
  MOVER(load##bits, LOAD, cell##bits, T, const T value = *cell; EACH_OF(k, ROW_LANES) row_values[k] = value;) \
  MOVER(store##bits, STORE, cell##bits, T, *cell = row_values[ROW_LANES - 1];) \
  static __attribute__((noinline)) HANDLER(other_load##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    T *values = REGISTER(T, w, ip->dst); \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    const u32 *row = origin ? NULL : private_row(w, ip, plan, bits / 8); \
    const u64 lanes = w->exec; \
    if (origin) load##bits##_each(values, origin, plan, lanes); \
    else if (!row) return checked_access(w, ip); \
    else BLEND(values, lanes, bits == 64 ? (u64)row[LANES + lane] << 32 | row[lane] : row[lane]) \
    return ip + 1; \
  } \
  static __attribute__((noinline)) HANDLER(other_store##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    T *values = REGISTER(T, w, ip->c); \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    u32 *row = origin ? NULL : private_row(w, ip, plan, bits / 8); \
    const u64 lanes = w->exec; \
    if (origin) { \
      if (w->saved_pages && w->windows[ip->aux].space == SPACE_GLOBAL) will_store(w, origin, plan, lanes, bits / 8); \
      store##bits(values, origin, plan, lanes); \
    } else if (row) { \
      BLEND(row, lanes, values[lane]) \
      if (bits == 64) BLEND(row + LANES, lanes, (u64)values[lane] >> 32) \
    } else { \
      return checked_access(w, ip); \
    } \
    return ip + 1; \
  } \
  static HANDLER(op_load##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    if (LIKELY(origin && load##bits##_rows(REGISTER(T, w, ip->dst), origin, plan, w->exec))) NEXT; \
    return other_load##bits(w, ip); \
  } \
  static HANDLER(op_store##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    if (LIKELY(origin && !w->saved_pages && store##bits##_rows(REGISTER(T, w, ip->c), origin, plan, w->exec))) NEXT; \
    return other_store##bits(w, ip); \
  } \
  static HANDLER(op_scalar_load##bits) { \
    const uintptr_t origin = fast_origin(w, ip, &(const Plan){0}, bits / 8); \
    if (UNLIKELY(!origin)) return checked_access(w, ip); \
    *REGISTER(T, w, ip->dst) = *(cell##bits *)origin; \
    NEXT; \
  }
ACCESSES(8, u32)
ACCESSES(16, u32)
ACCESSES(32, u32)
ACCESSES(64, u64)

#define op_atomic8 checked_access
#define op_atomic16 checked_access
#define op_atomic32 checked_access
#define op_atomic64 checked_access
