/* What the guests tell `gpusim run`: notes that they append to one file in the run's folder, each as it happens. */
#ifndef SIM_PROGRAM_JOURNAL_H
#define SIM_PROGRAM_JOURNAL_H

#include "sim/host/spool.h"
#include "sim/stats/report.h"
#include "sim/stats/traffic.h"

/* Each may have a value and a text. */
typedef enum {
    NOTE_OPENED,  /* int64_t: the id of its run in the database, or 0 */
    NOTE_QUEUED,  /* a launch */
    NOTE_LAUNCH,  /* LaunchReport; the kernel's PTX name */
    NOTE_COPY,    /* CopyReport */
    NOTE_LINK,    /* LinkLoad: the busiest */
    NOTE_CAPTURE, /* the path of its PTX */
    NOTE_WARNING, /* the message */
    NOTE_STOP,    /* LaunchStatus; the message */
} NoteKind;

/* False, with errno set, if it was not written. */
bool journal_add(const char *folder, NoteKind kind, const void *value, size_t value_bytes, const char *text);

typedef struct {
    GArray *run_ids; /* of int64_t: one for each process that used a GPU */
    uint64_t queued; /* launches, finished or not */
    Spool *launches; /* of LaunchReport, in the order of their ends. A kernel has its name alone */
    GArray *copies;  /* of CopyReport */
    LinkLoad busiest;
    GPtrArray *captures; /* of char * */
    GPtrArray *warnings; /* of char *; a failure after the first is among them */
    LaunchStatus status; /* of the first failure, or else of the last stop, or LAUNCH_OK */
    char *message;       /* of that failure, or NULL */
    GHashTable *kernels; /* of PtxFunction, by name */
} Journal;

/* A folder with no notes gives an empty journal, and so does NULL. */
Journal journal_read(const char *folder);
void journal_clear(Journal *journal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journal, journal_clear)

#endif
