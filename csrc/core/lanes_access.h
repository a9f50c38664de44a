/* Part of lanes.h: the loads and stores that stay inside the window of last time. */

/* Whether all lanes are aligned and within `reach` of the window. `from` is then the base's offset in it. */
INLINE bool stays_within(const Wave *w, const Instruction *ip, const Plan *plan, u64 size, u64 reach,
                         u64 alignment, u64 *from) {
  const u64 base = *REGISTER(u64, w, ip->a) + ip->imm;
  *from = base - w->windows[ip->aux].start;
  const u64 lowest = *from + plan->lowest;
  return LIKELY(lowest < reach && plan->span + size <= reach - lowest && !((base | plan->low_bits) & alignment));
}

/* What the lanes' offsets are added to in memory, or 0 if the access needs a closer look. */
INLINE uintptr_t fast_origin(const Wave *w, const Instruction *ip, const Plan *plan, u64 size) {
  const Window *window = w->windows + ip->aux;
  u64 from;
  if (!stays_within(w, ip, plan, size, window->reach, ip->alignment, &from)) return 0;
  return (uintptr_t)w->bases[window->space] + window->offset + from;
}

/* The same for a private object, as an offset in a lane's memory. No access here straddles a word. */
INLINE bool private_origin(const Wave *w, const Instruction *ip, const Plan *plan, u64 size, u64 *from) {
  const Window *window = w->windows + ip->aux;
  const bool within = stays_within(w, ip, plan, size, window->private_reach, ip->alignment | ((size - 1) & 3), from);
  *from += window->offset;
  return within;
}

INLINE u8 *private_cell(const Wave *w, u64 offset, u32 lane) {
  return w->bases[SPACE_PRIVATE] + interleaved(offset, lane, LANES);
}

/* Of no more than a page's worth of bytes. */
INLINE bool is_saved(const Machine *m, size_t offset, size_t size) {
  return m->saved_pages[offset >> PAGE_SHIFT] & m->saved_pages[(offset + size - 1) >> PAGE_SHIFT];
}

/* Whether a store may reach a page that the journal has yet to save. */
INLINE bool may_need_saving(const Wave *w, const Instruction *ip, uintptr_t origin, const Plan *plan, u64 size) {
  if (LIKELY(!w->windows[ip->aux].journaled)) return false;
  const Machine *m = machine_of(w);
  const size_t base = origin - (uintptr_t)m->memory;
  if (plan->span + size <= BIT(PAGE_SHIFT)) return !is_saved(m, base + plan->lowest, plan->span + size);
  const size_t row_bytes = (ROW_LANES - 1) * plan->stride + size;
  bool saved = !plan->scattered && row_bytes <= BIT(PAGE_SHIFT);
  EACH_ROW(row) saved = saved && is_saved(m, base + plan->rows[row], row_bytes);
  return !saved;
}

INLINE bool is_traced(const Wave *w, const Instruction *ip) { return UNLIKELY(w->windows[ip->aux].tracing); }

/* False if the access must be traced, and does not simply go on from the last one. */
INLINE bool keeps_to_trail(const Wave *w, const Instruction *ip, uintptr_t origin, const Plan *plan, u64 size,
                           bool write) {
  if (!is_traced(w, ip)) return true;
  if (write && w->windows[ip->aux].tracing == TRACED_WITH_VALUES) return false;
  const uintptr_t start = origin + plan->lowest;
  return w->exec == ALL_LANES && is_one_range(plan, size) &&
         extend_trail(trail_of(w, ip, plan, size, write), (Comb){start, start + plan->span + size, 0, 1});
}

/* The words that the active lanes reach, of the 64 from the plan's lowest on. */
static __attribute__((noinline)) u64 words_reached(const Plan *plan, u64 lanes) {
  u32 words[LANES], bits[LANES], low = 0, high = 0;
  EACH_LANE(lane) words[lane] = ((u32)plan->offsets[lane] - (u32)plan->lowest) / 4;
  CHOOSE(bits, lanes, 1u << words[lane] % 32, 0)
  EACH_LANE(lane) {
    low |= words[lane] < 32 ? bits[lane] : 0;
    high |= words[lane] < 32 ? 0 : bits[lane];
  }
  return (u64)high << 32 | low;
}

INLINE void tell_history(const Wave *w, const Instruction *ip, uintptr_t origin, const Plan *plan, u64 size,
                         bool write) {
  Window *window = w->windows + ip->aux;
  if (write && may_need_saving(w, ip, origin, plan, size) &&
      !is_span_saved(machine_of(w), window, origin + plan->lowest, plan->span + size))
    will_store(w, ip, window, origin, plan, w->exec, size);
  if (!is_traced(w, ip)) return;
  const Comb comb = w->exec == ALL_LANES ? comb_of(plan, LANES, origin, size) : (Comb){0};
  if (size == 4 && plan->scattered && plan->span < 64 * 4 && !((origin | plan->low_bits) % 4) &&
      !w->program->is_suspect)
    mark_words(w->worker, write, origin + plan->lowest, words_reached(plan, w->exec));
  else if (!comb.teeth || !extend_trail(trail_of(w, ip, plan, size, write), comb))
    trace(w, ip, window, origin, plan, w->exec, size, write);
  if (write && UNLIKELY(window->tracing == TRACED_WITH_VALUES))
    window->tracing = note_values(w, window, origin, plan, w->exec, size, REGISTER(u32, w, ip->c));
}

/* The next waves mostly go on along the same rows, too many at once for the processor to notice. */
INLINE void prefetch_beyond(uintptr_t row, size_t stride) {
  for (size_t at = 0; at < ROW_LANES * stride; at += 64)
    __builtin_prefetch((void *)(row + 2 * MAX_LANES * stride + at));
}

/* Inactive lanes touch no memory. M is the type in memory and T the one in registers. */
#define LOAD(cell, value) value = cell
#define STORE(cell, value) cell = value
#define MOVE_ROWS(move, M, stride) \
  EACH_ROW(row) { \
    M *const cells = (M *)(origin + plan->rows[row]); \
    prefetch_beyond((uintptr_t)cells, sizeof(M)); \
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
          if (stride <= 16) prefetch_beyond(start, stride); \
          _Pragma("GCC unroll 16") for (i64 k = 0; k < ROW_LANES; k++) \
            move(*(volatile M *)(start + k * stride), values[k]); \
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

#define MODIFY_EACH(bits, T, operation) \
  { \
    T *const olds = REGISTER(T, w, ip->dst); \
    const T *const values = REGISTER(T, w, ip->c), *const expected = REGISTER(T, w, ip->e); \
    const bool scattered = plan->scattered; \
    EACH_BIT(lane, w->exec) { \
      cell##bits *cell = (cell##bits *)(origin + (scattered ? plan->offsets[lane] : row_offset(plan, lane))); \
      const T old = *cell; \
      *cell = modified(operation, bits / 8, old, values[lane], expected[lane]); \
      olds[lane] = old; \
    } \
  }

#define PRIVATE_MOVERS(bits, T) \
  static void private_load##bits(const Wave *w, void *vector, u64 from, const Plan *plan, u64 lanes) { \
    T *values = vector; \
    if (bits >= 32 && !plan->span) { \
      const u32 *row = (u32 *)private_cell(w, from + plan->lowest, 0); \
      BLEND(values, lanes, bits == 64 ? (u64)row[LANES + lane] << 32 | row[lane] : row[lane]) \
    } else EACH_BIT(lane, lanes) { \
      const u8 *cell = private_cell(w, from + plan_offset(plan, lane), lane); \
      values[lane] = bits == 64 ? (u64)((u32 *)cell)[LANES] << 32 | *(u32 *)cell : *(cell##bits *)cell; \
    } \
  } \
  static void private_store##bits(const Wave *w, void *vector, u64 from, const Plan *plan, u64 lanes) { \
    T *values = vector; \
    if (bits >= 32 && !plan->span) { \
      u32 *row = (u32 *)private_cell(w, from + plan->lowest, 0); \
      BLEND(row, lanes, values[lane]) \
      if (bits == 64) BLEND(row + LANES, lanes, (u64)values[lane] >> 32) \
    } else EACH_BIT(lane, lanes) { \
      u8 *cell = private_cell(w, from + plan_offset(plan, lane), lane); \
      memcpy(cell, values + lane, MIN(bits / 8, 4)); \
      if (bits == 64) ((u32 *)cell)[LANES] = (u64)values[lane] >> 32; \
    } \
  }

#define ACCESSES(bits, T) \
  typedef u##bits __attribute__((aligned(1))) cell##bits; \
  PRIVATE_MOVERS(bits, T) \
  MOVER(load##bits, LOAD, cell##bits, T, const T value = *cell; EACH_OF(k, ROW_LANES) row_values[k] = value;) \
  MOVER(store##bits, STORE, cell##bits, T, *cell = row_values[ROW_LANES - 1];) \
  static __attribute__((noinline)) HANDLER(other_load##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    T *values = REGISTER(T, w, ip->dst); \
    const u64 lanes = w->exec; \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    u64 from; \
    if (origin && is_traced(w, ip)) { \
      tell_history(w, ip, origin, plan, bits / 8, false); \
      if (load##bits##_rows(values, origin, plan, lanes)) NEXT; \
    } \
    if (origin && lanes != ALL_LANES && __builtin_popcountll(lanes) > LANES / (plan->scattered ? 3 : 16)) { \
      /* All lanes are in bounds, and reading them all is faster than picking. */ \
      T all[LANES]; \
      load##bits(all, origin, plan, ALL_LANES); \
      BLEND(values, lanes, all[lane]) \
    } else if (origin) { \
      load##bits##_each(values, origin, plan, lanes); \
    } else if (!private_origin(w, ip, plan, bits / 8, &from)) { \
      return checked_access(w, ip); \
    } else { \
      private_load##bits(w, values, from, plan, lanes); \
    } \
    return ip + 1; \
  } \
  static __attribute__((noinline)) HANDLER(other_store##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    T *values = REGISTER(T, w, ip->c); \
    const u64 lanes = w->exec; \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    u64 from; \
    if (origin) { \
      tell_history(w, ip, origin, plan, bits / 8, true); \
      store##bits(values, origin, plan, lanes); \
    } else if (!private_origin(w, ip, plan, bits / 8, &from)) { \
      return checked_access(w, ip); \
    } else { \
      private_store##bits(w, values, from, plan, lanes); \
    } \
    return ip + 1; \
  } \
  static HANDLER(op_atomic##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    if (!origin) return checked_access(w, ip); \
    tell_history(w, ip, origin, plan, bits / 8, true); \
    if (ip->operation == RMW_ADD) MODIFY_EACH(bits, T, RMW_ADD) \
    else if (ip->operation == RMW_FADD) MODIFY_EACH(bits, T, RMW_FADD) \
    else MODIFY_EACH(bits, T, ip->operation) \
    return ip + 1; \
  } \
  static HANDLER(op_load##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    if (LIKELY(origin && keeps_to_trail(w, ip, origin, plan, bits / 8, false) && \
               load##bits##_rows(REGISTER(T, w, ip->dst), origin, plan, w->exec))) NEXT; \
    return other_load##bits(w, ip); \
  } \
  static HANDLER(op_store##bits) { \
    const Plan *plan = REGISTER(Plan, w, ip->b); \
    const uintptr_t origin = fast_origin(w, ip, plan, bits / 8); \
    if (LIKELY(origin && !may_need_saving(w, ip, origin, plan, bits / 8) && \
               keeps_to_trail(w, ip, origin, plan, bits / 8, true) && \
               store##bits##_rows(REGISTER(T, w, ip->c), origin, plan, w->exec))) NEXT; \
    return other_store##bits(w, ip); \
  } \
  static HANDLER(op_scalar_load##bits) { \
    const uintptr_t origin = fast_origin(w, ip, &(const Plan){0}, bits / 8); \
    if (UNLIKELY(!origin) || is_traced(w, ip)) return checked_access(w, ip); \
    *REGISTER(T, w, ip->dst) = *(cell##bits *)origin; \
    NEXT; \
  }
ACCESSES(8, u32)
ACCESSES(16, u32)
ACCESSES(32, u32)
ACCESSES(64, u64)
