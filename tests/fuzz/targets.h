/* The fuzz targets. Each takes any bytes, reads them as one kind of input, and runs what parses on a tiny GPU. They
 * write files in the working folder. docs/limits.md tells how to run them. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "sim/config/config.h"
#include "sim/workload/workload.h"

/* What is read once, so that an input costs only its own work. */
typedef struct {
    Config gpu, system;
    PtxModule *kernels; /* that launch files can name */
    IniFile *objects;   /* that kernels can have as arguments */
} Fixtures;

Fixtures *fixtures_new(void);
void fixtures_free(Fixtures *fixtures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixtures, fixtures_free)

/* How far an input got. */
typedef enum { REACH_REFUSED, REACH_PARSED, REACH_STARTED, REACH_ENDED } Reach;

typedef Reach FuzzTarget(Fixtures *fixtures, GBytes *input);

/* By its name: ptx, launch, fatbin, npy or record. NULL if there is none. */
FuzzTarget *fuzz_target_find(const char *name);

#endif
