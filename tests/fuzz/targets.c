#include "tests/fuzz/targets.h"

#include "sim/cli/plan.h"
#include "sim/hardware/record_file.h"
#include "sim/hardware/reports.h"
#include "sim/hardware/simulation.h"
#include "sim/program/image.h"
#include "sim/program/link.h"
#include "sim/workload/dataflow.h"
#include "sim/workload/instance.h"
#include "sim/workload/names.h"
#include "sim/workload/reader.h"
#include "tests/support.h"

/* What keeps an input cheap. */
enum { MOST_CYCLES = 6000, MOST_INSTRUCTIONS = 4000, MOST_BYTES = 1 << 20, MOST_STEPS = 64, MOST_KERNELS = 2 };

static const char *const kernel_files[] = {
    "tests/fuzz/kernels.ptx",
    "workloads/apps/vector_add.ptx",
    "workloads/apps/cluster_dsmem.ptx",
    "workloads/speed/saxpy.ptx",
    "workloads/multi-gpu/all_to_all.ptx",
    "workloads/multi-gpu/halo_exchange.ptx",
    "workloads/multi-gpu/ring_all_reduce.ptx",
    "workloads/multi-gpu/switch_all_reduce.ptx",
};

static char *source_text(const char *relative)
{
    g_autofree char *path = source_path(relative);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    g_assert(text);
    return text;
}

static void load_tiny(Config *config, const char *preset)
{
    g_auto(GStrv) settings =
        g_strsplit("gpu.sms=2 gpu.gpcs=1 gpu.heap_mib=1 gpu.startup_cycles=0 gpu.block_launch_cycles=40 "
                   "l1.max_misses=64 l1.max_writes=64 l2.size_kib=64 l2.hit_latency_cycles=50 "
                   "l2.far_latency_cycles=20 dram.size_mib=8 dram.channels=2 dram.latency_ns=20 "
                   "constant.cold_latency_cycles=200 sm.gpu_fence_cycles=60",
                   " ", -1);
    g_autofree char *path = source_path(preset);
    g_autoptr(GError) error = NULL;
    config_load(config, path, (const char *const *)settings, &error);
    g_assert_no_error(error);
}

Fixtures *fixtures_new(void)
{
    Fixtures *fixtures = g_new0(Fixtures, 1);
    load_tiny(&fixtures->gpu, "configs/hopper.ini");
    load_tiny(&fixtures->system, "configs/dgx-h100.ini");

    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    LinkInput inputs[G_N_ELEMENTS(kernel_files)];
    for (size_t i = 0; i < G_N_ELEMENTS(kernel_files); i++) {
        inputs[i] = (LinkInput){ (char *)kernel_files[i], source_text(kernel_files[i]) };
        g_ptr_array_add(texts, inputs[i].text);
    }
    g_autoptr(GError) error = NULL;
    fixtures->kernels = link_ptx(inputs, G_N_ELEMENTS(inputs), "kernels.ptx", &error);
    g_assert_no_error(error);

    g_autofree char *objects = source_text("tests/fuzz/objects.launch");
    fixtures->objects = ini_file_parse("objects.launch", objects, &error);
    g_assert_no_error(error);

    /* The case that the records are of. */
    g_file_set_contents("case.ptx", inputs[1].text, -1, NULL);
    g_file_set_contents("case.launch",
                        "[buffer a]\ntype = f32\ncount = 32\nfill = iota 1 1\n[buffer b]\ntype = f32\ncount = 32\n"
                        "[buffer c]\ntype = f32\ncount = 32\n[launch vector_add]\ngrid = 1\nblock = 32\n"
                        "args = a, b, c, 32\n",
                        -1, NULL);
    return fixtures;
}

void fixtures_free(Fixtures *fixtures)
{
    ptx_module_free(fixtures->kernels);
    ini_file_free(fixtures->objects);
    g_free(fixtures);
}

/* ---- Running. An input's length chooses the options, so that every byte stays the file's own. */

static GpuOptions options_for(GBytes *input)
{
    size_t bytes = g_bytes_get_size(input);
    return (GpuOptions){ .max_cycles = MOST_CYCLES,
                         .stop_after_instructions = MOST_INSTRUCTIONS,
                         .warn_bounds = bytes % 3 == 0,
                         .portable = bytes % 4 == 0,
                         .no_optimise = bytes % 7 == 0 };
}

static bool is_cheap(const Workload *workload)
{
    uint64_t bytes = 0, steps = 0;
    for (uint32_t i = 0; i < workload->buffer_count; i++)
        bytes += workload->buffers[i].bytes;
    for (uint32_t i = 0; i < workload->step_count; i++)
        steps += workload->steps[i].repeat;
    return bytes <= MOST_BYTES && steps <= MOST_STEPS;
}

/* A failure must say why. */
static bool succeeded(bool ok, const GError *error)
{
    g_assert(ok ? !error : error && *error->message);
    return ok;
}

static Reach run_workload(const Workload *workload, const Config *config, GpuOptions options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Gpu) gpu = gpu_new(config, &options, NULL);
    g_autoptr(Instance) instance = instance_new(gpu, workload, 0, &error);
    if (!succeeded(instance != NULL, error))
        return REACH_PARSED;
    bool ran = instance_run(instance, &error);
    if (!succeeded(ran, error))
        return REACH_STARTED;
    instance_verify(instance, NULL);
    return REACH_ENDED;
}

static Reach run_both_ways(const Workload *workload, const Config *config, GpuOptions options)
{
    Reach timed = is_cheap(workload) ? run_workload(workload, config, options) : REACH_PARSED;
    if (timed == REACH_PARSED)
        return timed;
    options.functional = true;
    Reach functional = run_workload(workload, config, options);
    return MAX(timed, functional);
}

/* ---- PTX */

/* The object of the parameter's name, if there is one. */
static const char *argument_for(const PtxVariable *param, const IniFile *objects)
{
    for (guint i = 0; i < objects->sections->len; i++)
        if (g_str_equal(((IniSection *)objects->sections->pdata[i])->name, param->name) && !param->is_array)
            return param->name;
    return param->size_bytes == TENSOR_MAP_BYTES ? "tiles" : param->size_bytes == sizeof(uint64_t) ? "data" : "8";
}

static void set_shape(IniSection *launch, const char *key, const uint32_t required[3], const char *otherwise)
{
    g_autofree char *shape = g_strdup_printf("%u, %u, %u", required[0], required[1], required[2]);
    ini_section_set(launch, key, required[0] ? shape : otherwise, key);
}

static Reach run_kernel(Fixtures *fixtures, const PtxModule *module, const PtxFunction *kernel, GBytes *input)
{
    g_auto(KernelUse) use = kernel_use_find(module, kernel);
    g_autoptr(GString) args = g_string_new(NULL);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        g_string_append_printf(args, "%s%s", i ? ", " : "", argument_for(kernel->params[i], fixtures->objects));
    IniSection *launch = ini_file_add(fixtures->objects, "launch", kernel->name, "launch");
    set_shape(launch, "grid", kernel->directives.reqnctapercluster, "2");
    set_shape(launch, "block", kernel->directives.reqntid, "40");
    ini_section_set(launch, "shared", use.has_dynamic_shared ? "49152" : "0", "shared");
    ini_section_set(launch, "args", args->str, "args");
    g_autoptr(Workload) workload = workload_from_ini(fixtures->objects, module, NULL);
    g_ptr_array_remove(fixtures->objects->sections, launch);

    fixtures->gpu.gpu.compute_capability = module->compute_capability == 70 ? 70 : 90;
    return workload ? run_both_ways(workload, &fixtures->gpu, options_for(input)) : REACH_PARSED;
}

static Reach run_module(Fixtures *fixtures, const PtxModule *module, GBytes *input)
{
    g_autoptr(GPtrArray) kernels = list_kernels(module);
    Reach farthest = REACH_PARSED;
    for (guint i = 0; i < MIN(kernels->len, MOST_KERNELS); i++) {
        Reach reach = run_kernel(fixtures, module, kernels->pdata[i], input);
        farthest = MAX(farthest, reach);
    }
    return farthest;
}

static Reach fuzz_ptx(Fixtures *fixtures, GBytes *input)
{
    size_t bytes = 0;
    const char *text = g_bytes_get_data(input, &bytes);
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) module = ptx_parse_text("input.ptx", text ? text : "", (gssize)bytes, &error);
    return succeeded(module != NULL, error) ? run_module(fixtures, module, input) : REACH_REFUSED;
}

/* ---- A fat binary, or an ELF file or an archive that holds some. Given twice, it also goes through the linker. */

static Reach fuzz_fatbin(Fixtures *fixtures, GBytes *input)
{
    size_t bytes = 0;
    const void *data = g_bytes_get_data(input, &bytes);
    g_autofree void *copy = g_memdup2(data, bytes); /* libelf writes to an archive's headers */
    const GuestImage images[] = { { copy ? copy : "", bytes, "first" }, { copy ? copy : "", bytes, "second" } };
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) module = images_read(images, 1 + bytes % 2, 90, 1, &error);
    return succeeded(module != NULL, error) ? run_module(fixtures, module, input) : REACH_REFUSED;
}

/* ---- A launch file, or after "--arg" the values of that option, one a line. */

static Workload *read_options(Fixtures *fixtures, const char *text, GError **error)
{
    g_auto(GStrv) args = g_strsplit(text, "\n", -1);
    KernelOptions options = { .kernel = "everything", .grid = "1", .block = "32", .args = args };
    g_auto(Plan) plan = { .path = "kernels.ptx", .module = fixtures->kernels };
    plan_launches(&plan, NULL, &options, &fixtures->gpu, error);
    plan.module = NULL;
    return g_steal_pointer(&plan.workload);
}

static Reach fuzz_launch(Fixtures *fixtures, GBytes *input)
{
    size_t bytes = 0;
    const char *data = g_bytes_get_data(input, &bytes);
    /* Without a slash, it names no file outside the working folder. */
    g_autofree char *text = g_strdelimit(g_strndup(data ? data : "", bytes), "/", '_');
    g_autoptr(GError) error = NULL;
    g_autoptr(IniFile) file = NULL;
    g_autoptr(Workload) workload = NULL;
    if (g_str_has_prefix(text, "--arg"))
        workload = read_options(fixtures, text + strlen("--arg"), &error);
    else if ((file = ini_file_parse("input.launch", text, &error)))
        workload = workload_from_ini(file, fixtures->kernels, &error);
    if (!succeeded(workload != NULL, error))
        return REACH_REFUSED;
    return run_both_ways(workload, workload->system_where ? &fixtures->system : &fixtures->gpu, options_for(input));
}

/* ---- A .npy file, as a buffer's contents and as what a check expects. */

static Reach use_elements(GBytes *elements, const ElementType *type)
{
    size_t bytes = g_bytes_get_size(elements);
    BufferSpec buffer = { "x", "x", type, bytes / type->bytes, bytes, .fill = { FILL_FILE, .data = elements } };
    g_autofree void *memory = g_malloc(bytes);
    buffer_spec_fill(&buffer, memory, 1);
    CheckSpec check = { .where = "check", .expected = elements };
    bool is_same = check_spec_verify(&(Workload){ .buffers = &buffer }, &check, memory, NULL);
    g_assert(is_same);
    return REACH_ENDED;
}

static Reach fuzz_npy(Fixtures *fixtures G_GNUC_UNUSED, GBytes *input)
{
    static const char *const types[] = { "f32", "u8", "s64", "bf16" };
    Reach reach = REACH_REFUSED;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const ElementType *type = element_type_find(types[i], "", NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) elements = array_file_elements(input, true, type, "input.npy", &error);
        if (succeeded(elements != NULL, error))
            reach = use_elements(elements, type);
    }
    return reach;
}

/* ---- A hardware record. */

static void show_verdict(void *user G_GNUC_UNUSED, const Verdict *verdict)
{
    g_free(report_table_row(verdict, 0, true));
}

/* This starts a process, so only some inputs get here. */
static void validate_and_report(GBytes *input)
{
    g_file_set_contents_full("case" RECORD_SUFFIX, g_bytes_get_data(input, NULL), (gssize)g_bytes_get_size(input),
                             G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_autoptr(GPtrArray) cases = cases_find((const char *[]){ "case.ptx", NULL }, false, NULL);
    g_autofree char *config = source_path("configs/teaching.ini");
    ValidateOptions options = { .config = config, .jobs = 1, .timeout_seconds = 60, .finished = show_verdict };
    g_autoptr(Validation) validation = validate_cases(cases, &options, NULL);
    g_assert(validation);
    g_free(report_table_summary(validation, true));
    g_free(report_objections(validation));
    g_free(report_json(validation));
    g_free(report_junit(validation));
    g_free(report_scatter_plot(validation));
}

static Reach fuzz_record(Fixtures *fixtures, GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) record = record_parse("input" RECORD_SUFFIX, input, &error);
    if (!succeeded(record != NULL, error))
        return REACH_REFUSED;
    g_free(json_format(record));
    if (g_bytes_get_size(input) % 16 == 0)
        validate_and_report(input);
    Simulation simulation = { &(Case){ "case", "case", true }, record, &fixtures->gpu, &(GpuOptions){ 0 }, NULL };
    g_autoptr(json_t) result = simulation_run(&simulation, &error);
    return succeeded(result != NULL, error) ? REACH_ENDED : REACH_PARSED;
}

FuzzTarget *fuzz_target_find(const char *name)
{
    static const struct {
        const char *name;
        FuzzTarget *run;
    } targets[] = {
        { "ptx", fuzz_ptx }, { "launch", fuzz_launch }, { "fatbin", fuzz_fatbin },
        { "npy", fuzz_npy }, { "record", fuzz_record },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(name, targets[i].name) == 0)
            return targets[i].run;
    return NULL;
}
