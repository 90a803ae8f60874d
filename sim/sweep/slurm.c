/* A sweep as a Slurm job array. The jobs and the collector share nothing but whole files in the sweep's folder: no
 * database is open on two machines, since SQLite's locks cannot be trusted on a network file system. */
#include "sim/config/input.h"
#include "sim/host/batch.h"
#include "sim/host/files.h"
#include "sim/sweep/sweep.h"
#include "sim/sweep/tasks.h"

#define PLAN_FILE "jobs.plan"

/* The folder is looked at often, and the controller, which a whole cluster shares, ever more seldom. */
enum { LOOK_MICROSECONDS = 250000, FIRST_ASK_LOOKS = 4, MAX_ASK_LOOKS = 120 };

/* Runs one of Slurm's commands, and gives its output. */
static char *call_slurm(char **command, GError **error)
{
    g_autofree char *output = NULL, *complaint = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaint, &status, NULL))
        input_set_error(error, "gpusim", "cannot run %s; --slurm needs a machine that can submit jobs", command[0]);
    else if (status != 0)
        input_set_error(error, "gpusim", "%s failed: %s\nThe same command goes on with the sweep.", command[0],
                        g_strstrip(complaint));
    else
        return g_strstrip(g_steal_pointer(&output));
    return NULL;
}

/* The jobs are found again by their name, which is that of the folder's last part. */
static char *name_option(const Sweep *sweep, const char *option)
{
    return g_strconcat(option, "=gpusim", strrchr(sweep->folder, '.'), NULL);
}

static bool ask_if_queued(const Sweep *sweep, bool *is_queued, GError **error)
{
    g_autofree char *name = name_option(sweep, "--name");
    g_autofree char *jobs = call_slurm((char *[]){ "squeue", "--noheader", "--all", "--format=%F", name, NULL }, error);
    *is_queued = jobs && *jobs;
    return jobs != NULL;
}

/* Job J of N runs the tasks J, J + N, and so on. */
static bool write_plan(const Sweep *sweep, uint32_t job_count, GError **error)
{
    json_t *tasks = json_array();
    for (const Point *point = sweep->points; point < sweep->points + sweep->point_count; point++) {
        if (point->state != POINT_PENDING)
            continue;
        json_t *words = json_array();
        for (char **word = point->words; *word; word++)
            json_array_append_new(words, json_from_path(*word));
        json_array_append_new(tasks, json_pack("{s:s, s:o}", "name", point->fingerprint, "words", words));
    }
    g_autoptr(json_t) plan = json_pack("{s:i, s:i, s:i, s:o}", "jobs", job_count, "threads", sweep->threads,
                                       "timeout_seconds", sweep->timeout_seconds, "tasks", tasks);
    g_autofree char *path = g_build_filename(sweep->folder, PLAN_FILE, NULL), *text = json_format(plan);
    return save_file(path, text, -1, error);
}

static bool submit(const Sweep *sweep, char **sbatch_options, GError **error)
{
    uint32_t pending_count = sweep->point_count - sweep->finished_count, job_count = MIN(pending_count, sweep->jobs);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *quoted_program = g_shell_quote(program), *quoted_folder = g_shell_quote(sweep->folder);
    g_autoptr(GString) log_folder = g_string_new(sweep->folder);
    g_string_replace(log_folder, "%", "%%", 0);

    g_autoptr(GPtrArray) command = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_add(command, g_strdup("sbatch"));
    g_ptr_array_add(command, g_strdup("--parsable"));
    g_ptr_array_add(command, g_strdup_printf("--array=0-%u", job_count - 1));
    g_ptr_array_add(command, g_strdup_printf("--cpus-per-task=%u", sweep->threads));
    g_ptr_array_add(command, g_strdup_printf("--output=%s/job-%%a.log", log_folder->str));
    for (; sbatch_options && *sbatch_options; sbatch_options++)
        g_ptr_array_add(command, g_strdup(*sbatch_options));
    g_ptr_array_add(command, name_option(sweep, "--job-name"));
    g_ptr_array_add(command, g_strdup_printf("--wrap=exec %s sweep --slurm-job %s", quoted_program, quoted_folder));

    g_autofree char *id = write_plan(sweep, job_count, error) ? call_slurm((char **)command->pdata, error) : NULL;
    if (id)
        g_printerr("Submitted %u points as the %u jobs of array %s.\n", pending_count, job_count, id);
    return id != NULL;
}

static bool is_finished(const Sweep *sweep)
{
    return sweep->finished_count == sweep->point_count;
}

static bool collect(Sweep *sweep, GError **error)
{
    sweep_find_finished(sweep);
    return sweep_store_finished(sweep, error);
}

/* Until every point has a result, or no job is left. */
static bool wait_for_jobs(Sweep *sweep, GError **error)
{
    bool is_queued = true;
    for (uint32_t look = 1, next_ask = FIRST_ASK_LOOKS; is_queued && !is_finished(sweep); look++) {
        g_usleep(LOOK_MICROSECONDS);
        if (look == next_ask) {
            next_ask += MIN(look / 2, MAX_ASK_LOOKS);
            if (!ask_if_queued(sweep, &is_queued, error))
                return false;
        }
        if (!collect(sweep, error))
            return false;
    }
    return true;
}

/* Its job was cancelled, or ran out of time or memory: Slurm says which in the log. */
static char *describe_loss(const Sweep *sweep, uint32_t job)
{
    g_autofree char *path = g_strdup_printf("%s/job-%u.log", sweep->folder, job), *log = NULL;
    bool has_log = g_file_get_contents(path, &log, NULL, NULL) && *g_strstrip(log);
    return g_strconcat("its Slurm job ended without a result", has_log ? ": " : NULL, log, NULL);
}

static bool submit_and_wait(Sweep *sweep, char **sbatch_options, GError **error)
{
    g_autoptr(GPtrArray) submitted = g_ptr_array_new();
    for (uint32_t i = 0; i < sweep->point_count; i++)
        if (sweep->points[i].state == POINT_PENDING)
            g_ptr_array_add(submitted, &sweep->points[i]);
    if (!submit(sweep, sbatch_options, error) || !wait_for_jobs(sweep, error))
        return false;
    for (guint i = 0; i < submitted->len; i++) {
        Point *point = submitted->pdata[i];
        if (point->state == POINT_PENDING)
            point->refusal = describe_loss(sweep, i % sweep->jobs);
    }
    return collect(sweep, error);
}

bool sweep_run_on_slurm(Sweep *sweep, char **sbatch_options, bool waits, GError **error)
{
    bool is_queued = false;
    if (!is_finished(sweep) && !(ask_if_queued(sweep, &is_queued, error) && collect(sweep, error)))
        return false;
    if (is_queued && waits && !wait_for_jobs(sweep, error))
        return false;
    if (is_finished(sweep) || (is_queued && !waits))
        return true;
    return waits ? submit_and_wait(sweep, sbatch_options, error) : submit(sweep, sbatch_options, error);
}

static GStrv read_words(const json_t *words)
{
    GStrv read = g_new0(char *, json_array_size(words) + 1);
    for (size_t i = 0; i < json_array_size(words); i++)
        read[i] = json_to_path(json_array_get(words, i));
    return read;
}

bool sweep_run_slurm_job(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, PLAN_FILE, NULL);
    g_autoptr(json_t) plan = json_load_file(path, 0, NULL);
    const json_t *all = json_object_get(plan, "tasks");
    const char *job_text = g_getenv("SLURM_ARRAY_TASK_ID");
    uint64_t job = 0, job_count = (uint64_t)json_number_at(plan, "jobs");
    if (!job_count || !job_text)
        return input_error(error, path, "--slurm-job is for the jobs that --slurm submits, and this is none");
    g_autoptr(Scratch) scratch = scratch_new(error); /* on the node's own disk */
    if (!scratch || !input_read_count(job_text, "SLURM_ARRAY_TASK_ID", 0, job_count - 1, "gpusim", &job, error))
        return false;

    for (size_t i = job; i < json_array_size(all); i += job_count) {
        g_auto(GStrv) words = read_words(json_object_get(json_array_get(all, i), "words"));
        PointTask task = { json_text_at(json_array_get(all, i), "name"), words };
        Tasks tasks = { folder,
                        scratch,
                        &task,
                        .count = 1,
                        .jobs = 1,
                        .threads = (uint32_t)json_number_at(plan, "threads"),
                        .timeout_seconds = (uint32_t)json_number_at(plan, "timeout_seconds") };
        if (!tasks_run(&tasks, error))
            return false;
    }
    return true;
}
