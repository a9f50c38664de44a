/* Loads programs and probes, and sets traps in them. */
#include <stdlib.h>

#include "core.h"

#define DESCRIBE(...) {__VA_ARGS__},
const Description descriptions[OPCODE_COUNT] = {EACH_DESCRIPTION(DESCRIBE)};

_Static_assert(sizeof(Window) == 64, "each has a cache line");

#define DECLARE(unit, supported) extern const Variant variant_##unit##_32, variant_##unit##_64;
EACH_VECTOR_UNIT(DECLARE)

static const Variant *choose_variant(u32 lanes, u32 skipped) {
  const Variant *chosen = NULL;
#define CONSIDER(unit, supported) \
  if (supported) { \
    chosen = lanes == 32 ? &variant_##unit##_32 : &variant_##unit##_64; \
    if (!skipped--) return chosen; \
  }
  EACH_VECTOR_UNIT(CONSIDER)
  return chosen;
}

static void *copy_of(const void *data, size_t size) {
  void *copy = malloc(size + 1);
  return copy && size ? memcpy(copy, data, size) : copy;
}

Program *ls_load(const Program *description, u32 workers, u32 vector_unit) {
  Program *program = copy_of(description, sizeof *program);
  if (!program) return NULL;
  program->variant = choose_variant(program->lanes, vector_unit);
  program->code = copy_of(program->code, program->length * sizeof(Instruction));
  program->objects = copy_of(program->objects, program->object_count * sizeof(LocalObject));
  program->conditions = calloc(program->length, sizeof(Probe *));
  bool complete = program->code && program->objects && program->conditions;
  for (u32 n = 0; n < workers; n++)
    complete &= !!(program->caches[n].windows = aligned_alloc(64, (program->window_count + 1) * sizeof(Window)));
  if (!complete) {
    ls_unload(program);
    return NULL;
  }
  for (u32 pc = 0, run = 0; pc < program->length; pc++) {
    Instruction *ip = &program->code[pc];
    ip->pc = pc;
    ip->run = program->variant->handlers[ip->opcode];
    run++;
    program->longest_run = MAX(program->longest_run, run);
    if (descriptions[ip->opcode].kind == KIND_BRANCH || ip->opcode == OP_jump_) run = 0;
  }
  return program;
}

void ls_unload(Program *program) {
  for (u32 n = 0; n < MAX_WORKERS; n++) free(program->caches[n].windows);
  free(program->conditions);
  free(program->objects);
  free(program->code);
  free(program);
}

void ls_set_trap(Program *program, u32 pc, bool enabled, Probe *condition) {
  Instruction *ip = &program->code[pc];
  program->trap_count += enabled - (ip->run == op_trap);
  ip->run = enabled ? op_trap : program->variant->handlers[ip->opcode];
  program->conditions[pc] = condition;
}

Probe *ls_create_probe(Program *program, const u8 *registers, u32 register_bytes, const Import *imports,
                       u32 import_count) {
  Probe *probe = malloc(sizeof *probe);
  if (!probe) return NULL;
  *probe = (Probe){program, aligned_alloc(64, WAVE_HEADER + program->register_bytes),
                   copy_of(imports, import_count * sizeof *imports), import_count};
  if (!probe->wave || !probe->imports) {
    ls_destroy_probe(probe);
    return NULL;
  }
  memset(probe->wave, 0, WAVE_HEADER + program->register_bytes);
  memcpy(ls_registers(probe->wave), registers, register_bytes);
  probe->wave->program = program;
  probe->wave->probing = true;
  return probe;
}

void ls_destroy_probe(Probe *probe) {
  free(probe->imports);
  free(probe->wave);
  free(probe);
}

/* Afterwards the probe's exec holds the lanes in which its first result is not zero. */
const u8 *ls_evaluate(Machine *m, Probe *probe, Wave *source) {
  Wave *w = probe->wave;
  w->group = source->group;
  w->index = source->index;
  w->exec = low_bits(m->lanes);
  w->private_capacity = source->private_capacity;
  memcpy(w->bases, source->bases, sizeof w->bases);
  attach_windows(m, m->workers, w, probe->program);
  *REGISTER(u64, w, 8 * SPECIAL_WAVE_SERIAL) = wave_id(source);
  *REGISTER(u64, w, 8 * SPECIAL_EXEC) = source->exec;
  for (const Import *import = probe->imports; import < probe->imports + probe->import_count; import++)
    memcpy(REGISTER(u8, w, import->to), REGISTER(u8, source, import->from), import->bytes);
  for (const Instruction *ip = probe->program->code; ip;) ip = ip->run(w, ip);
  return ls_registers(w);
}

u64 trap_lanes(Wave *w, u32 pc) {
  Probe *condition = w->program->conditions[pc];
  if (w->code[pc].run != op_trap) return 0;
  if (condition) ls_evaluate(machine_of(w), condition, w);
  return condition ? w->exec & condition->wave->exec : w->exec;
}

HANDLER(op_trap) {
  Machine *m = machine_of(w);
  const bool gathers = m->steering.gather && !m->replaying;
  const Handler proceed = w->program->variant->handlers[ip->opcode];
  if (!heeds_traps(m, w)) return proceed(w, ip);
  if (w->trapped_at == executed_before(w, ip)) {
    bool parked = gathers && w->trapped_round == m->gather_round;
    return parked ? leave(w, ip->pc, STATUS_PARKED) : proceed(w, ip);
  }
  const u64 lanes = trap_lanes(w, ip->pc);
  if (!lanes) return proceed(w, ip);
  w->trapped_at = executed_before(w, ip);
  w->trapped_round = m->gather_round;
  w->trapped_lanes = lanes;
  if (gathers) return leave(w, ip->pc, STATUS_PARKED);
  raise_event(w, EVENT_TRAP, ip->pc, lanes);
  return NULL;
}
