/* What a run has to tell, and the two ways of telling it. */
#ifndef SIM_CLI_OUTCOME_H
#define SIM_CLI_OUTCOME_H

#include "sim/host/spool.h"
#include "sim/stats/link_tables.h"

#include <stdio.h>

typedef struct {
    const char *status;
    const char *message;  /* of a failure, or NULL */
    const Config *config; /* NULL if it did not load */
    char *guess;          /* the guessed launch file, or NULL */
    GPtrArray *warnings;  /* of char * */
    GArray *buffers;      /* of BufferPlace */
    Spool *launches;      /* of LaunchReport, without their ops */
    GArray *copies;       /* of CopyReport, or NULL */
    LinkLoad busiest;
    uint32_t checks_passed;
    const char *database_path; /* NULL if none was written */
    double host_seconds;
} RunOutcome;

/* One screen for a person. */
void summary_print(const RunOutcome *outcome, FILE *stream);
/* The most of any launch, and a line about it unless that is nothing. */
Estimation outcome_estimation(const RunOutcome *outcome);
void estimation_print(const RunOutcome *outcome, FILE *stream);

/* Parts of that, which are left out where there is nothing to tell: all on streams, copies and links; and its last
 * line. */
void system_summary_print(const RunOutcome *outcome, FILE *stream);
void busiest_link_print(const LinkLoad *load, FILE *stream);

/* The policies in use, but for a plain scheduler, with what they have counted. */
void policies_summary_print(const Config *config, const Counters *counts, FILE *stream);

void json_print(const RunOutcome *outcome, FILE *stream);
bool write_json_file(const RunOutcome *outcome, const char *path, GError **error);

#endif
