/* What the core's own files share. */
#pragma once
#include <string.h>

#include "api.h"
#include "isa.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;
typedef float f32;
typedef double f64;

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define INLINE static inline __attribute__((always_inline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define BIT(n) ((u64)1 << (n))
#define NEVER UINT64_MAX
#define PAGE_SHIFT 12
#define CLOCKS_PER_INSTRUCTION 16 /* for clock(): keeps timed waits short; it is no GPU's rate */

#define EACH_BIT(bit, mask) \
  for (u64 rest_ = (mask), bit; rest_ && (bit = __builtin_ctzll(rest_), 1); rest_ &= rest_ - 1)

#define WAVE_HEADER ((sizeof(Wave) + 63) / 64 * 64)
#define REGISTER(type, wave, offset) ((type *)((u8 *)(wave) + WAVE_HEADER + (offset)))
#define HANDLER(name) const Instruction *name(Wave *w, const Instruction *ip)

typedef enum { PLACE_NONE, PLACE_SCALAR32, PLACE_SCALAR64, PLACE_VECTOR32, PLACE_VECTOR64, PLACE_PLAN } Place;

typedef struct {
  const char *name;
  u8 kind, masked, access_size, result, operands[4];
} Description;

extern const Description descriptions[OPCODE_COUNT];

#define ROW_LANES 16

/* The offsets of a wave's access, analysed once for all the accesses that share them. Unless they are
   `scattered`, each row of 16 lanes goes up by `stride` from its own start. */
typedef struct {
  i64 lowest;
  u64 span;
  i64 stride;
  u8 low_bits; /* of all offsets, or'ed */
  bool scattered;
  bool broken; /* they are scattered, or some row does not continue the one before */
  i64 rows[MAX_LANES / ROW_LANES];
  i64 offsets[];
} Plan;

_Static_assert(sizeof(Plan) == ISA_PLAN_HEADER, "the lowering sizes plans");

INLINE i64 row_offset(const Plan *plan, u32 lane) {
  return plan->rows[lane / ROW_LANES] + lane % ROW_LANES * plan->stride;
}
INLINE i64 plan_offset(const Plan *plan, u32 lane) {
  return plan->scattered ? plan->offsets[lane] : row_offset(plan, lane);
}

INLINE bool has_dense_rows(const Plan *plan, u64 size) { return !plan->scattered && (u64)plan->stride <= size; }
INLINE bool is_one_range(const Plan *plan, u64 size) { return !plan->broken && has_dense_rows(plan, size); }

/* Just what a whole wave accesses, with no teeth if that is no comb. Rows may continue each other in twos or
   fours. In a tile those lie evenly apart, and in a transposed one side by side. */
INLINE Comb comb_of(const Plan *plan, u32 lanes, uintptr_t origin, u64 size) {
  if (plan->scattered) return (Comb){0};
  const uintptr_t start = origin + plan->lowest;
  const u32 rows = lanes / ROW_LANES;
  const u32 along = !plan->broken ? rows : plan->rows[1] == plan->rows[0] + ROW_LANES * plan->stride ? 2 : 1;
  const u32 across = along == 1 ? rows : along == rows ? 1 : 2;
  const i64 step = across > 1 ? plan->rows[along] - plan->rows[0] : 0;
  for (u32 row = along + 1; row < rows; row++)
    if (plan->rows[row] != plan->rows[row - along] + step) return (Comb){0};
  if (has_dense_rows(plan, size) && step >= 0)
    return (Comb){start, start + (along * ROW_LANES - 1) * plan->stride + size, step, across};
  if (across == 1 || step == (i64)size) return (Comb){start, start + across * size, plan->stride, along * ROW_LANES};
  return (Comb){0};
}

/* Calls `visit(offset, bytes)` on the one cell that all lanes share, on each row of a whole wave whose rows are dense,
   or else on each lane. */
#define EACH_RANGE(w, plan, lanes, size, visit) \
  if (!plan->span) \
    visit(plan->lowest, size); \
  else if (lanes != low_bits(w->program->lanes) || !has_dense_rows(plan, size)) \
    EACH_BIT(lane, lanes) visit(plan_offset(plan, lane), size); \
  else \
    for (u32 row = 0; row < w->program->lanes / ROW_LANES; row++) \
      visit(plan->rows[row], (ROW_LANES - 1) * plan->stride + size);

/* Moves `lanes` between a vector register and `origin` plus their offsets. */
typedef void (*Mover)(void *values, uintptr_t origin, const Plan *plan, u64 lanes);
/* The same for private memory, where `from` is an offset in each lane's own. No access may straddle a word. */
typedef void (*PrivateMover)(const Wave *w, void *values, u64 from, const Plan *plan, u64 lanes);

/* The code for one wave size on one vector unit. Movers go by the logarithm of the access size. */
struct Variant {
  Handler handlers[OPCODE_COUNT];
  Mover loads[4], stores[4];
  PrivateMover private_loads[4], private_stores[4];
};

INLINE u64 low_bits(u32 count) { return count >= 64 ? ~(u64)0 : BIT(count) - 1; }
INLINE u64 executed(const Wave *w) { return w->pc + w->skew; }
INLINE u64 executed_before(const Wave *w, const Instruction *ip) { return ip->pc + w->skew; }
INLINE u64 wave_id(const Wave *w) { return w->group->first_wave + w->index; }
INLINE Machine *machine_of(const Wave *w) { return w->worker->machine; }
INLINE const Observer *observer_of(const Machine *m) { return m->replaying ? NULL : m->observer; }
INLINE u64 followed_wave(const Machine *m) { return m->replaying ? m->replay.followed : m->steering.focus; }
INLINE bool heeds_traps(const Machine *m, const Wave *w) {
  return m->steering.traps && (!followed_wave(m) || followed_wave(m) == wave_id(w));
}
INLINE u64 mix(u64 hash, u64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
  return hash ^ hash >> 29;
}

/* One lane of a register, wherever it lives. */
INLINE u64 lane_of(const Wave *w, u32 offset, Place place, u32 lane) {
  if (place <= PLACE_SCALAR64) lane = 0;
  if (place == PLACE_SCALAR64 || place == PLACE_VECTOR64) return REGISTER(u64, w, offset)[lane];
  return place == PLACE_NONE ? 0 : REGISTER(u32, w, offset)[lane];
}

INLINE u64 operand(const Wave *w, const Instruction *ip, u32 n, u32 lane) {
  return lane_of(w, (&ip->dst)[n + 1], descriptions[ip->opcode].operands[n], lane);
}

INLINE const Instruction *leave(Wave *w, u32 pc, Status status) {
  w->pc = pc;
  w->status = status;
  return NULL;
}

/* Completes `ip` and goes on at `target` with the lanes in exec. */
INLINE const Instruction *go(Wave *w, const Instruction *ip, u32 target) {
  w->skew += (i64)ip->pc + 1 - target;
  return LIKELY((u64)(target + w->skew) < w->limit) ? w->code + target : leave(w, target, STATUS_JUMPED);
}

/* arena.c */
/* Zeros that take no memory until they are written, or NULL. */
void *map_zeros(size_t size);
void *arena_take(Machine *m, size_t size);
u8 *arena_end_of(const void *block, size_t size);
/* Shrinks the arena, so that snapshots are small again. No block from `end` on may be in use, but for the units. */
void arena_cut(Machine *m, const u8 *end);
void arena_give(Machine *m, void *block, size_t size);

/* paths.c */
void add_path(Wave *w, u32 pc, u64 lanes);
u64 take_path(Wave *w, u32 pc, u64 lanes);
void find_next_wait(Wave *w);
const Instruction *run_lowest_path(Wave *w, const Instruction *ip);
const Instruction *rejoin(Wave *w, const Instruction *ip, u32 target);
const Instruction *diverge(Wave *w, const Instruction *ip, u64 taken);
Event *raise_event(Wave *w, EventKind kind, u32 pc, u64 lanes);
/* Raises a fault before `ip`, or returns NULL if the program is to carry on past it. */
Event *raise_fault(Wave *w, const Instruction *ip, u32 fault, u64 lanes);
/* What op_call and op_return leave to do, where depths are counted or lanes return to several places. */
HANDLER(counted_call);
HANDLER(return_each);
HANDLER(op_end);
HANDLER(op_fault);
HANDLER(op_spin);
HANDLER(op_observe);
HANDLER(op_service);
HANDLER(op_clock);

INLINE const Instruction *jump(Wave *w, const Instruction *ip, u32 target) {
  return LIKELY(target < w->next_wait) ? go(w, ip, target) : rejoin(w, ip, target);
}

/* sync.c */
HANDLER(op_barrier);
HANDLER(op_fence);
HANDLER(cross_lane);
void meet(Wave *w, u64 lanes);
/* The syncing lanes whose live members are all syncing too, with the same mask. */
u64 ready_to_meet(const Wave *w);
void check_barrier(Machine *m, Group *group);
void check_wider_barriers(Machine *m, Dispatch *dispatch, Cluster *cluster);

/* windows.c */
/* The live or dead object that is last to start at or before `address`, or NULL. */
GlobalObject *object_at(const Machine *m, u64 address);
bool find_window(Wave *w, u64 address, Window *window);
size_t last_write_slot(const Group *group, u64 address);

/* Points a wave at the windows that `program`'s accesses last used on this worker. */
INLINE void attach_windows(const Machine *m, Worker *worker, Wave *w, Program *program) {
  WindowCache *cache = &program->caches[worker->index];
  if (UNLIKELY(cache->dispatch != w->group->dispatch->id || cache->epoch != m->epoch)) {
    memset(cache->windows, 0, program->window_count * sizeof(Window));
    cache->dispatch = w->group->dispatch->id;
    cache->epoch = m->epoch;
  }
  w->windows = cache->windows;
  w->worker = worker;
}

/* A private object's lanes are interleaved in words of 4 bytes, so that one index is one row. */
INLINE u64 interleaved(u64 offset, u32 lane, u32 lanes) { return (offset / 4 * lanes + lane) * 4 + offset % 4; }

INLINE u8 *byte_in(const Wave *w, const Window *window, u64 offset, u32 lane) {
  uintptr_t base = window->peer ? (uintptr_t)window->peer->shared : (uintptr_t)w->bases[window->space];
  offset += window->offset;
  if (window->space == SPACE_PRIVATE) offset = interleaved(offset, lane, w->program->lanes);
  return (u8 *)(base + offset);
}

/* access.c */
HANDLER(checked_access);
HANDLER(op_copy);
HANDLER(checked_readable);

/* dispatcher.c */
#define ANY_UNIT UINT32_MAX
/* `only` is the one unit where room may have appeared, or ANY_UNIT. */
void admit(Machine *m, u32 only);
void enqueue(State *state, Group *group, bool at_front);
void retire(Machine *m, Group *group);
void discard_dispatch(Machine *m, Dispatch *dispatch);
/* Gives up the memory of waves that have ended, unless some workgroup has started. */
void shed_spares(Machine *m);
u32 random_below(Machine *m, u32 bound);

/* waves.c */
bool start_group(Machine *m, Worker *worker, Group *group);
Wave *start_wave(Machine *m, Worker *worker, Group *group, u32 index);
void end_wave(Machine *m, Worker *worker, Wave *w);
void discard_spares(Machine *m, Dispatch *dispatch);

/* turns.c */
i32 next_in_turn(Group *group, u64 candidates);
/* Runs wave `index`, and those after it while they end or reach barriers. With a focus, only that one. */
Status run_turn(Machine *m, Worker *worker, Group *group, i32 index, u64 *clock, u64 until);

/* scheduler.c */
/* Sends the first workgroup of the run queue to its back. */
void end_turn(State *state);

/* shortcuts.c */
/* Whether one dispatch has run for a while, alone and unobserved, and a history could take back what follows. */
bool may_take_shortcuts(const Machine *m);
/* Whether a dispatch's next workgroups are likely to end within their first turns, and would not mind leftovers. */
bool may_keep_leftovers(const Machine *m, const Dispatch *dispatch);
/* The same for one workgroup that is about to have its turn on the only thread. */
bool will_end_unseen(const Machine *m, const Group *group);
/* A fault has no effect, so the wave that has met one can meet it again. */
void withdraw_event(Group *group);

/* parallel.c */
/* Calls `work` on this thread, and at the same time on as many more as it can get, up to `most` in all. */
void run_on_threads(u32 most, void *(*work)(void *), void *argument);
/* False if threads would not help or could be noticed. */
bool may_run_in_parallel(const Machine *m);
/* False if the history could not replay what the threads have done. */
bool run_in_parallel(Machine *m);

/* program.c */
HANDLER(op_trap);
/* The active lanes for which a trap at `pc` fires; none if there is no trap. */
u64 trap_lanes(Wave *w, u32 pc);

/* history/journal.c */
/* Whether all pages of some bytes in a window are saved. The window keeps a run of such pages. */
bool is_span_saved(const Machine *m, Window *window, uintptr_t start, u64 size);
/* Saves the pages that a store is about to change. */
void will_store(const Wave *w, const Instruction *ip, const Window *window, uintptr_t origin, const Plan *plan,
                u64 lanes, u64 size);

/* history/footprints.c */
bool start_footprints(Machine *m, u32 workers, const Program *program);
void clear_footprint(const Worker *worker);
/* A tile's rows are continued by the wave with the same index in the next workgroup. */
INLINE Comb *trail_of(const Wave *w, const Instruction *ip, const Plan *plan, u64 size, bool write) {
  const u32 index = plan->broken && has_dense_rows(plan, size) ? w->index : 0;
  return &w->worker->trails[write][(ip->aux + 9 * index) % TRAILS];
}
/* Takes in an access that widens the trail's teeth, repeats them, or adds more like them. */
INLINE bool extend_trail(Comb *trail, Comb next) {
  if (trail->teeth == next.teeth && trail->pitch == next.pitch) {
    if (trail->end == next.start) return trail->end = next.end, true;
    if (trail->end == next.end && trail->start <= next.start) return true;
  }
  if (trail->end - trail->start != next.end - next.start) return false;
  const bool is_second = trail->teeth == 1 && next.teeth == 1 && next.start > trail->end;
  const u64 pitch = is_second ? next.start - trail->start : trail->pitch;
  if (next.start != trail->start + trail->teeth * pitch || (next.teeth > 1 && next.pitch != pitch)) return false;
  trail->pitch = pitch;
  trail->teeth += next.teeth;
  return true;
}
void trace(const Wave *w, const Instruction *ip, const Window *window, uintptr_t origin, const Plan *plan, u64 lanes,
           u64 size, bool write);
/* Marks some of the 64 words from `start` on. Not for a suspect program, whose marks may be finer. */
void mark_words(const Worker *worker, bool write, uintptr_t start, u64 words);
void complete_footprint(Worker *worker);

/* history/races.c */
/* Hears of each global object that an instruction reaches. True if such accesses are to be traced. */
bool note_use(const Wave *w, const Instruction *ip, const Window *window, bool write);
/* Hears of a traced store in a suspect program, and says how to trace the next to that object. `values`
   is its vector register, or NULL. */
Tracing note_values(const Wave *w, const Window *window, uintptr_t origin, const Plan *plan, u64 lanes, u64 size,
                    const u32 *values);
/* Ends a stretch. True if the order of its threads cannot have mattered. */
bool footprints_are_apart(Machine *m, u32 workers, const Dispatch *dispatch);

/* history/replay.c */
Status park_again(Machine *m, Wave *w);
