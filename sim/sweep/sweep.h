/* A sweep: each case under each setting. A point is a gpusim command of its own, with a database of its own, which it
 * leaves in the sweep's folder; from there they are merged into the one database, in order. All that is finished is
 * therefore in a file, and a sweep that is killed at any moment goes on from there. See docs/sweeps.md. */
#ifndef SIM_SWEEP_SWEEP_H
#define SIM_SWEEP_SWEEP_H

#include "sim/stats/sql.h"
#include "sim/sweep/axes.h"

typedef enum { POINT_PENDING, POINT_FINISHED, POINT_STORED } PointState;

typedef struct {
    char *case_name;
    uint32_t setting;
    GStrv words;       /* gpusim's arguments, but for --db, --json-file and --threads */
    char *command;     /* how a user would run it */
    char *fingerprint; /* of all that decides its result; it names the point's files */
    char *refusal;     /* why it failed without leaving a result, or NULL */
    PointState state;
    int64_t id;
} Point;

typedef struct Sweep Sweep;
struct Sweep {
    Axes axes;
    uint32_t baseline; /* a setting */
    Point *points;     /* case by case */
    uint32_t point_count;
    char *folder; /* beside the database, until the sweep has ended */

    uint32_t jobs;    /* points at a time, or under Slurm the most jobs */
    uint32_t threads; /* for each point */
    uint32_t timeout_seconds;
    void (*progress)(void *user, const Sweep *sweep); /* after a point has finished */
    void (*warn)(void *user, const char *message);
    void *user;
    GHashTable *warnings; /* that have been given, or are not to be; NULL until the points are made */

    Sql *sql;
    int64_t id;
    uint32_t finished_count; /* stored or not */
    uint32_t next_to_store;
};

/* store.c. Adds the sweep to the database, or finds it there. Unless `is_fresh`, a point that any sweep in the database
 * has run with success is stored already. */
bool sweep_open(Sweep *sweep, const char *database_path, const char *command, bool is_fresh, GError **error);

/* Notes which points have left a result in the folder. */
void sweep_find_finished(Sweep *sweep);
void sweep_finish_point(Sweep *sweep, Point *point);

/* Moves the finished points into the database: up to the first that is pending, so that rows get the same numbers
 * whatever finished first. */
bool sweep_store_finished(Sweep *sweep, GError **error);

/* Moves all the finished points, for a sweep that is about to end. */
bool sweep_store_the_rest(Sweep *sweep, GError **error);

/* Keeps the runs of a point that was interrupted, if it has any. The point stays pending, and they are not its own. */
bool sweep_store_unfinished(const Sweep *sweep, const Point *point, const char *database_path, GError **error);

/* Notes which metric its chart shows, for the report. */
bool sweep_store_metric(const Sweep *sweep, const char *metric, GError **error);

void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)

/* local.c: runs the pending points on this machine, until they are done or an interrupt comes. */
bool sweep_run_here(Sweep *sweep, GError **error);

/* slurm.c: submits them as a job array, unless that of an earlier call is still queued. Unless `waits`, it only
 * collects what is there. The second is what each job calls. */
bool sweep_run_on_slurm(Sweep *sweep, char **sbatch_options, bool waits, GError **error);
bool sweep_run_slurm_job(const char *folder, GError **error);

#endif
