/* The allocator for all device state. Its own books are part of that state, so a copy of the arena is a snapshot. */
#include <pthread.h>
#include <sys/mman.h>

#include "core.h"

void *map_zeros(size_t size) {
  void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

/* Sizes go up in multiples of 64 bytes, and then in four steps to each doubling. */
static u32 size_class(size_t *size) {
  size_t units = MAX((*size + 63) / 64, 4u) - 1;
  u32 shift = units < 4 ? 0 : 61 - __builtin_clzll(units);
  *size = ((units >> shift) + 1) << shift << 6;
  return shift * 4 + (units >> shift);
}

void *arena_take(Machine *m, size_t size) {
  State *state = m->state;
  void **list = &state->free_blocks[size_class(&size)];
  if (m->threaded) pthread_mutex_lock(m->lock);
  void *block = *list;
  if (block) {
    *list = *(void **)block;
  } else if (size <= m->arena_size - state->arena_used) {
    block = (u8 *)state + state->arena_used;
    state->arena_used += size;
  }
  if (m->threaded) pthread_mutex_unlock(m->lock);
  return block;
}

void arena_reset(Machine *m) {
  State *state = m->state;
  memset(state->free_blocks, 0, sizeof state->free_blocks);
  state->arena_used = (u8 *)state->units - (u8 *)state;
  arena_take(m, m->capacity.units * sizeof(Unit));
}

void arena_give(Machine *m, void *block, size_t size) {
  if (!block) return;
  void **list = &m->state->free_blocks[size_class(&size)];
  if (m->threaded) pthread_mutex_lock(m->lock);
  *(void **)block = *list;
  *list = block;
  if (m->threaded) pthread_mutex_unlock(m->lock);
}
