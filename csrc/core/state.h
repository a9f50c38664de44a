/* The core's data. Python sees these declarations too, so they stay plain C. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_LANES 64
#define MAX_GROUP_WAVES 64
#define MAX_CLUSTER 64
#define MAX_SIMDS 8
#define MAX_WORKERS 64
#define SIZE_CLASSES 256
#define LAST_WRITES 1024
#define TRAILS 64

typedef struct Instruction Instruction;
typedef struct Wave Wave;
typedef struct Group Group;
typedef struct Dispatch Dispatch;
typedef struct Machine Machine;
typedef struct Probe Probe;
typedef struct Journal Journal;
typedef struct Observer Observer;
typedef struct Variant Variant;

/* Returns the next instruction, or NULL after setting the wave's pc and status. */
typedef const Instruction *(*Handler)(Wave *, const Instruction *);

struct Instruction {
  Handler run;
  uint32_t dst, a, b, c, e; /* offsets in the register file */
  int32_t imm;              /* a number, an address offset, or a jump's target */
  uint32_t aux;             /* an access's window, or a branch's other target */
  uint32_t pc;
  uint16_t opcode;
  uint8_t flags, alignment /* as a mask */, scope, operation;
};

/* What of an access goes into its thread's footprint. */
typedef enum { UNTRACED, TRACED, TRACED_WITH_VALUES } Tracing;

/* One object, as last found by an access. Its bytes start at `offset` from the wave's base for `space`. */
typedef struct {
  uint64_t start;
  uint64_t reach; /* `size` where the fast path may be used, else 0 */
  uintptr_t offset;
  uint64_t size;
  uint64_t private_reach; /* as `reach`, for private objects */
  Group *peer;            /* the owner, if this is another workgroup's shared memory */
  uint32_t object;        /* an allocation's id, or an index in Program.objects */
  uint32_t saved_from, saved_to; /* these of its pages are known to be in the journal */
  uint8_t space;
  bool journaled;         /* a store may reach a page that the journal has yet to save */
  uint8_t tracing;        /* a Tracing */
} Window;

/* A shared array, a local in memory, or a kernel argument passed as a whole. */
typedef struct {
  uint32_t offset, size;
  uint32_t frame_size; /* nonzero in a recursive function: the distance to the next depth's copy */
  uint8_t space;
  bool dynamic;
} LocalObject;

typedef struct {
  uint64_t address, size;
  uint8_t *data;
  uint32_t id;
  bool live;
  uint64_t written_in; /* the last dispatch to do so */
  /* In this stretch: the sites that have read it untraced, and the size and value of all stores, if noted. */
  uint64_t untraced_sites, sole_store;
} GlobalObject;

typedef struct {
  Window *windows;
  uint64_t dispatch, epoch; /* what they are valid for */
} WindowCache;

/* A kernel and its callees. Not part of the state: it never changes but for traps and caches. */
typedef struct {
  Instruction *code;
  const Variant *variant;
  LocalObject *objects;
  Probe **conditions; /* by pc, for traps */
  uint32_t prologue, entry; /* the code between them runs once for each register file */
  uint32_t length, lanes, object_count, window_count;
  uint32_t register_bytes, private_bytes /* per lane */, shared_bytes;
  uint32_t working_start; /* the registers that a user can see go from here to the end of the file */
  uint32_t longest_run; /* the most instructions between two jumps */
  uint32_t trap_count;
  bool parks;       /* lanes may wait for others of their wave that are further on */
  bool polls;       /* it has wait loops that can stall */
  bool independent; /* its result cannot depend on the order of workgroups */
  bool ignores_leftovers; /* no lane reads a register that it has not written, or calls on Python */
  bool stores_bytes;      /* it has stored to part of a word of global memory */
  bool is_suspect;        /* its threads have met in a word, so they now note values, and bytes if it stores those */
  uint64_t traced_sites;  /* accesses, by `aux` modulo 64, that have read an object before its first write */
  WindowCache caches[MAX_WORKERS];
} Program;

typedef struct {
  uint32_t from, to, bytes;
} Import;

/* An expression: a straight-line program with registers of its own, fed from a wave's. */
struct Probe {
  Program *program;
  Wave *wave;
  Import *imports;
  uint32_t import_count;
};

typedef struct {
  uint64_t lanes;
  uint32_t pc;
} Path;

typedef enum {
  STATUS_JUMPED, STATUS_STEPPED, STATUS_EXPIRED, STATUS_SPUN, STATUS_BARRIER, STATUS_ENDED,
  STATUS_PARKED, STATUS_INTERRUPTED, STATUS_EVENT
} Status;

typedef enum {
  EVENT_IDLE, EVENT_FINISHED, EVENT_PAUSED, EVENT_BUDGET, EVENT_TRAP, EVENT_STEPPED, EVENT_WATCH,
  EVENT_PLACED, EVENT_FAULT, EVENT_STALLED, EVENT_BLOCKED, EVENT_REPORT, EVENT_SERVICE,
  EVENT_SPOILT /* a shortcut has shown, so no replay can repeat this run */
} EventKind;

typedef struct {
  EventKind kind;
  uint32_t pc, fault, watch;
  uint64_t wave, dispatch, lanes;
  bool write;
  uint64_t size;
  uint64_t addresses[MAX_LANES];
} Event;

/* A range of bytes, and `teeth` - 1 more like it, each `pitch` beyond the last. */
typedef struct {
  uintptr_t start, end;
  uint64_t pitch, teeth;
} Comb;

typedef struct {
  size_t first, end;
} PageRun;

typedef struct {
  Machine *machine;
  uint32_t index;
  uint64_t clock_origin; /* the clock, less the running wave's own count */
  Comb trails[2][TRAILS]; /* what loads, and stores, have gone through in order, and is not yet in a footprint */
  PageRun saved_runs[TRAILS]; /* the pages that stores have had saved one after the other */
  Event event;
} Worker;

/* A wave that has started. Its register file follows it in memory. */
struct Wave {
  uint64_t exec;
  int64_t skew;       /* instructions executed = pc + skew, so straight code counts nothing */
  uint64_t limit;     /* a jump returns to the scheduler from this count on */
  uint32_t next_wait; /* the lowest pc at which lanes that could run are waiting */
  uint32_t pc;
  const Instruction *code;
  Window *windows;
  Status status;
  uint32_t index; /* in its workgroup */
  uint8_t *bases[4];

  Group *group;
  const Program *program;
  Worker *worker;
  Wave *next_spare;
  uint64_t live, used, slice_end;
  uint32_t private_capacity, votes;

  /* Lanes outside `exec` wait on paths, highest pc first. Some may not run for now: */
  uint64_t yielded, syncing, at_barrier;
  uint64_t overtaken; /* those that have yielded or synced since the last barrier */
  uint64_t nested;    /* those inside a counted call; see `depths` */
  uint64_t outer;     /* those that wait for such a call to return */
  uint32_t path_count;

  bool prepared; /* the prologue has run, for a whole workgroup */
  bool altered;  /* its arguments are no longer the launch's */
  bool probing, progressed, spinning;
  bool starved; /* its private memory could not grow, which is the cause of the fault that follows */
  uint32_t poll_pc, spin_pc, rounds /* of wait loops, since it last gave way */;
  uint64_t poll_hash, poll_history[4], poll_address, poll_value, poll_lanes;

  /* Counts at which the instruction ahead has already stopped the wave, so that it passes next time. */
  uint64_t trapped_at, faulted_at, served_at, reported_at;
  uint64_t trapped_lanes, trapped_round;

  Path paths[MAX_LANES];
  uint16_t depths[MAX_LANES]; /* counted calls: recursive ones, where lanes could tell that depths had mixed */
};

typedef struct {
  uint32_t size, live, arrived;
  Group *members[MAX_CLUSTER];
} Cluster;

typedef struct {
  uint64_t dispatch; /* 0 if nobody */
  uint32_t block[3];
} Retirement;

/* A resident workgroup. The masks have a bit for each wave. */
struct Group {
  Dispatch *dispatch;
  Group *next_turn, *previous, *next;
  Cluster *cluster;
  uint8_t *shared;
  uint64_t serial; /* its place in its dispatch's order */
  uint64_t first_wave;
  uint64_t live, arrived, rested, held;
  uint64_t work;      /* instructions in this turn */
  uint64_t unclocked; /* those that a thread has run ahead of the clock */
  uint32_t block[3], size[3];
  uint32_t unit, rank, wave_count, cursor, votes, barrier_scope;
  bool started, partial, progressed, waits_beyond;
  bool is_back; /* a thread has run its turn, which is yet to be closed */
  Retirement made_room;
  uint8_t simds[MAX_GROUP_WAVES];
  Wave *waves[MAX_GROUP_WAVES]; /* only `wave_count` exist; NULL before the start and after the end */
};

typedef struct {
  uint32_t units, simds, slots, vgprs, sgprs, lds, barriers, groups, device_waves, scratch_waves;
} Capacity;

typedef struct {
  uint32_t waves, vgprs, sgprs, lds, barriers;
  bool scratch;
} Demand;

typedef struct {
  uint32_t groups, lds, barriers;
  uint32_t slots[MAX_SIMDS], vgprs[MAX_SIMDS], sgprs[MAX_SIMDS];
  Retirement last_retired;
} Unit;

typedef struct {
  Program *program;
  uint32_t grid[3], block[3], cluster[3], dynamic_shared;
  uint64_t work_items[3];
  Demand demand;
  const uint8_t *registers; /* how each register file starts: specials, arguments and constants */
  uint32_t register_bytes;
} Launch;

typedef struct {
  uint8_t *shared;
  Wave *waves[MAX_GROUP_WAVES]; /* by index in the workgroup, if the program has a prologue */
} Spares;

/* Queued workgroups are only the difference between `total` and `placed`. */
struct Dispatch {
  Launch launch;
  Dispatch *next;
  uint64_t id, launched_at, total, placed, finished, at_grid_barrier;
  uint32_t shared_bytes, cluster_size, table_length;
  bool capped; /* a device-wide cap holds its next workgroup back */
  bool admitted, serial_only, has_partial_groups;
  uint32_t *thread_table; /* threadIdx.x of each work-item of a whole workgroup, then y, then z */
  Spares spares[MAX_WORKERS]; /* only Machine.jobs exist */
};

/* The last atomic or volatile write that changed an address, in programs that poll. */
typedef struct {
  uint64_t address, dispatch, wave;
  uint32_t block[3], index, lane, pc;
} LastWrite;

/* All that changes as the device runs, but global memory. It heads the arena that holds all it points to. */
typedef struct {
  size_t arena_used;
  void *free_blocks[SIZE_CLASSES];
  uint64_t clock, random, next_wave, next_dispatch;
  Dispatch *dispatches;
  Group *first_resident, *last_resident; /* in order of placement */
  Group *first_turn, *last_turn;         /* the run queue */
  Unit *units;
  uint64_t resident_groups, resident_waves, scratch_waves;
  uint64_t idle_turns, idle_work, empty_turns, focus_spins, resting_focus;
  uint32_t next_unit;
  bool may_admit, has_finished;
  LastWrite last_writes[LAST_WRITES];
} State;

typedef struct {
  uint64_t address, size, lanes;
  uint64_t group /* by its first wave */, wave; /* 0: any */
  bool read, write;
} Watch;

typedef struct {
  uint64_t until;       /* a clock */
  uint64_t focus;       /* a wave, or 0 */
  uint64_t focus_until; /* a count of its own instructions */
  uint64_t lanes;
  const uint8_t *stop_at; /* by pc */
  bool alone, admit, gather, traps;
  bool serial; /* no shortcuts while a history is kept */
} Steering;

/* A wave that has stopped, or parked in a gather, with so many instructions executed. */
typedef struct {
  uint64_t wave, executed, lanes;
} Mark;

/* In a replay the steering is the recorded one, but for where it stops. */
typedef struct {
  uint64_t followed; /* the wave whose stops count, in place of the focus */
  uint64_t from;     /* its `stop_at` counts once it has executed so many instructions */
  const Mark *parks; /* by wave: these, not the traps, say where a gather parks */
  size_t park_count;
  bool settle; /* at `until`, go on to choose the next wave */
} Replay;

struct Machine {
  State *state;
  size_t arena_size;
  Capacity capacity;
  uint32_t lanes, jobs;
  bool shuffled; /* a seed was given */

  GlobalObject *objects; /* by address */
  size_t object_count, object_capacity, dead_objects;
  uint64_t epoch; /* advance it to drop all cached windows */

  Steering steering;
  uint64_t gather_round, announced_wave;
  bool catch_placement, keep_going;
  bool replaying; /* in the past: faults are passed, and the observer hears nothing */
  Replay replay;
  const Watch *watches;
  uint32_t watch_count;
  const Observer *observer;
  void *observer_data;

  uint8_t *memory;
  Journal *journal;
  /* Set while the journal has a snapshot. A store to a page of `memory` whose byte here is zero saves it first. */
  const uint8_t *saved_pages;

  uint32_t borrowers; /* each must call ls_destroy too: Python finalises a cycle in any order */
  int pause;
  bool threaded;
  bool keeps_leftovers;  /* waves that start now will end before anyone can look at their registers */
  uint64_t stretch;      /* counts the times that threads have run with a history */
  uint64_t serial_until; /* a clock */
  void *lock; /* of the arena, while `threaded` */
  Worker workers[MAX_WORKERS];
};
