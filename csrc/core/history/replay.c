/* Where waves have stopped. That is no part of a run's course, so a replay has to set it right by itself. */
#include "journal.h"

#define EACH_STARTED_WAVE(w, m) \
  for (const Group *group = (m)->state->first_resident; group; group = group->next) \
    EACH_BIT(index, group->live) for (Wave *w = group->waves[index]; w; w = NULL)

size_t ls_list_marks(const Machine *m, Mark *marks, bool parked) {
  size_t count = 0;
  EACH_STARTED_WAVE(w, m) {
    if (w->trapped_at != executed(w)) continue;
    if (parked && (w->status != STATUS_PARKED || w->trapped_round != m->gather_round)) continue;
    if (marks) marks[count] = (Mark){wave_id(w), executed(w), w->trapped_lanes};
    count++;
  }
  return count;
}

void ls_set_marks(Machine *m, const Mark *marks, size_t count) {
  Group *group = m->state->first_resident;
  for (const Mark *mark = marks; count--; mark++) {
    while (group && group->first_wave + group->wave_count <= mark->wave) group = group->next;
    Wave *w = group && group->first_wave <= mark->wave ? ls_wave(m, group, mark->wave - group->first_wave) : NULL;
    if (!w || executed(w) != mark->executed) continue;
    ls_stand(w);
    w->trapped_lanes = mark->lanes;
  }
}

void ls_forget_stops(Machine *m) {
  EACH_STARTED_WAVE(w, m) {
    if (w->status == STATUS_PARKED && w->trapped_at == executed(w)) w->trapped_lanes = trap_lanes(w, w->pc);
    else w->trapped_at = NEVER;
  }
}

u64 ls_parks_at(const Mark *parks, size_t count, u64 wave) {
  while (count) {
    const Mark *middle = parks + count / 2;
    if (middle->wave == wave) return middle->executed;
    if (middle->wave < wave) parks = middle + 1, count--;
    count /= 2;
  }
  return NEVER;
}

Status park_again(Machine *m, Wave *w) {
  if (w->trapped_at != executed(w)) {
    ls_stand(w);
    if ((w->trapped_lanes = trap_lanes(w, w->pc)) && heeds_traps(m, w)) {
      raise_event(w, EVENT_TRAP, w->pc, w->trapped_lanes);
      return STATUS_EVENT;
    }
  }
  return w->status = STATUS_PARKED;
}
