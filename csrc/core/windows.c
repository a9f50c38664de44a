/* Finds the object behind an address. */
#include <stdlib.h>

#include "core.h"

/* The number of objects that start at or before `address`. */
static size_t objects_up_to(const Machine *m, u64 address) {
  size_t low = 0, high = m->object_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (m->objects[middle].address <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}

GlobalObject *object_at(const Machine *m, u64 address) {
  const size_t count = objects_up_to(m, address);
  return count ? &m->objects[count - 1] : NULL;
}

static void drop_dead_objects(Machine *m) {
  size_t kept = 0;
  for (size_t n = 0; n < m->object_count; n++)
    if (m->objects[n].live) m->objects[kept++] = m->objects[n];
  m->object_count = kept;
  m->dead_objects = 0;
}

bool ls_map(Machine *m, u64 address, u64 size, u8 *data, u32 id) {
  /* A dead entry inside the new object would hide it. */
  if (m->dead_objects && objects_up_to(m, address + size) != objects_up_to(m, address - 1)) drop_dead_objects(m);
  if (m->object_count == m->object_capacity) {
    GlobalObject *grown = realloc(m->objects, (m->object_capacity * 2 + 16) * sizeof *grown);
    if (!grown) return false;
    m->objects = grown;
    m->object_capacity = m->object_capacity * 2 + 16;
  }
  size_t at = objects_up_to(m, address);
  memmove(m->objects + at + 1, m->objects + at, (m->object_count++ - at) * sizeof *m->objects);
  m->objects[at] = (GlobalObject){.address = address, .size = size, .data = data, .id = id, .live = true};
  return true;
}

void ls_unmap(Machine *m, u64 address) {
  GlobalObject *object = object_at(m, address);
  if (!object || object->address != address || !object->live) return;
  object->live = false;
  m->epoch++;
  if (++m->dead_objects * 2 > m->object_count) drop_dead_objects(m);
}

static bool find_global_window(const Machine *m, u64 address, Window *window) {
  const GlobalObject *object = object_at(m, address);
  if (!object || !object->live) return false;
  *window = (Window){
      .start = object->address, .size = object->size, .offset = (uintptr_t)object->data, .object = object->id};
  return true;
}

static bool grow_private(Wave *w, u64 bytes) {
  const size_t lanes = w->program->lanes, capacity = MAX(bytes + 3, 2 * (u64)w->private_capacity) / 4 * 4;
  u8 *grown = capacity <= UINT32_MAX ? arena_take(machine_of(w), capacity * lanes) : NULL;
  if ((w->starved = !grown)) return false;
  memset(grown, 0, capacity * lanes);
  if (w->private_capacity) memcpy(grown, w->bases[SPACE_PRIVATE], w->private_capacity * lanes);
  arena_give(machine_of(w), w->bases[SPACE_PRIVATE], w->private_capacity * lanes);
  w->bases[SPACE_PRIVATE] = grown;
  w->private_capacity = capacity;
  return true;
}

static bool find_local_window(Wave *w, u64 address, Window *window) {
  const Dispatch *dispatch = w->group->dispatch;
  const Program *program = dispatch->launch.program;
  u32 index = address >> ISA_OBJECT_SHIFT & ISA_FIELD_MASK, instance = address >> ISA_INSTANCE_SHIFT & ISA_FIELD_MASK;
  if (index >= program->object_count || program->objects[index].space != address >> ISA_SPACE_SHIFT) return false;
  const LocalObject *object = &program->objects[index];
  *window = (Window){.start = (address & ~low_bits(ISA_OBJECT_SHIFT)) + BIT(ISA_OBJECT_SHIFT - 1),
                     .size = object->dynamic ? dispatch->launch.dynamic_shared : object->size,
                     .offset = object->offset + (u64)instance * object->frame_size,
                     .space = object->space,
                     .object = index};
  if (!instance) return true;
  const u64 end = window->offset + window->size;
  if (object->frame_size) return end <= w->private_capacity || (!w->probing && grow_private(w, end));
  if (object->space != SPACE_SHARED || instance > dispatch->cluster_size) return false;
  if (instance - 1 == w->group->rank) return true;
  window->peer = w->group->cluster->members[instance - 1];
  return window->peer && start_group(machine_of(w), w->worker, window->peer);
}

/* True if `address` is a byte of an object. */
bool find_window(Wave *w, u64 address, Window *window) {
  const bool found = address >> ISA_SPACE_SHIFT ? find_local_window(w, address, window)
                                                : find_global_window(machine_of(w), address, window);
  return found && address - window->start < window->size;
}

size_t last_write_slot(const Group *group, u64 address) {
  return mix(address, address >> ISA_SPACE_SHIFT ? group->first_wave : 0) % LAST_WRITES;
}

const LastWrite *ls_last_write(const Machine *m, const Group *group, u64 address) {
  const LastWrite *write = &m->state->last_writes[last_write_slot(group, address)];
  return write->address == address && write->wave ? write : NULL;
}

bool ls_transfer(Machine *m, Wave *w, u32 lane, u64 address, u8 *buffer, u64 size, bool write) {
  Window window;
  w->worker = m->workers;
  w->probing = true;
  bool found = lane < m->lanes && find_window(w, address, &window) && size <= window.size - (address - window.start);
  w->probing = false;
  w->altered |= found && write && window.space == SPACE_ARGUMENTS;
  for (u64 n = 0; found && n < size; n++) {
    u8 *byte = byte_in(w, &window, address - window.start + n, lane);
    if (write) *byte = buffer[n];
    else buffer[n] = *byte;
  }
  return found;
}
