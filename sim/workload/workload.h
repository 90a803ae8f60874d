/* A launch file, read and held against its module: buffers, launches, copies and checks. See docs/launch-files.md.
 * Nothing here needs a GPU, simulated or real; instance.h puts a workload on a simulated one. */
#ifndef SIM_WORKLOAD_WORKLOAD_H
#define SIM_WORKLOAD_WORKLOAD_H

#include "isa/ptx/module.h"
#include "isa/tensor_map.h"
#include "isa/texture.h"
#include "sim/config/ini_file.h"
#include "sim/workload/element.h"

#define WORKLOAD_MAX_BUFFER_BYTES (UINT64_C(1) << 40)
enum { WORKLOAD_MAX_REPEAT = 1000000, WORKLOAD_MAX_STREAMS = 256, WORKLOAD_MAX_QUEUED = 100000 };

typedef enum { FILL_KEEP, FILL_ZERO, FILL_VALUE, FILL_IOTA, FILL_RANDOM, FILL_FILE } FillKind;

typedef struct {
    FillKind kind; /* FILL_KEEP: a symbol keeps its initialiser */
    /* FILL_VALUE: the element's bits are `first`. FILL_IOTA: START and STEP. FILL_RANDOM: LO and HI - LO, which is 0
     * for all of 2^64. */
    uint64_t first, step;
    double first_real, step_real; /* the same, for iota and random of a float type */
    uint32_t seed;
    GBytes *data;    /* FILL_FILE: at least the buffer's bytes */
    GStrv map_names; /* of the tensor maps that lie at the start of a buffer of FILL_ZERO, or NULL */
} Fill;

typedef struct {
    char *name;
    char *where; /* "FILE:LINE" */
    const ElementType *type;
    uint64_t count, bytes;
    uint64_t address; /* where it must be, or 0 */
    Fill fill;
    const PtxVariable *symbol; /* the module's variable that this buffer is, or NULL for an allocation */
    uint32_t device;
    bool is_pinned;   /* in the host */
    GArray *copies;   /* of a [multicast], else NULL: the uint32_t indices of the buffers that it stands for */
    Texture *texture; /* of a [texture] or [surface], else NULL. Its address is an offset into the next */
    uint32_t texels;  /* into Workload.buffers */
} BufferSpec;

typedef struct {
    char *name;
    char *where;
    uint32_t buffer; /* into Workload.buffers */
    TensorMap map;   /* its address is an offset into that buffer */
} TensorMapSpec;

/* The eight bytes at `offset_bytes` of the parameters are an offset into a buffer, whose address is yet to be added. */
typedef struct {
    uint32_t offset_bytes;
    uint32_t buffer; /* into Workload.buffers */
    uint32_t map;    /* unless 0, what lies there is not a pointer but Workload.maps[map - 1] */
} PointerArgument;

typedef struct {
    char *label;
    char *where;
    const PtxFunction *kernel;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* all 0 if not given */
    uint32_t shared_bytes;
    uint32_t is_cooperative;
    uint32_t repeat;
    uint8_t *params;  /* kernel->param_bytes; use launch_spec_params() */
    GArray *pointers; /* of PointerArgument */
} LaunchSpec;

typedef struct {
    uint32_t buffer;
    uint64_t offset_bytes;
} BufferOffset;

/* A launch or a copy, and its place in a stream. */
typedef struct {
    char *where;
    uint32_t device, stream, repeat;
    GArray *after;            /* the uint32_t indices of the earlier steps that it waits for */
    const LaunchSpec *launch; /* NULL for a copy, which has the rest */
    BufferOffset from, to;
    uint64_t bytes;
} StepSpec;

typedef struct {
    char *where;
    uint32_t buffer;
    char *sha256;     /* in lower case, or NULL */
    GBytes *expected; /* or NULL */
    Fill formula;     /* that gives the expected elements, or FILL_KEEP */
    double tolerance;
} CheckSpec;

typedef struct {
    const PtxModule *module;
    BufferSpec *buffers;
    LaunchSpec *launches;
    CheckSpec *checks;
    TensorMapSpec *maps;
    uint32_t buffer_count, launch_count, check_count, map_count;
    GHashTable *buffers_by_name, *maps_by_name;
    StepSpec *steps; /* in the file's order */
    uint32_t step_count;
    char *system_where;      /* see workload_find_system_use() */
    uint64_t module_address; /* where its first variable must be, or 0 */
    char *module_where;
} Workload;

/* `module` must outlive the workload. Errors are GPUSIM_ERROR_INPUT, as "FILE:LINE: message". */
Workload *workload_read(const char *path, const PtxModule *module, GError **error);
Workload *workload_from_ini(const IniFile *written, const PtxModule *module, GError **error);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* Where the file first goes beyond launches in one stream of one GPU; NULL if it never does. */
const char *workload_find_system_use(const IniFile *file);

/* Of BufferSpec: those that have an address, in its order. The caller unrefs it. */
GPtrArray *workload_fixed_buffers(const Workload *workload);

/* NAME.launch for NAME.ptx, whether or not it exists. The caller frees it. */
char *workload_path_for(const char *kernel_path);

/* The kernel that a [launch] section names. */
const PtxFunction *workload_section_kernel(const IniSection *section, const PtxModule *module, GError **error);

/* One to three sizes; those left out are 1. */
bool workload_read_shape(const char *text, const char *what, const char *where, uint32_t shape[3], GError **error);

bool workload_is_buffer_name(const char *name);

/* Splits the value of `args` at the commas outside braces. */
GStrv workload_split_arguments(const char *text);

/* What a plain number is read as for this parameter; NULL for a struct. */
const ElementType *workload_param_type(const PtxVariable *param);

/* Sets `index`, into Workload.buffers, or fails with "WHERE: no buffer ...". */
bool workload_find_buffer(const Workload *workload, const char *name, const char *where, uint32_t *index,
                          GError **error);

/* The same, but refuses a multicast, which has no bytes of its own. */
bool workload_find_data(const Workload *workload, const char *name, const char *where, uint32_t *index, GError **error);

/* Writes the buffer's first contents, buffer->bytes of them. For FILL_KEEP it writes nothing. */
void buffer_spec_fill(const BufferSpec *buffer, void *memory, uint32_t threads);

/* Adds the tensor maps that its fill names. `maps` has the 128 bytes of each of the workload's, as the GPU wants them.
 */
void buffer_spec_place_maps(const BufferSpec *buffer, const Workload *workload, const TensorMap *maps, void *memory);

/* Writes a [texture] or a [surface], given the address of each buffer before it. */
void texture_spec_place(const BufferSpec *object, const uint64_t *addresses, void *memory);

/* The kernel's parameters, given the address of each of the workload's buffers. The caller frees them. */
uint8_t *launch_spec_params(const LaunchSpec *launch, const uint64_t *addresses, const TensorMap *maps);

/* Holds the final contents of workload->buffers[check->buffer] against a check. Failure is a GPUSIM_ERROR_FAULT. */
bool check_spec_verify(const Workload *workload, const CheckSpec *check, const void *memory, GError **error);

/* Writes a buffer's contents to a file: raw, or as .npy by its extension. */
bool buffer_spec_save(const BufferSpec *buffer, const void *memory, const char *path, GError **error);

#endif
