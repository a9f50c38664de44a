/* Describes resident waves to the debugger. */
#include "core.h"

u8 *ls_registers(Wave *w) { return REGISTER(u8, w, 0); }

Group *ls_find_group(const Machine *m, u64 wave) {
  for (Group *group = m->state->first_resident; group && group->first_wave <= wave; group = group->next)
    if (wave < group->first_wave + group->wave_count) return group;
  return NULL;
}

Wave *ls_wave(Machine *m, Group *group, u32 index) {
  if (group->waves[index] || !(group->live & BIT(index))) return group->waves[index];
  return start_wave(m, m->workers, group, index);
}

void ls_describe_wave(const Group *group, u32 index, WaveRow *row) {
  const Wave *w = group->waves[index];
  const u32 *grid = group->dispatch->launch.grid;
  const u64 used = ls_used_lanes(group, index), live = group->live & BIT(index) ? used : 0;
  *row = (WaveRow){.id = group->first_wave + index,
                   .dispatch = group->dispatch->id,
                   .group = ((u64)group->block[2] * grid[1] + group->block[1]) * grid[0] + group->block[0],
                   .exec = w ? w->exec : live,
                   .live = w ? w->live : live,
                   .used = used,
                   .trapped = w && w->trapped_at == executed(w) ? w->trapped_lanes : 0,
                   .x = group->block[0],
                   .y = group->block[1],
                   .z = group->block[2],
                   .index = index,
                   .unit = group->unit,
                   .simd = group->simds[index],
                   .pc = w ? w->pc : group->dispatch->launch.program->entry,
                   .held = group->held >> index & 1};
  if (!live) row->state = WAVE_ENDED;
  else if (!w || !executed(w)) row->state = WAVE_NEW;
  else if (group->arrived & BIT(index)) row->state = WAVE_BARRIER;
  else row->state = w->spinning && w->status == STATUS_SPUN ? WAVE_SPINNING : WAVE_READY;
}

void ls_lane_pcs(const Group *group, u32 index, i32 *pcs) {
  const Wave *w = group->waves[index];
  const u64 active = w ? w->exec : group->live & BIT(index) ? ls_used_lanes(group, index) : 0;
  const i32 pc = w ? w->pc : group->dispatch->launch.program->entry;
  const u32 lanes = group->dispatch->launch.program->lanes;
  if (active == low_bits(lanes)) {
    for (u32 lane = 0; lane < lanes; lane++) pcs[lane] = pc;
    return;
  }
  memset(pcs, -1, lanes * sizeof *pcs);
  EACH_BIT(lane, active) pcs[lane] = pc;
  for (u32 n = 0; w && n < w->path_count; n++) EACH_BIT(lane, w->paths[n].lanes) pcs[lane] = w->paths[n].pc;
}

size_t ls_list_waves(const Machine *m, WaveRow *rows, i32 *pcs) {
  size_t count = 0;
  for (const Group *group = m->state->first_resident; group; group = group->next)
    EACH_BIT(index, group->live) {
      if (rows) ls_describe_wave(group, index, rows + count);
      if (pcs) ls_lane_pcs(group, index, pcs + count * m->lanes);
      count++;
    }
  return count;
}
