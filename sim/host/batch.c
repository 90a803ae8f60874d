#include "sim/host/batch.h"

#include "sim/host/files.h"
#include "sim/host/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 1000, MAX_QUOTED_CHARACTERS = 200 };

typedef struct {
    pid_t pid; /* 0: the slot is free */
    uint32_t first, next, end;
    gint64 deadline_us;
} Worker;

static char *numbered_path(const char *folder, uint32_t item, const char *suffix)
{
    return g_strdup_printf("%s/%u.%s", folder, item, suffix);
}

void batch_submit(const char *folder, uint32_t item, json_t *result)
{
    g_autofree char *path = numbered_path(folder, item, "json");
    g_autofree char *text = json_format(result);
    g_autoptr(GError) error = NULL;
    json_decref(result);
    if (!save_file(path, text, -1, &error)) {
        g_printerr("%s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

static void fail_item(const Batch *batch, uint32_t item, const char *message)
{
    g_autoptr(json_t) result = json_from_error(message);
    batch->done(batch->user, item, result);
}

static void redirect_streams(const Batch *batch, const Worker *worker)
{
    g_autofree char *log_path = numbered_path(batch->folder, worker->first, "log");
    dup2(open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
}

/* A group of its own lets a timeout end a profiler together with the program under it. */
G_GNUC_NORETURN static void become_worker(const Batch *batch, const Worker *worker)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    interrupts_release();
    interrupt_deliver();
    redirect_streams(batch, worker);
    batch->work(batch->user, worker->first, worker->end);
    exit(EXIT_SUCCESS);
}

static void restart_clock(const Batch *batch, Worker *worker)
{
    worker->deadline_us = g_get_monotonic_time() + (gint64)batch->timeout_seconds * G_USEC_PER_SEC;
}

static void start_worker(const Batch *batch, Worker *worker)
{
    worker->first = worker->next;
    restart_clock(batch, worker);
    (void)fflush(NULL);
    pid_t pid = fork();
    if (pid == 0)
        become_worker(batch, worker);
    if (pid < 0)
        fail_item(batch, worker->next++, g_strerror(errno));
    else
        setpgid(pid, pid); /* here too, or a signal to the group could come before it exists */
    worker->pid = MAX(pid, 0);
}

static void collect_results(const Batch *batch, Worker *worker)
{
    while (worker->next < worker->end) {
        g_autofree char *path = numbered_path(batch->folder, worker->next, "json");
        g_autoptr(json_t) result = json_load_file(path, 0, NULL);
        if (!result)
            return;
        unlink(path);
        batch->done(batch->user, worker->next++, result);
        restart_clock(batch, worker);
    }
}

/* How it ended, and the last thing that it said. */
static char *describe_death(const Batch *batch, const Worker *worker, int status)
{
    g_autofree char *cause = WIFSIGNALED(status) ? g_strdup_printf("crashed (%s)", g_strsignal(WTERMSIG(status)))
                                                 : g_strdup_printf("ended with status %d", WEXITSTATUS(status));
    g_autofree char *path = numbered_path(batch->folder, worker->first, "log");
    g_autofree char *said = NULL;
    if (!g_file_get_contents(path, &said, NULL, NULL) || !*g_strstrip(said))
        return g_steal_pointer(&cause);
    const char *last_break = strrchr(said, '\n');
    return g_strdup_printf("%s: %.*s", cause, MAX_QUOTED_CHARACTERS, last_break ? last_break + 1 : said);
}

static void watch_worker(const Batch *batch, Worker *worker)
{
    int status = 0;
    bool ended = waitpid(worker->pid, &status, WNOHANG) != 0;
    collect_results(batch, worker);
    if (!ended && g_get_monotonic_time() < worker->deadline_us)
        return;
    /* After a death, an earlier item may be at fault, so only a worker's first is blamed; a later one starts afresh. */
    uint32_t suspect = ended ? worker->first : worker->next;
    if (!ended) {
        kill(-worker->pid, SIGKILL);
        waitpid(worker->pid, &status, 0);
        collect_results(batch, worker);
    }
    worker->pid = 0;
    if (worker->next != suspect || worker->next == worker->end)
        return;
    g_autofree char *message =
        ended ? describe_death(batch, worker, status)
              : g_strdup_printf("no result within %u s; --timeout allows longer", batch->timeout_seconds);
    fail_item(batch, worker->next++, message);
}

static void interrupt_workers(const Batch *batch, Worker *workers)
{
    for (const Worker *worker = workers; worker < workers + batch->jobs; worker++)
        if (worker->pid)
            kill(-worker->pid, SIGTERM);
    for (Worker *worker = workers; worker < workers + batch->jobs; worker++)
        if (worker->pid && waitpid(worker->pid, NULL, 0) > 0)
            collect_results(batch, worker);
}

void batch_run(const Batch *batch)
{
    g_autofree Worker *workers = g_new0(Worker, batch->jobs);
    uint32_t assigned = 0;
    for (bool busy = true; busy && !interrupt_signal();) {
        busy = false;
        for (Worker *worker = workers; worker < workers + batch->jobs; worker++) {
            if (worker->pid)
                watch_worker(batch, worker);
            if (!worker->pid && worker->next == worker->end) {
                worker->next = assigned;
                assigned += MIN(batch->items_per_worker, batch->count - assigned);
                worker->end = assigned;
            }
            if (!worker->pid && worker->next < worker->end)
                start_worker(batch, worker);
            busy |= worker->pid || worker->next < worker->end || assigned < batch->count;
        }
        if (busy)
            g_usleep(POLL_MICROSECONDS);
    }
    interrupt_workers(batch, workers);
}
