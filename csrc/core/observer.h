/* How the checks watch a run. While Machine.observer is set, the core runs on one thread, a few instructions
   at a time. Any callback may be NULL. Advance Machine.epoch after changing the observer. */
#pragma once
#include "core.h"

/* The lanes of one instruction that reach one object, all in bounds. */
typedef struct {
  const Instruction *instruction;
  const Window *window;
  const Plan *plan;
  u64 base; /* see access_offset */
  u64 lanes;
  u64 size; /* bytes for each lane */
  bool write;
  /* What a load, store or atomic moves: a vector of u64 for size 8, else of u32. For a scalar load or a
     copy or fill it is NULL. A copy is a read and then a write, for one lane at a time. */
  const void *values;
  u64 changed; /* after an atomic: the lanes that altered memory */
} Access;

/* A lane's offset in the object; byte_in gives the memory there. */
INLINE u64 access_offset(const Access *access, u32 lane) { return access->base + plan_offset(access->plan, lane); }

/* Lanes that have met at cross-lane operations, perhaps at several pcs. The arrays go by lane. */
typedef struct {
  u64 lanes;
  const Instruction *const *instructions;
  const u64 *members; /* as given: 0 names no lane in particular */
  const u32 *sources; /* of shuffles */
} Meeting;

struct Observer {
  /* Before an instruction. Returns how many in a row, up to `most`, may run before the next call. 0 stops
     the run there with EVENT_REPORT; the call is then not repeated. */
  u32 (*instruction)(Wave *, const Instruction *, u32 most);
  /* After `lanes` have run `count` instructions in a row from `pc`. Without `instruction`, the core runs
     from jump to jump, and may leave accesses to private memory untold. */
  void (*ran)(Wave *, u32 pc, u64 count, u64 lanes);
  /* Before a load or store; after an atomic, whose old values are then in its result. */
  void (*access)(Wave *, const Access *);
  void (*meeting)(Wave *, const Meeting *);
  void (*fence)(Wave *, const Instruction *);
  /* The lanes in exec reach a barrier, whose scope is the instruction's. */
  void (*arrival)(Wave *, const Instruction *);
  /* A workgroup is let through; each of its waves still stands at its barrier. */
  void (*release)(Machine *, Group *, u32 scope);
  void (*group_start)(Machine *, Group *);
  void (*group_end)(Machine *, Group *);
  void (*wave_end)(Wave *);
};

#define NOTIFY(machine, callback, ...) \
  do { \
    const Observer *observer_ = observer_of(machine); \
    if (UNLIKELY(observer_) && observer_->callback) observer_->callback(__VA_ARGS__); \
  } while (0)
