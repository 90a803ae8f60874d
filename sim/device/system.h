/* libgpusim: the GPUs of one machine, with one address space and one clock, and the streams of work on them.
 *
 * Work is queued at once, and runs only while the host waits. Nothing here may be called from two threads at a time. */
#ifndef SIM_DEVICE_SYSTEM_H
#define SIM_DEVICE_SYSTEM_H

#include "isa/exec/global_memory.h"
#include "isa/fault.h"
#include "sim/device/gpusim.h"
#include "sim/stats/traffic.h"

#pragma GCC visibility push(default)

typedef struct System System;

/* It has the config's system.gpus, and one that is never used costs next to nothing. */
System *system_new(const Config *config, const GpuOptions *options, GError **error);
void system_free(System *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(System, system_free)

uint32_t system_gpu_count(const System *system);
uint32_t system_threads(const System *system);
Gpu *system_gpu(System *system, uint32_t number);
const Config *system_config(const System *system);
System *gpu_system(const Gpu *gpu);
uint32_t gpu_number(const Gpu *gpu);

/* ---- Memory. gpu_memory() and gpu_release(), on any GPU, take every kind. */

typedef struct {
    const char *name;
    uint64_t address, bytes;
    void *data;
    MemoryKind kind;
    uint32_t gpu; /* that it was allocated on */
} MemoryInfo;

/* As gpu_allocate(). `registered` is the memory for MEMORY_REGISTERED, and else NULL. */
uint64_t gpu_allocate_kind(Gpu *gpu, MemoryKind kind, const char *name, uint64_t bytes, void *registered,
                           GError **error);
uint64_t gpu_free_bytes(const Gpu *gpu);

/* The allocation that holds the address; false if none does. */
bool system_find_memory(const System *system, uint64_t address, MemoryInfo *info);

/* Of MemoryInfo, by address. The caller unrefs it. */
GArray *system_list_memory(const System *system);

/* Whether this GPU's kernels may touch the other's memory, and copies between them go direct. At first they may not.
 * docs/systems.md says for which pairs a real machine can turn it on. */
void gpu_set_peer_access(Gpu *gpu, uint32_t peer, bool is_enabled);

/* Makes an address that stands for `bytes` at each of these, for the multimem instructions; 0 on failure. Each must be
 * in another GPU's memory, at the start of a line, and the system's switches must multicast. gpu_release() frees it. */
uint64_t system_bind_multicast(System *system, const char *name, const uint64_t *addresses, uint32_t count,
                               uint64_t bytes, GError **error);

/* ---- Streams. Each does its work in order; different streams share the GPUs, the links and the copy engines. */

typedef struct Stream Stream;

/* Free slots go to the blocks of the stream with the lowest `priority` first. The system owns the stream. */
Stream *stream_new(Gpu *gpu, int32_t priority);

/* It is freed once its work is done. */
void stream_close(Stream *stream);

/* From 1, in the order of their making. */
uint32_t stream_number(const Stream *stream);
Gpu *stream_gpu(const Stream *stream);

/* Checks it as gpu_check_launch() does, and copies its label and its parameters. */
bool stream_launch(Stream *stream, const Launch *launch, const char *where, GError **error);

/* A box of bytes in global memory, or else in the host's pageable memory. */
typedef struct {
    uint64_t address;
    void *pageable;
    uint64_t row_pitch_bytes, slice_pitch_bytes;
} Box;

typedef struct {
    uint64_t row_bytes, rows, slices;
} BoxSize;

/* The bytes move when the copy ends, except that with `is_staged` a pageable source is read at once. A box in global
 * memory must lie in one allocation, or the work is refused; so must it when its turn comes, or that is a fault. */
bool stream_copy(Stream *stream, Box to, Box from, BoxSize size, bool is_staged, GError **error);

/* With a value of 1, 2, 4 or 8 bytes. */
bool stream_fill(Stream *stream, Box to, BoxSize size, uint64_t value, uint32_t value_bytes, GError **error);

/* Calls a function of the host's, inside a wait. It must not queue work or wait. After a failure it is called all the
 * same, with `is_abandoned`. */
void stream_call(Stream *stream, void (*function)(void *user, bool is_abandoned), void *user);

/* A point in a stream: CUDA's event. */
typedef struct Marker Marker;

/* Marks the end of the work that is queued so far. The caller unrefs it. */
Marker *stream_mark(Stream *stream);
Marker *marker_ref(Marker *marker);
void marker_unref(Marker *marker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marker, marker_unref)

/* When its stream reached it; NO_TIME until then. */
Picoseconds marker_time(const Marker *marker);

/* Later work in this stream waits for the marker, which may be another GPU's. */
void stream_wait(Stream *stream, Marker *marker);

/* ---- Time */

Picoseconds system_time(const System *system);

/* What the links have carried so far. It has samples if GpuOptions.sampling has an interval. */
const Traffic *system_traffic(System *system);

/* Runs until the marker is reached or, with NULL, until all work is done; but no further than `deadline`, which may be
 * NO_TIME. Under a deadline, kernels that wait are no deadlock, since the host may be about to signal them;
 * and a long launch without timing makes it return early, with no time gone.
 *
 * A failure, or GpuOptions.stop_after_instructions, ends every launch, abandons all that is queued, and reaches every
 * marker. The system can be used again. Only a failure returns false. */
bool system_wait(System *system, const Marker *marker, Picoseconds deadline, GError **error);

/* How the last wait ended. */
typedef struct {
    LaunchStatus status;
    FaultKind fault;  /* with LAUNCH_FAULT */
    uint64_t address; /* of an access outside global memory's allocations, else 0 */
    uint32_t gpu;
} Stop;

Stop system_last_stop(const System *system);

#pragma GCC visibility pop

#endif
