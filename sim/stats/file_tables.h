/* The tables `run_files` and `texts`: a run's inputs, with each distinct text once. Call these within a transaction. */
#ifndef SIM_STATS_FILE_TABLES_H
#define SIM_STATS_FILE_TABLES_H

#include "isa/ptx/module.h"
#include "sim/stats/sql.h"

void file_tables_add(Sql *sql, int64_t run_id, const char *role, const char *path, const char *text, size_t bytes);

/* A file that the module was compiled from, if it can be read. */
void file_tables_add_source(Sql *sql, int64_t run_id, const PtxModule *module, const char *path);

/* Its text, and the source files that it names. */
void file_tables_add_module(Sql *sql, int64_t run_id, const PtxModule *module);

#endif
