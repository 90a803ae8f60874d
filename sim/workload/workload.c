/* Reads a launch file's sections. */
#include "isa/exec/global_memory.h"
#include "sim/workload/names.h"
#include "sim/workload/reader.h"

/* In the order in which they are read, so that each may name one that is declared below it. */
typedef enum {
    SECTION_MODULE,
    SECTION_BUFFER,
    SECTION_MULTICAST,
    SECTION_TEXTURE,
    SECTION_SURFACE,
    SECTION_TENSOR_MAP,
    SECTION_LAUNCH,
    SECTION_COPY,
    SECTION_CHECK,
    SECTION_KIND_COUNT
} SectionKind;

#define STEP_KEYS "repeat", "device", "stream", "after"
#define IMAGE_KEYS "buffer", "type", "channels", "size", "layers", "cube", "device"

static const struct {
    const char *kind;
    const char *keys[20];
} section_kinds[SECTION_KIND_COUNT] = {
    [SECTION_MODULE] = { "module", { "address" } },
    [SECTION_BUFFER] = { "buffer", { "type", "count", "fill", "seed", "symbol", "device", "address" } },
    [SECTION_MULTICAST] = { "multicast", { "buffers" } },
    [SECTION_TEXTURE] = { "texture",
                          { IMAGE_KEYS, "layout", "pitch", "levels", "read", "coordinates", "address", "border",
                            "filter", "seamless", "level_filter", "level_bias", "level_range" } },
    [SECTION_SURFACE] = { "surface", { IMAGE_KEYS } },
    [SECTION_TENSOR_MAP] = { "tensormap",
                             { "buffer", "type", "size", "stride", "box", "step", "swizzle", "outside", "device" } },
    [SECTION_LAUNCH] = { "launch",
                         { "kernel", "grid", "block", "cluster", "shared", "args", "cooperative", STEP_KEYS } },
    [SECTION_COPY] = { "copy", { "from", "to", "bytes", STEP_KEYS } },
    [SECTION_CHECK] = { "check", { "sha256", "file", "expect", "seed", "tolerance", "device" } },
};

static SectionKind section_kind(const IniSection *section)
{
    SectionKind kind = 0;
    while (kind < SECTION_KIND_COUNT && !g_str_equal(section_kinds[kind].kind, section->kind))
        kind++;
    return kind;
}

static bool check_section(const IniSection *section, GError **error)
{
    SectionKind kind = section_kind(section);
    if (kind == SECTION_KIND_COUNT || (kind == SECTION_MODULE) != !*section->name)
        return input_error(error, section->where,
                           "expected [buffer NAME], [launch LABEL], [check BUFFER], [copy LABEL], "
                           "[multicast NAME], [texture NAME], [surface NAME], [tensormap NAME] or [module]");
    for (guint i = 0; i < section->entries->len; i++) {
        const IniEntry *entry = section->entries->pdata[i];
        if (!g_strv_contains(section_kinds[kind].keys, entry->key))
            return input_error(error, entry->where, "unknown key '%s' in [%s]; did you mean '%s'?", entry->key,
                               section->kind, input_nearest(entry->key, section_kinds[kind].keys));
    }
    return true;
}

bool workload_read_shape(const char *text, const char *what, const char *where, uint32_t shape[3], GError **error)
{
    g_auto(GStrv) sizes = input_split_list(text);
    guint count = g_strv_length(sizes);
    if (count < 1 || count > 3)
        return input_error(error, where, "%s takes one to three sizes, separated by commas", what);
    for (guint axis = 0; axis < 3; axis++) {
        uint64_t size = 1;
        if (axis < count && sizes[axis][0] == '0' && g_ascii_isdigit(sizes[axis][1]))
            return input_error(error, where, "%s is '%s', but a comma separates sizes, not thousands", what, text);
        if (axis < count && !input_read_count(sizes[axis], what, 1, INT32_MAX, where, &size, error))
            return false;
        shape[axis] = (uint32_t)size;
    }
    return true;
}

static bool read_shape(const IniSection *section, const char *key, bool is_needed, uint32_t shape[3], GError **error)
{
    const IniEntry *entry = ini_section_find(section, key);
    if (entry)
        return workload_read_shape(entry->value, key, entry->where, shape, error);
    return !is_needed || input_error(error, section->where, "launch '%s' needs a %s", section->name, key);
}

bool section_read_count(const IniSection *section, const char *key, uint32_t min, uint32_t max, uint32_t *value,
                        GError **error)
{
    const IniEntry *entry = ini_section_find(section, key);
    uint64_t count = min;
    bool read = !entry || input_read_count(entry->value, key, min, max, entry->where, &count, error);
    *value = (uint32_t)count;
    return read;
}

bool section_read_choice(const IniSection *section, const char *key, const char *const *choices, uint32_t *choice,
                         GError **error)
{
    const IniEntry *entry = ini_section_find(section, key);
    for (*choice = 0; choices[*choice]; ++*choice)
        if (!entry || g_ascii_strcasecmp(entry->value, choices[*choice]) == 0)
            return true;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return input_error(error, entry->where, "%s is '%s'; it must be one of %s", key, entry->value, list);
}

GStrv entry_read_numbers(const IniEntry *entry, uint32_t count, GError **error)
{
    g_auto(GStrv) items = input_split_list(entry->value);
    if (g_strv_length(items) == count)
        return g_steal_pointer(&items);
    input_set_error(error, entry->where, "%s needs %u number%s here, not %u", entry->key, count, count == 1 ? "" : "s",
                    g_strv_length(items));
    return NULL;
}

bool section_read_address(const IniSection *section, uint64_t *address, GError **error)
{
    const IniEntry *entry = ini_section_find(section, "address");
    return !entry || (input_read_count(entry->value, "address", 1, INT64_MAX, entry->where, address, error) &&
                      (*address % ALLOCATION_ALIGN_BYTES == 0 ||
                       input_error(error, entry->where, "an address is a multiple of %d", ALLOCATION_ALIGN_BYTES)));
}

const char *section_where(const IniSection *section, const char *key)
{
    const IniEntry *entry = ini_section_find(section, key);
    return entry ? entry->where : section->where;
}

const PtxFunction *workload_section_kernel(const IniSection *section, const PtxModule *module, GError **error)
{
    const IniEntry *kernel = ini_section_find(section, "kernel");
    return find_kernel(module, kernel ? kernel->value : section->name, kernel ? kernel->where : section->where, error);
}

static bool read_launch(LaunchSpec *launch, const IniSection *section, const Workload *workload, GError **error)
{
    *launch = (LaunchSpec){ .label = g_strdup(section->name), .where = g_strdup(section->where) };
    const IniEntry *args = ini_section_find(section, "args");
    launch->kernel = workload_section_kernel(section, workload->module, error);
    return launch->kernel && read_shape(section, "grid", true, launch->grid, error) &&
           read_shape(section, "block", true, launch->block, error) &&
           read_shape(section, "cluster", false, launch->cluster, error) &&
           section_read_count(section, "shared", 0, INT32_MAX, &launch->shared_bytes, error) &&
           section_read_count(section, "repeat", 1, WORKLOAD_MAX_REPEAT, &launch->repeat, error) &&
           section_read_choice(section, "cooperative", (const char *[]){ "no", "yes", NULL }, &launch->is_cooperative,
                               error) &&
           launch_spec_read_arguments(launch, workload, args ? args->value : "", args ? args->where : section->where,
                                      error);
}

static bool read_buffer(Workload *workload, const IniFile *file, const IniSection *section, GError **error)
{
    const BufferSpec *namesake = g_hash_table_lookup(workload->buffers_by_name, section->name);
    if (namesake)
        return input_error(error, section->where, "'%s' already names the buffer at %s", section->name,
                           namesake->where);
    BufferSpec *buffer = &workload->buffers[workload->buffer_count++];
    bool read = section_kind(section) == SECTION_MULTICAST ? multicast_spec_read(buffer, section, workload, error)
                : section_kind(section) == SECTION_BUFFER
                    ? buffer_spec_read(buffer, file, section, workload->module, error)
                    : texture_spec_read(buffer, section, workload, error);
    return read && g_hash_table_insert(workload->buffers_by_name, buffer->name, buffer);
}

static bool read_section(Workload *workload, const IniFile *file, const IniSection *section, GError **error)
{
    switch (section_kind(section)) {
    case SECTION_MODULE:
        workload->module_where = g_strdup(section->where);
        return section_read_address(section, &workload->module_address, error);
    case SECTION_LAUNCH:
        return read_launch(&workload->launches[workload->launch_count++], section, workload, error);
    case SECTION_COPY: /* read_steps() has it all */
        return true;
    case SECTION_CHECK:
        return check_spec_read(&workload->checks[workload->check_count++], file, section, workload, error);
    case SECTION_TENSOR_MAP: {
        TensorMapSpec *map = &workload->maps[workload->map_count++];
        return tensor_map_spec_read(map, section, workload, error) &&
               g_hash_table_insert(workload->maps_by_name, map->name, map);
    }
    default:
        return read_buffer(workload, file, section, error);
    }
}

static bool read_steps(Workload *workload, const IniFile *file, GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    const LaunchSpec *launch = workload->launches;
    uint64_t queued = 0;
    for (guint i = 0; i < file->sections->len; i++) {
        const IniSection *section = file->sections->pdata[i];
        if (section_kind(section) != SECTION_LAUNCH && section_kind(section) != SECTION_COPY)
            continue;
        StepSpec *step = &workload->steps[workload->step_count++];
        step->launch = section_kind(section) == SECTION_LAUNCH ? launch++ : NULL;
        if (!step_spec_read(step, section, workload, labels, error))
            return false;
        if (workload->system_where && (queued += step->repeat) > WORKLOAD_MAX_QUEUED)
            return input_error(error, section->where,
                               "with devices, streams or copies, a file runs at most %d launches "
                               "and copies",
                               WORKLOAD_MAX_QUEUED);
    }
    if (workload->step_count)
        return true;
    g_autofree char *where = g_strconcat(file->path, ":1", NULL);
    return input_error(error, where, "there is no [launch LABEL] section; `gpusim init` writes one");
}

const char *workload_find_system_use(const IniFile *file)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const IniSection *section = file->sections->pdata[i];
        if (section_kind(section) == SECTION_COPY || section_kind(section) == SECTION_MULTICAST ||
            ini_section_find(section, "device") || ini_section_find(section, "stream") ||
            ini_section_find(section, "after"))
            return section->where;
    }
    return NULL;
}

Workload *workload_from_ini(const IniFile *written, const PtxModule *module, GError **error)
{
    for (guint i = 0; i < written->sections->len; i++)
        if (!check_section(written->sections->pdata[i], error))
            return NULL;
    const char *system_where = workload_find_system_use(written);
    g_autoptr(IniFile) expanded = system_where ? workload_expand(written, error) : NULL;
    const IniFile *file = system_where ? expanded : written;
    if (!file)
        return NULL;

    const GPtrArray *sections = file->sections;
    g_autoptr(Workload) workload = g_new(Workload, 1);
    *workload = (Workload){ module,
                            g_new0(BufferSpec, sections->len),
                            g_new0(LaunchSpec, sections->len),
                            g_new0(CheckSpec, sections->len),
                            g_new0(TensorMapSpec, sections->len),
                            .buffers_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                            .maps_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                            .steps = g_new0(StepSpec, sections->len),
                            .system_where = g_strdup(system_where) };
    for (SectionKind kind = 0; kind < SECTION_KIND_COUNT; kind++)
        for (guint i = 0; i < sections->len; i++)
            if (section_kind(sections->pdata[i]) == kind && !read_section(workload, file, sections->pdata[i], error))
                return NULL;
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        if (!buffer_spec_check_maps(&workload->buffers[i], workload, error))
            return NULL;
    return read_steps(workload, file, error) ? g_steal_pointer(&workload) : NULL;
}

Workload *workload_read(const char *path, const PtxModule *module, GError **error)
{
    g_autoptr(IniFile) file = ini_file_read(path, error);
    return file ? workload_from_ini(file, module, error) : NULL;
}

void workload_free(Workload *workload)
{
    for (uint32_t i = 0; i < workload->buffer_count; i++) {
        BufferSpec *buffer = &workload->buffers[i];
        g_free(buffer->name);
        g_free(buffer->where);
        g_bytes_unref(buffer->fill.data);
        g_strfreev(buffer->fill.map_names);
        g_free(buffer->texture);
        g_clear_pointer(&buffer->copies, g_array_unref);
    }
    for (uint32_t i = 0; i < workload->step_count; i++) {
        g_free(workload->steps[i].where);
        g_array_unref(workload->steps[i].after);
    }
    for (uint32_t i = 0; i < workload->launch_count; i++) {
        LaunchSpec *launch = &workload->launches[i];
        g_free(launch->label);
        g_free(launch->where);
        g_free(launch->params);
        g_clear_pointer(&launch->pointers, g_array_unref);
    }
    for (uint32_t i = 0; i < workload->check_count; i++) {
        CheckSpec *check = &workload->checks[i];
        g_free(check->where);
        g_free(check->sha256);
        g_bytes_unref(check->expected);
    }
    for (uint32_t i = 0; i < workload->map_count; i++) {
        g_free(workload->maps[i].name);
        g_free(workload->maps[i].where);
    }
    g_free(workload->steps);
    g_free(workload->system_where);
    g_free(workload->module_where);
    g_free(workload->maps);
    g_hash_table_unref(workload->maps_by_name);
    g_free(workload->buffers);
    g_free(workload->launches);
    g_free(workload->checks);
    g_hash_table_unref(workload->buffers_by_name);
    g_free(workload);
}

static int by_address(const void *a, const void *b)
{
    const BufferSpec *x = *(BufferSpec *const *)a, *y = *(BufferSpec *const *)b;
    return (x->address > y->address) - (x->address < y->address);
}

GPtrArray *workload_fixed_buffers(const Workload *workload)
{
    GPtrArray *buffers = g_ptr_array_new();
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        if (workload->buffers[i].address)
            g_ptr_array_add(buffers, &workload->buffers[i]);
    g_ptr_array_sort(buffers, by_address);
    return buffers;
}

char *workload_path_for(const char *kernel_path)
{
    const char *dot = strrchr(kernel_path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - kernel_path) : strlen(kernel_path);
    return g_strdup_printf("%.*s.launch", (int)stem, kernel_path);
}

bool workload_find_buffer(const Workload *workload, const char *name, const char *where, uint32_t *index,
                          GError **error)
{
    const BufferSpec *buffer = g_hash_table_lookup(workload->buffers_by_name, name);
    if (buffer) {
        *index = (uint32_t)(buffer - workload->buffers);
        return true;
    }
    if (!workload->buffer_count)
        return input_error(error, where, "no buffer '%s'; declare it with [buffer %s]", name, name);
    g_autofree const char **names = g_new0(const char *, workload->buffer_count + 1);
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        names[i] = workload->buffers[i].name;
    return input_error(error, where, "no buffer '%s'; did you mean '%s'? If not, declare it with [buffer %s]", name,
                       input_nearest(name, names), name);
}

bool workload_find_data(const Workload *workload, const char *name, const char *where, uint32_t *index, GError **error)
{
    return workload_find_buffer(workload, name, where, index, error) &&
           (!workload->buffers[*index].copies ||
            input_error(error, where, "'%s' is a multicast, which has no bytes of its own; name one of its buffers",
                        name));
}
