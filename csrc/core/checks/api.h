/* What Python calls to check and profile a run. docs/checks.md states the rules. */
#pragma once
#include "../api.h"

typedef struct Checker Checker;

/* What an instruction does with an operand that nothing has set. */
typedef enum {
  RULE_USE,     /* computes with it */
  RULE_DECIDE,  /* branches on it */
  RULE_COPY,    /* passes it on */
  RULE_RESHAPE, /* passes on some of its bits */
  RULE_AND,     /* the same, but for lanes where the other operand is zero */
  RULE_OR,      /* may be filling in a bit-field */
  RULE_SELECT,  /* passes on the operand that it chooses */
  RULE_ACCESS,  /* needs all but its data, which is judged with the access */
  /* The rest have work to do even when all their operands are set. */
  RULE_UNDEFINE, /* declares a variable, or returns from a function */
  RULE_FORGET,   /* declares a local object */
  RULE_MEET      /* is judged when its lanes meet */
} Rule;

typedef enum {
  SITE_MASKED = 1,    /* leaves its result's inactive lanes alone */
  SITE_SCALAR = 2,    /* has one result for all lanes */
  SITE_RESULT = 4,    /* an atomic whose result is read */
  SITE_DECIDES = 8,   /* a load whose value can reach a branch */
  SITE_POLLS = 16,    /* the load that a wait loop repeats */
  SITE_MAY_PEEK = 32, /* a plain load that an atomic can follow */
  SITE_PEEKS = 64,    /* one that was seen to prepare an atomic on the same address */
  SITE_EXITS = 128,   /* nothing is left to do from here on */
  SITE_SHUFFLE = 256,
  SITE_VOTE = 512,
  SITE_FILL = 1024,
  SITE_COMPUTES = 2048, /* only turns registers into a register */
  SITE_ADDS = 4096      /* the store of a `+=` or `++` */
} SiteTrait;

typedef struct {
  uint64_t turn;
  uint32_t shape, stamp;
} CachedStamp;

/* An instruction, as the checks see it. Registers are numbered from 2: 0 is no operand, 1 no result. */
typedef struct {
  uint32_t result, operands[4];
  uint16_t traits;
  uint8_t rule;
} Site;

/* The first three are differences from the pc before, so that a run of instructions changes only its ends. */
typedef struct {
  int64_t instructions, lanes, waiting;
  uint64_t polls, atomics, global_accesses, segments, shared_accesses, bank_conflicts;
} Counters;

/* A kernel's tables, by pc. Python owns them. */
typedef struct {
  Site *sites;
  CachedStamp *stamps; /* two for each pc: read, write */
  Counters *counters;  /* and one after the last */
  /* By local object: a register that is unset in the lanes that have returned from its function, or 0. */
  uint32_t *frames;
  uint32_t register_count;
} Tables;

/* A stream operation that has started. */
typedef struct {
  uint64_t dispatch; /* 0 for a copy, or an access by the host */
  Tables *tables;
  uint32_t grid[3], cluster[3];
  uint32_t timeline /* 0 is the host's own */, tick;
  const uint32_t *follows; /* by timeline: the last tick that is ordered before this one */
  uint32_t timelines;
  uint32_t first_rival; /* the earliest activity that is not ordered before it, or 0 */
} Operation;

typedef enum {
  ACCESS_WRITE = 1,
  ACCESS_VOLATILE = 2,
  ACCESS_ATOMIC = 4,
  ACCESS_NARROW = 8,  /* an atomic of workgroup scope */
  ACCESS_SIGNAL = 16, /* may be talking to the host */
  ACCESS_POLL = 32,
  ACCESS_FENCED = 64,     /* a plain store right after a fence: it may be a flag */
  ACCESS_WHOLE_WAVE = 128 /* every active lane stores the same value at the same address */
} AccessTrait;

/* One work-item's part in an incident; for a copy or the host only `activity` and `traits` count. */
typedef struct {
  uint32_t activity, group, pc; /* `group` is the flat block index */
  uint8_t wave, lane, traits;
} Party;

typedef enum {
  CAUSE_UNORDERED,
  CAUSE_NO_FENCE,
  CAUSE_NARROW_FENCE,
  CAUSE_UNSET,
  CAUSE_READ_ONLY,
  CAUSE_RETURNED,
  CAUSE_BARRIER_MISSED,
  CAUSE_BARRIER_ELSEWHERE,
  CAUSE_GROUPS_ENDED,
  CAUSE_LANES_ABSENT,
  CAUSE_CALLER_UNNAMED,
  CAUSE_SOURCE_ABSENT
} Cause;

typedef struct {
  uint32_t space, object; /* as in Window */
  uint64_t offset;
} Spot;

/* The first sighting of a bug at a pair of instructions, and how often it came. */
typedef struct {
  Cause cause;
  bool doubtful; /* no bug if the plain read turns out to be SITE_PEEKS: ask when the kernel has ended */
  bool in_memory;
  Party here, there;
  Spot spot;
  uint64_t clock, wave, lanes, count;
  uint64_t absent; /* lanes; for a barrier, the number of work-items or workgroups */
  uint64_t members;
  uint64_t last_clock, key;
  uint32_t next;
} Incident;

typedef struct {
  Incident *incidents;
  uint32_t count;
  bool exhausted; /* memory ran out, and something went unchecked */
} Log;

typedef struct {
  bool checks, profile, lock_step;
  uint32_t segment_bytes;
  uint32_t first_new_object; /* earlier allocations count as set */
  uint32_t fewest_records;   /* the history that is kept for even the smallest program */
} CheckOptions;

/* Becomes the machine's observer. Work that is under way counts as correct so far. */
Checker *ls_checks_attach(Machine *machine, const CheckOptions *options);
void ls_checks_count(Checker *checker, bool profile);
void ls_checks_detach(Checker *checker);
/* A new incident stops the run at the next instruction, unless this is called first. */
const Log *ls_checks_log(Checker *checker);

/* Returns the activity's number, counting from 1, or 0 if memory has run out. */
uint32_t ls_checks_begin(Checker *checker, const Operation *operation);
void ls_checks_end(Checker *checker, uint32_t activity);
/* All activities have ended, and all that follow are ordered after them. */
void ls_checks_settle(Checker *checker);

/* Tracks a read or write by a copy or by the host. `before`, if given, is what a write replaced. */
void ls_checks_transfer(Checker *checker, uint32_t activity, const GlobalObject *object, uint64_t offset,
                        uint64_t size, bool write, const uint8_t *before);
/* Bytes become as set as their source is; wholly set, if there is none. */
void ls_checks_define(Checker *checker, const GlobalObject *target, uint64_t offset, uint64_t size,
                      const GlobalObject *source, uint64_t source_offset);
/* An object that the host can write directly always counts as set. */
void ls_checks_trust(Checker *checker, const GlobalObject *object);
/* Kernels may only read it. */
void ls_checks_protect(Checker *checker, const GlobalObject *object);
void ls_checks_free(Checker *checker, uint32_t object);
