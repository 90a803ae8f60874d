/* The parts of reading a launch file, private to this folder. */
#ifndef SIM_WORKLOAD_READER_H
#define SIM_WORKLOAD_READER_H

#include "sim/workload/workload.h"

/* [buffer NAME]. On failure too, the caller frees what `buffer` holds. */
bool buffer_spec_read(BufferSpec *buffer, const IniFile *file, const IniSection *section, const PtxModule *module,
                      GError **error);

/* [multicast NAME], once the buffers are read. The same holds. */
bool multicast_spec_read(BufferSpec *multicast, const IniSection *section, const Workload *workload, GError **error);

/* Reads `fill`, or a key of that form, for buffer->type; and the section's seed. */
bool buffer_spec_read_fill(BufferSpec *buffer, const IniFile *file, const IniSection *section, const char *key,
                           GError **error);

/* Where and when a [launch] or a [copy] runs, and the rest of a copy. `labels` has the earlier steps. The same holds.
 */
bool step_spec_read(StepSpec *step, const IniSection *section, const Workload *workload, GHashTable *labels,
                    GError **error);

/* A copy of the file, with a section for each device of every range, and lists of names written out. */
IniFile *workload_expand(const IniFile *written, GError **error);

/* Without the key, the value is `min`. */
bool section_read_count(const IniSection *section, const char *key, uint32_t min, uint32_t max, uint32_t *value,
                        GError **error);

/* Without the key, the choice is the first. */
bool section_read_choice(const IniSection *section, const char *key, const char *const *choices, uint32_t *choice,
                         GError **error);

/* Exactly `count` items, which the caller frees. NULL after an error. */
GStrv entry_read_numbers(const IniEntry *entry, uint32_t count, GError **error);

/* Without the key, the address is left as it is. */
bool section_read_address(const IniSection *section, uint64_t *address, GError **error);

/* Of the key, or else of the section. */
const char *section_where(const IniSection *section, const char *key);

/* [texture NAME] or [surface NAME], once the buffers are read. The caller frees what `object` holds, as above. */
bool texture_spec_read(BufferSpec *object, const IniSection *section, const Workload *workload, GError **error);

/* [check BUFFER]. The same holds. */
bool check_spec_read(CheckSpec *check, const IniFile *file, const IniSection *section, const Workload *workload,
                     GError **error);

/* [tensormap NAME]. The same holds. */
bool tensor_map_spec_read(TensorMapSpec *spec, const IniSection *section, const Workload *workload, GError **error);
bool workload_find_map(const Workload *workload, const char *name, uint32_t *index);
/* Once all tensor maps are read: whether those that the buffer's fill names exist. */
bool buffer_spec_check_maps(const BufferSpec *buffer, const Workload *workload, GError **error);

/* NAME or NAME+BYTES. */
bool workload_read_pointer(const Workload *workload, const char *text, const char *where, uint32_t *buffer,
                           uint64_t *offset_bytes, GError **error);

/* The value of `args`, into launch->params and launch->pointers. */
bool launch_spec_read_arguments(LaunchSpec *launch, const Workload *workload, const char *text, const char *where,
                                GError **error);

/* The elements in a raw or .npy file, whose path is relative to the launch file. */
GBytes *array_file_read(const IniFile *file, const char *path, const ElementType *type, const char *where,
                        GError **error);
GBytes *array_file_elements(GBytes *contents, bool is_npy, const ElementType *type, const char *where, GError **error);

#endif
