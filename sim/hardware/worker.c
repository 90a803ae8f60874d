#include "sim/hardware/worker.h"

#include "sim/hardware/cases.h"
#include "sim/hardware/execution.h"
#include "sim/hardware/output.h"
#include "sim/host/batch.h"
#include "sim/host/files.h"

typedef struct {
    const json_t *job;
    const Driver *driver;
    const Case *item;
    const Workload *workload;
    Execution *execution;
} Work;

static json_t *list_launches(const Workload *workload)
{
    g_autoptr(json_t) launches = json_array();
    for (uint32_t i = 0; i < workload->launch_count; i++) {
        for (uint32_t repeat = 0; repeat < workload->launches[i].repeat; repeat++) {
            if (json_array_size(launches) == MAX_TIMED_LAUNCHES)
                return NULL;
            json_array_append_new(launches, json_pack("{s:s}", "kernel", workload->launches[i].kernel->name));
        }
    }
    return g_steal_pointer(&launches);
}

static json_t *start_record(const Work *work)
{
    const Driver *driver = work->driver;
    int major = driver->cuda_version / 1000;
    int minor = driver->cuda_version % 1000 / 10;
    return json_pack("{s:o, s:s, s:o, s:o*, s:{}, s:[], s:[]}", "device",
                     json_sprintf("%s, %s", driver->device, driver->release), "driver", driver->release, "compiler",
                     json_sprintf("the driver's ptxas, CUDA %d.%d", major, minor), "launches",
                     list_launches(work->workload), "outputs", "unchanged", "unstable");
}

/* `first` is the buffer after the first run; the GPU holds it after the second. */
static bool record_buffer(const Work *work, uint32_t index, const void *first, json_t *record, GError **error)
{
    const BufferSpec *buffer = &work->workload->buffers[index];
    g_autofree void *second = execution_download(work->execution, index, error);
    if (!second)
        return false;
    bool is_stable = memcmp(first, second, buffer->bytes) == 0;
    if (is_stable && memcmp(second, execution_initial(work->execution, index), buffer->bytes) == 0) {
        json_array_append_new(json_object_get(record, "unchanged"), json_from_text(buffer->name));
        return true;
    }
    if (is_stable)
        json_object_set_new(json_object_get(record, "outputs"), buffer->name, output_describe(buffer, second));
    else
        json_array_append_new(json_object_get(record, "unstable"), json_from_text(buffer->name));
    g_autofree char *dumps = json_to_path(json_object_get(work->job, "dumps"));
    g_autofree char *path = dumps ? case_dump_path(work->item, dumps, buffer->name) : NULL;
    return !path || save_file(path, second, (gssize)buffer->bytes, error);
}

/* Two runs show which buffers depend on timing, and so cannot be held against a simulator. */
static json_t *record_outputs(const Work *work, GError **error)
{
    const Workload *workload = work->workload;
    g_autoptr(GPtrArray) first = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_t) record = start_record(work);
    bool ok = execution_run(work->execution, NULL, error);
    for (uint32_t i = 0; ok && i < workload->buffer_count; i++) {
        g_ptr_array_add(first, execution_download(work->execution, i, error));
        ok = first->pdata[i] != NULL;
    }
    ok = ok && execution_run(work->execution, NULL, error);
    for (uint32_t i = 0; ok && i < workload->buffer_count; i++)
        ok = record_buffer(work, i, first->pdata[i], record, error);
    for (uint32_t i = 0; ok && i < workload->check_count; i++)
        ok = check_spec_verify(workload, &workload->checks[i], first->pdata[workload->checks[i].buffer], error);
    return ok ? g_steal_pointer(&record) : NULL;
}

static json_t *repeat_runs(const Work *work, bool with_events, GError **error)
{
    g_autoptr(GArray) times_ns = g_array_new(false, false, sizeof(double));
    for (uint32_t run = 0; run < (uint32_t)json_number_at(work->job, "runs"); run++)
        if (!execution_run(work->execution, with_events ? times_ns : NULL, error))
            return NULL;
    json_t *list = json_array();
    for (guint i = 0; i < times_ns->len; i++)
        json_array_append_new(list, json_from_number(g_array_index(times_ns, double, i)));
    return json_pack("{s:o}", "times_ns", list);
}

static json_t *do_case(const json_t *job, const Driver *driver, const json_t *names, GError **error)
{
    g_autofree char *stem = json_to_path(json_array_get(names, 0));
    g_autofree char *name = json_to_path(json_array_get(names, 1));
    Case item = { .stem = stem, .name = name };
    g_auto(LoadedCase) loaded = { 0 };
    if (!case_load(&item, &loaded, error))
        return NULL;
    g_autoptr(Execution) execution = execution_new(driver, loaded.workload, error);
    if (!execution)
        return NULL;
    Work work = { job, driver, &item, loaded.workload, execution };
    Task task = (Task)json_number_at(job, "task");
    return task == TASK_OUTPUTS ? record_outputs(&work, error) : repeat_runs(&work, task == TASK_EVENTS, error);
}

void worker_run(const json_t *job)
{
    const json_t *cases = json_object_get(job, "cases");
    g_autofree char *folder = json_to_path(json_object_get(job, "folder"));
    g_autofree char *library = json_to_path(json_object_get(job, "driver"));
    uint32_t first = (uint32_t)json_number_at(job, "first");
    Driver driver;
    g_autoptr(GError) no_gpu = NULL;
    driver_open(&driver, library, &no_gpu);
    for (uint32_t i = 0; i < json_array_size(cases); i++) {
        if (no_gpu) {
            batch_submit(folder, first + i, json_pack("{s:o}", "no_gpu", json_from_text(no_gpu->message)));
            continue;
        }
        g_autoptr(GError) error = NULL;
        json_t *result = do_case(job, &driver, json_array_get(cases, i), &error);
        batch_submit(folder, first + i, error ? json_from_error(error->message) : result);
        if (error && driver.cuCtxSynchronize() != CUDA_SUCCESS)
            return;
    }
}
