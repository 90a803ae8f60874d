/* Adds a run to a database. It holds the file's lock only in short bursts, so that several processes can share it. */
#ifndef SIM_STATS_DATABASE_H
#define SIM_STATS_DATABASE_H

#include "sim/config/config.h"
#include "sim/stats/report.h"
#include "sim/stats/samples.h"
#include "sim/stats/sql.h"
#include "sim/stats/trace.h"

typedef struct Database Database;

typedef struct {
    const char *name;
    uint64_t address, bytes;
} BufferPlace;

typedef struct {
    const char *command;
    const Config *config; /* it must outlive the database, and so must every module */
    /* These are NULL for a program. A module's text is stored with the source files that it names and that can be read;
     * here, or else at its first launch. */
    const PtxModule *module;
    const char *source_path; /* what the PTX was compiled from, or NULL */
    const char *launch_path, *launch_text;
    const BufferPlace *buffers;
    uint32_t buffer_count;
} RunDescription;

Database *database_begin_run(const char *path, const RunDescription *run, GError **error);

/* Launches may overlap. A failure to write is kept for database_check() and database_end_run(). */
void database_begin_launch(Database *database, const LaunchReport *launch);
void database_end_launch(Database *database, const LaunchReport *launch);
void database_add_copy(Database *database, const CopyReport *copy);

/* Of a launch that has begun and not ended. They suit Sampling and Tracing, with the Database as `user`. */
void database_add_samples(void *user, const SampleRun *run);
void database_add_issues(void *user, uint64_t launch_number, const TracedIssue *issues, uint32_t count);

bool database_check(Database *database, GError **error);

/* For the files that write other tables of this run. */
Sql *database_sql(const Database *database);
int64_t database_run_id(const Database *database);

/* `message` is the run's error, or NULL. */
bool database_end_run(Database *database, const char *status, const char *message, GError **error);

/* Changes those two for a run that another process began, and may not have ended. */
bool database_settle_run(const char *path, int64_t run_id, const char *status, const char *message, GError **error);

void database_free(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

#endif
