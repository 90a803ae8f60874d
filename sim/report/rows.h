/* A query's rows as JSON. */
#ifndef SIM_REPORT_ROWS_H
#define SIM_REPORT_ROWS_H

#include "sim/host/json.h"
#include "sim/stats/sql.h"

/* Starts a statement whose one parameter is an id. */
void rows_start(Sql *sql, const char *query, int64_t id);

/* Each reads all the rows of the statement that was started, and the caller owns the result. */
json_t *rows_as_objects(Sql *sql); /* [{"a": 1, "b": 2}, ...] */
json_t *rows_as_arrays(Sql *sql);  /* [[1, 2], ...] */
json_t *rows_as_map(Sql *sql);     /* of two columns: {"1": 2, ...} */
json_t *rows_first(Sql *sql);      /* {"a": 1, "b": 2}, or NULL if there is no row */

#endif
