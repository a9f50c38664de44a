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

u8 *arena_end_of(const void *block, size_t size) {
  size_class(&size);
  return (u8 *)block + size;
}

void arena_cut(Machine *m, const u8 *end) {
  State *state = m->state;
  end = MAX(end, arena_end_of(state->units, m->capacity.units * sizeof(Unit)));
  state->arena_used = end - (u8 *)state;
  for (u32 n = 0; n < SIZE_CLASSES; n++)
    for (void **link = &state->free_blocks[n]; *link;)
      if ((u8 *)*link >= end) *link = *(void **)*link;
      else link = *link;
}

void arena_give(Machine *m, void *block, size_t size) {
  if (!block) return;
  void **list = &m->state->free_blocks[size_class(&size)];
  if (m->threaded) pthread_mutex_lock(m->lock);
  *(void **)block = *list;
  *list = block;
  if (m->threaded) pthread_mutex_unlock(m->lock);
}
