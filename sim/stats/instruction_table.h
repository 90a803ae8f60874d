/* The table `instructions`: a row for each machine op of a launch, with where it came from. */
#ifndef SIM_STATS_INSTRUCTION_TABLE_H
#define SIM_STATS_INSTRUCTION_TABLE_H

#include "sim/stats/report.h"
#include "sim/stats/sql.h"

/* An index of the module's lines, to keep for all its launches. The caller unrefs it. */
GArray *instruction_table_index(const PtxModule *module);

/* Within a transaction. */
void instruction_table_add(Sql *sql, int64_t launch_id, const LaunchReport *launch, const GArray *lines);

#endif
