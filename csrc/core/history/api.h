/* Snapshots of a machine, for running backwards. Python sees these declarations too. */
#pragma once
#include "../state.h"

/* The pages meant here. The system's may be larger. */
#define JOURNAL_PAGE 4096

/* The arena at one moment, and what the pages of memory that changed before the next one held then. */
typedef struct Snapshot Snapshot;

/* `memory_size` bounds the offsets in Machine.memory. False if there is no memory to spare. */
bool ls_journal_start(Machine *machine, size_t memory_size);
void ls_journal_stop(Machine *machine);

/* The bytes held, and those that going back would need to keep the present. */
size_t ls_journal_bytes(const Machine *machine);
/* Past `bytes`, pages are no longer saved and the journal is broken until all its snapshots are dropped. */
void ls_journal_limit(Machine *machine, size_t bytes);
bool ls_journal_broken(const Machine *machine);
/* Gives the system back the memory that the journal keeps for reuse. */
void ls_journal_trim(Machine *machine);
/* Call before writing to memory from outside the core, while there is a snapshot. */
void ls_will_write(Machine *machine, size_t offset, size_t size);

/* Takes a snapshot, in the present or during a replay. NULL if it would pass the limit. */
Snapshot *ls_snapshot(Machine *machine);
/* Puts the machine as it was then. Take a snapshot before leaving the present, to return by.
   False, with nothing changed, if there is no memory to spare. */
bool ls_restore(Machine *machine, Snapshot *snapshot);
/* The snapshot before it takes over its span of time. In the past, the latest one must stay. */
void ls_drop_snapshot(Machine *machine, Snapshot *snapshot);

/* How many pages changed between this snapshot and the next, and whether any of these bytes may have. */
size_t ls_changed_pages(const Snapshot *snapshot);
bool ls_may_have_changed(const Snapshot *snapshot, size_t offset, size_t size);
/* How many of those pages also changed in the span before, so that dropping this snapshot would free them. */
size_t ls_pages_changed_again(Machine *machine, const Snapshot *snapshot);

/* What some whole pages of memory once held. Offsets are those in Machine.memory. */
typedef struct Stash Stash;
/* An empty one, or NULL. */
Stash *ls_new_stash(size_t offset, size_t size);
/* Takes in the pages around some of its bytes, each just once. False if that would pass the limit. */
bool ls_fill_stash(Machine *machine, Stash *stash, size_t offset, size_t size);
void ls_drop_stash(Machine *machine, Stash *stash);
void ls_read_stash(const Stash *stash, size_t offset, size_t size, uint8_t *to);
/* Takes in those of these bytes whose pages have been written since the latest snapshot. */
void ls_refresh_stash(Machine *machine, Stash *stash, size_t offset, size_t size);
/* Takes on the pages of another, which must lie within it. */
void ls_update_stash(Machine *machine, Stash *stash, const Stash *part);
/* Stands in for a ls_will_write that never came, with the old contents from a stash. */
void ls_save_from_stash(Machine *machine, const Stash *stash, size_t offset, size_t size);
/* Gives a flag for each page, and whether any is set. If the stash `lags`, all that were written since the latest
   snapshot may differ. */
bool ls_compare_stash(Machine *machine, Stash *stash, size_t offset, size_t size, bool lags, uint8_t *differing);

/* The waves that have stopped where they stand, or only those parked in this gather. `marks` may be NULL. */
size_t ls_list_marks(const Machine *machine, Mark *marks, bool parked);
void ls_set_marks(Machine *machine, const Mark *marks, size_t count);
/* Lets every wave stop where it stands, but for those parked in a gather, whose traps are tested afresh. */
void ls_forget_stops(Machine *machine);
/* The count at which a wave parks, or all ones. */
uint64_t ls_parks_at(const Mark *parks, size_t count, uint64_t wave);
