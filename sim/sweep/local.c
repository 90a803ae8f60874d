#include "sim/config/input.h"
#include "sim/host/files.h"
#include "sim/host/interrupt.h"
#include "sim/sweep/sweep.h"
#include "sim/sweep/tasks.h"

#include <errno.h>

typedef struct {
    Sweep *sweep;
    Point **points; /* by task */
    GError *failure;
} LocalRun;

static void on_finished(void *user, uint32_t task)
{
    LocalRun *run = user;
    sweep_finish_point(run->sweep, run->points[task]);
    if (!run->failure)
        sweep_store_finished(run->sweep, &run->failure);
}

static void on_interrupted(void *user, uint32_t task, const char *database_path)
{
    LocalRun *run = user;
    if (!run->failure)
        sweep_store_unfinished(run->sweep, run->points[task], database_path, &run->failure);
}

/* It is in the sweep's folder, so that the next run finds and removes what a killed one left. */
static Scratch *make_scratch(const Sweep *sweep, GError **error)
{
    char *path = g_build_filename(sweep->folder, "running", NULL);
    scratch_free(g_strdup(path));
    if (g_mkdir_with_parents(path, 0777) == 0)
        return path;
    input_set_error(error, path, "cannot make this folder: %s", g_strerror(errno));
    g_free(path);
    return NULL;
}

bool sweep_run_here(Sweep *sweep, GError **error)
{
    g_autoptr(Scratch) scratch = make_scratch(sweep, error);
    g_autofree PointTask *list = g_new(PointTask, sweep->point_count);
    g_autofree Point **points = g_new(Point *, sweep->point_count);
    LocalRun run = { .sweep = sweep, .points = points };
    Tasks tasks = { sweep->folder,          scratch,     list,           0,   sweep->jobs, sweep->threads,
                    sweep->timeout_seconds, on_finished, on_interrupted, &run };
    for (Point *point = sweep->points; point < sweep->points + sweep->point_count; point++) {
        if (point->state == POINT_PENDING) {
            points[tasks.count] = point;
            list[tasks.count++] = (PointTask){ point->fingerprint, point->words };
        }
    }
    interrupts_catch();
    bool ran = scratch && tasks_run(&tasks, error);
    if (run.failure)
        g_propagate_error(ran ? error : NULL, run.failure);
    return ran && !run.failure && sweep_store_the_rest(sweep, error);
}
