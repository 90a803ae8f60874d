#include "sim/program/capture.h"

#include "sim/config/input.h"
#include "sim/host/files.h"
#include "sim/program/capture_text.h"
#include "sim/workload/workload.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { FILE_NAME_DIGITS = 16, MAX_NAME_BYTES = 60, MAX_COMMAND_BYTES = 1000 };

/* What a region held as the launch started. */
typedef struct {
    char *sha256;
    bool is_saved; /* else it held what it holds by default: zeros, or its initialiser */
} Contents;

typedef struct {
    GArray *regions;
    Contents *before;
} Capture;

struct Capturer {
    System *system;
    const Settings *settings;
    const char *run_folder;
    GHashTable *kernels;  /* that have been captured */
    GHashTable *captures; /* of the launches that are running, by number */
};

static void capture_free(void *data)
{
    Capture *capture = data;
    for (guint i = 0; i < capture->regions->len; i++)
        g_free(capture->before[i].sha256);
    g_free(capture->before);
    g_array_unref(capture->regions);
    g_free(capture);
}

Capturer *capturer_new(System *system, const Settings *settings, const char *run_folder)
{
    Capturer capturer = { system, settings, run_folder, g_hash_table_new(NULL, NULL),
                          g_hash_table_new_full(NULL, NULL, NULL, capture_free) };
    return g_memdup2(&capturer, sizeof capturer);
}

void capturer_free(Capturer *capturer)
{
    g_hash_table_unref(capturer->kernels);
    g_hash_table_unref(capturer->captures);
    g_free(capturer);
}

/* As the buffer of the case holds them. */
static GBytes *buffer_bytes(const Region *region)
{
    if (!region->lead_bytes)
        return g_bytes_new_static(region->data, region->bytes);
    uint8_t *padded = g_malloc0(region->lead_bytes + region->bytes);
    memcpy(padded + region->lead_bytes, region->data, region->bytes);
    return g_bytes_new_take(padded, region->lead_bytes + region->bytes);
}

static bool holds_its_default(const Region *region, const GpuModule *module)
{
    if (!region->variable || (!region->variable->data && !region->variable->relocation_count))
        return region->data[0] == 0 && memcmp(region->data, region->data + 1, region->bytes - 1) == 0;
    g_autofree uint8_t *initial = g_malloc0(region->bytes);
    gpu_module_initialise(module, region->variable, initial);
    return memcmp(region->data, initial, region->bytes) == 0;
}

/* A file is named by its contents, so captures share those that they have in common. */
static char *data_path(const Contents *contents)
{
    return g_strdup_printf("data/%.*s.bin", FILE_NAME_DIGITS, contents->sha256);
}

static bool save_region(const Capturer *capturer, const Region *region, const GpuModule *module, Contents *contents,
                        GError **error)
{
    g_autoptr(GBytes) bytes = buffer_bytes(region);
    *contents =
        (Contents){ g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes), !holds_its_default(region, module) };
    g_autofree char *name = data_path(contents),
                    *path = g_build_filename(capturer->settings->capture_folder, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!contents->is_saved || g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return input_error(error, folder, "cannot write the capture: %s", g_strerror(errno));
    return save_file(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

bool capturer_begin(Capturer *capturer, const Launch *launch, const LaunchReport *report, GError **error)
{
    if (!g_hash_table_add(capturer->kernels, (void *)launch->kernel) && !capturer->settings->only)
        return true;
    Capture *capture = g_new(Capture, 1);
    GArray *regions = reach_from(capturer->system, launch, report->module);
    *capture = (Capture){ regions, g_new0(Contents, regions->len) };
    g_hash_table_insert(capturer->captures, GSIZE_TO_POINTER(report->number), capture);
    for (guint i = 0; i < regions->len; i++)
        if (!save_region(capturer, &g_array_index(regions, Region, i), launch->module, &capture->before[i], error))
            return false;
    return true;
}

static void append_buffer(GString *text, const char *name, const Region *region, const Contents *before)
{
    g_string_append_printf(text, "\n[buffer %s]\ntype = u8\ncount = %" PRIu64 "\n", name,
                           region->lead_bytes + region->bytes);
    if (region->variable)
        g_string_append_printf(text, "symbol = %s\n", region->variable->name);
    else
        g_string_append_printf(text, "address = 0x%" PRIx64 "\n", region->address - region->lead_bytes);
    g_autofree char *path = data_path(before);
    if (before->is_saved)
        g_string_append_printf(text, "fill = file %s\n", path);
}

/* NULL if it is unchanged. Another thread of the program may have freed it meanwhile. */
static char *changed_hash(System *system, const Region *region, const Contents *before)
{
    if (gpu_memory(system_gpu(system, 0), region->address, region->bytes) != region->data)
        return NULL;
    g_autoptr(GBytes) bytes = buffer_bytes(region);
    g_autofree char *sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    return g_str_equal(sha256, before->sha256) ? NULL : g_steal_pointer(&sha256);
}

static void append_buffers(System *system, const Capture *capture, bool has_ended, GString *text, GString *checks)
{
    bool has_module = false;
    for (guint i = 0; i < capture->regions->len; i++) {
        const Region *region = &g_array_index(capture->regions, Region, i);
        if (region->variable && !has_module)
            g_string_append_printf(text, "\n[module]\naddress = 0x%" PRIx64 "\n", region->address);
        has_module |= region->variable != NULL;

        const Contents *before = &capture->before[i];
        g_autofree char *name = capture_buffer_name(capture->regions, region);
        g_autofree char *after = has_ended ? changed_hash(system, region, before) : NULL;
        if (!region->variable || region->is_argument || before->is_saved || after)
            append_buffer(text, name, region, before);
        if (after)
            g_string_append_printf(checks, "\n[check %s]\nsha256 = %s\n", name, after);
    }
}

static bool has_atomics(const PtxFunction *kernel)
{
    for (uint32_t i = 0; i < kernel->instruction_count; i++)
        if (g_str_equal(kernel->instructions[i].opcode, "atom") || g_str_equal(kernel->instructions[i].opcode, "red"))
            return true;
    return false;
}

/* As "0007-scan". Launches of two processes may have one number, so a name is claimed in the run's folder. */
static char *claim_name(const Capturer *capturer, const LaunchReport *report)
{
    g_autofree char *kernel = g_strndup(report->label, MIN(strcspn(report->label, "<"), MAX_NAME_BYTES));
    g_strcanon(kernel, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    for (uint32_t rivals = 0;; rivals++) {
        g_autofree char *name =
            g_strdup_printf(rivals ? "%04" PRIu64 "-%s-%u" : "%04" PRIu64 "-%s", report->number, kernel, rivals + 1);
        g_autofree char *claim = g_build_filename(capturer->run_folder, name, NULL);
        if (symlink(name, claim) == 0 || errno != EEXIST)
            return g_steal_pointer(&name);
    }
}

static char *format_launch_file(const Capturer *capturer, const Capture *capture, const Launch *launch,
                                const LaunchReport *report, const char *name)
{
    const char *command = capturer->settings->command;
    g_autofree char *comment = g_utf8_make_valid(command, (gssize)MIN(strlen(command), MAX_COMMAND_BYTES));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "# Launch %" PRIu64 " of: %s\n", report->number, g_strdelimit(comment, "\r\n", ' '));
    g_autoptr(GString) checks = g_string_new(NULL);
    append_buffers(capturer->system, capture, report->result.status == LAUNCH_OK, text, checks);
    capture_append_launch(text, capture->regions, launch, strchr(name, '-') + 1);
    if (checks->len && has_atomics(launch->kernel))
        g_string_append(text, "\n# The kernel has atomics. Remove the check of a buffer that depends on their order.");
    return g_string_free(g_string_append(text, checks->str), FALSE);
}

char *capturer_end(Capturer *capturer, const Launch *launch, const LaunchReport *report, GError **error)
{
    const Capture *capture = g_hash_table_lookup(capturer->captures, GSIZE_TO_POINTER(report->number));
    if (!capture)
        return NULL;
    g_autofree char *name = claim_name(capturer, report);
    g_autofree char *text = format_launch_file(capturer, capture, launch, report, name);
    g_hash_table_remove(capturer->captures, GSIZE_TO_POINTER(report->number));
    g_autofree char *ptx_path = g_strdup_printf("%s/%s.ptx", capturer->settings->capture_folder, name);
    g_autofree char *path = workload_path_for(ptx_path);
    if (!save_file(ptx_path, report->module->text, report->module->text_bytes, error) ||
        !save_file(path, text, strlen(text), error))
        return NULL;
    /* A launch that is past the limits of a launch file must not go unnoticed until the case is used. */
    g_autoptr(Workload) workload = workload_read(path, report->module, error);
    return workload ? g_steal_pointer(&ptx_path) : NULL;
}
