/* What Python calls. Only ls_pause may be called while ls_run runs. */
#pragma once
#include "state.h"

typedef enum { WAVE_NEW, WAVE_READY, WAVE_BARRIER, WAVE_SPINNING, WAVE_ENDED } WaveState;

typedef struct {
  uint64_t id, dispatch, group, exec, live, used, trapped;
  uint32_t x, y, z, index, unit, simd, state, pc, held, padding;
} WaveRow;

Machine *ls_create(const Capacity *capacity, uint32_t lanes, uint32_t jobs, uint64_t seed);
void ls_destroy(Machine *machine);
bool ls_map(Machine *machine, uint64_t address, uint64_t size, uint8_t *data, uint32_t id);
void ls_unmap(Machine *machine, uint64_t address);

/* `vector_unit` counts down from the best that this processor has. */
Program *ls_load(const Program *description, uint32_t workers, uint32_t vector_unit);
void ls_unload(Program *program);
void ls_set_trap(Program *program, uint32_t pc, bool enabled, Probe *condition);
Probe *ls_create_probe(Program *program, const uint8_t *registers, uint32_t register_bytes,
                       const Import *imports, uint32_t import_count);
void ls_destroy_probe(Probe *probe);
/* Runs a probe on all lanes of a wave, and returns its registers. */
const uint8_t *ls_evaluate(Machine *machine, Probe *probe, Wave *wave);

Dispatch *ls_launch(Machine *machine, const Launch *launch);
void ls_cancel(Machine *machine);
const Event *ls_run(Machine *machine);
void ls_pause(Machine *machine);

/* The workgroup that holds a wave, or NULL. */
Group *ls_find_group(const Machine *machine, uint64_t wave);
/* The wave with its registers, which it is given now if it had none; NULL once it has ended. */
Wave *ls_wave(Machine *machine, Group *group, uint32_t index);
uint8_t *ls_registers(Wave *wave);
/* Lets a wave pass any trap or stop on the instruction that it stands on. */
void ls_stand(Wave *wave);
uint64_t ls_used_lanes(const Group *group, uint32_t index);
/* The coordinates of a box's `flat`-th cell, x fastest. */
void ls_position(const uint32_t *size, uint64_t flat, uint32_t *position);
/* A workgroup's real size: less than `whole` on the far edge of a grid that is sized in work-items. */
void ls_group_size(const uint64_t *work_items, const uint32_t *whole, const uint32_t *block, uint32_t *size);
void ls_describe_wave(const Group *group, uint32_t index, WaveRow *row);
void ls_lane_pcs(const Group *group, uint32_t index, int32_t *pcs);
/* A row, and `lanes` pcs, for each wave that has not ended. Either array may be NULL. Returns the count. */
size_t ls_list_waves(const Machine *machine, WaveRow *rows, int32_t *pcs);
/* Moves bytes between `buffer` and memory as one lane sees it. False if they are not all in one object. */
bool ls_transfer(Machine *machine, Wave *wave, uint32_t lane, uint64_t address, uint8_t *buffer,
                 uint64_t size, bool write);
const LastWrite *ls_last_write(const Machine *machine, const Group *group, uint64_t address);

/* The C library's own. The formats take a width and a precision; the advice may be ignored. */
int ls_format_integer(char *buffer, size_t size, const char *format, int width, int precision, uint64_t value);
int ls_format_real(char *buffer, size_t size, const char *format, int width, int precision, double value);
void *memset(void *start, int byte, size_t size);
void ls_advise(void *start, size_t size, int advice);
/* A Python that was built for an old C library, as conda's is, has no os.memfd_create. */
int ls_memory_file(void);
