#include "sim/sweep/tasks.h"

#include "sim/config/input.h"
#include "sim/host/batch.h"
#include "sim/host/files.h"
#include "sim/host/interrupt.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_QUOTED_BYTES = 500 };

typedef struct {
    const Tasks *tasks;
    GError *failure;
} Runner;

char *task_path(const char *folder, const char *name, const char *suffix)
{
    return g_strconcat(folder, "/", name, suffix, NULL);
}

static bool write_result(const char *folder, const char *name, json_t *result, GError **error)
{
    g_autofree char *path = task_path(folder, name, TASK_RESULT_SUFFIX);
    g_autofree char *text = json_format(result);
    return save_file(path, text, -1, error);
}

/* With the file to run first: this very program, even if it has since been built again. */
static GStrv command_of(const Tasks *tasks, char **words, const char *database_path, const char *summary_path)
{
    g_autofree char *threads = g_strdup_printf("%u", tasks->threads);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "/proc/self/exe", "gpusim", NULL);
    if (g_str_equal(*words, "run"))
        g_strv_builder_add(command, *words++);
    g_strv_builder_add_many(command, "--db", database_path, "--json-file", summary_path, "--threads", threads, NULL);
    g_strv_builder_addv(command, (const char **)words);
    return g_strv_builder_end(command);
}

static void set_up_child(void *user G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    interrupts_release();
    interrupt_deliver();
}

/* For a command that could not report for itself. */
static json_t *describe_death(int status, char *said)
{
    g_autofree char *cause = WIFSIGNALED(status)
                                 ? g_strdup_printf("a signal ended it (%s)", g_strsignal(WTERMSIG(status)))
                                 : g_strdup_printf("it ended with status %d", WEXITSTATUS(status));
    size_t bytes = strlen(g_strstrip(said));
    g_autofree char *message = g_strconcat(cause, bytes ? ": " : "", said + bytes - MIN(bytes, MAX_QUOTED_BYTES), NULL);
    return json_from_error(message);
}

/* A copy, and not a rename, where the two are on different file systems. */
static bool move_file(const char *from, const char *to, GError **error)
{
    if (rename(from, to) == 0)
        return true;
    g_autoptr(GBytes) contents = input_map_file(from, NULL, error);
    unlink(from);
    unlink(to);
    return contents && save_file(to, g_bytes_get_data(contents, NULL), (gssize)g_bytes_get_size(contents), error);
}

static json_t *run_task(const Tasks *tasks, const PointTask *task)
{
    /* With the process's number, since a program from a sweep that was killed may still be writing. */
    g_autofree char *own_path = g_strdup_printf("%s/%s.%d", tasks->scratch, task->name, (int)getpid());
    g_autofree char *final_path = task_path(tasks->folder, task->name, TASK_DATABASE_SUFFIX);
    g_autofree char *summary_path = g_strconcat(own_path, ".summary", NULL);
    g_auto(GStrv) command = command_of(tasks, task->words, own_path, summary_path);
    g_autofree char *said = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL, set_up_child, NULL,
                      NULL, &said, &status, &failure))
        return json_from_error(failure->message);
    g_autoptr(json_t) summary = json_load_file(summary_path, 0, NULL);
    unlink(summary_path);
    if (status != 0 && interrupt_signal())
        return json_pack("{s:o}", "unfinished", json_from_path(own_path));
    if (status != 0)
        return json_text_at(summary, "error") ? json_from_error(json_text_at(summary, "error"))
                                              : describe_death(status, said);
    if (!move_file(own_path, final_path, &failure))
        return json_from_error(failure->message);
    return json_pack("{s:O?}", "warnings", json_object_get(summary, "warnings"));
}

static void work(void *user, uint32_t task, uint32_t end G_GNUC_UNUSED)
{
    const Tasks *tasks = ((Runner *)user)->tasks;
    interrupts_catch(); /* to outlast the command, which gets the same signal */
    batch_submit(tasks->scratch, task, run_task(tasks, &tasks->tasks[task]));
}

static void done(void *user, uint32_t task, json_t *result)
{
    Runner *runner = user;
    const Tasks *tasks = runner->tasks;
    g_autofree char *unfinished = json_to_path(json_object_get(result, "unfinished"));
    if (unfinished && tasks->interrupted)
        tasks->interrupted(tasks->user, task, unfinished);
    if (!unfinished &&
        write_result(tasks->folder, tasks->tasks[task].name, result, runner->failure ? NULL : &runner->failure) &&
        tasks->finished)
        tasks->finished(tasks->user, task);
}

bool tasks_run(const Tasks *tasks, GError **error)
{
    Runner runner = { .tasks = tasks };
    batch_run(&(Batch){ .folder = tasks->scratch,
                        .count = tasks->count,
                        .jobs = tasks->jobs,
                        .items_per_worker = 1,
                        .timeout_seconds = tasks->timeout_seconds,
                        .work = work,
                        .done = done,
                        .user = &runner });
    if (runner.failure)
        g_propagate_error(error, runner.failure);
    return !runner.failure;
}
