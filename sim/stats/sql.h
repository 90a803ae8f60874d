/* A connection to a gpusim database. After a failure every call does nothing, until sql_commit() reports it.
 *
 *     sql_begin(sql);
 *     sql_start(sql, "UPDATE runs SET status = ? WHERE run_id = ?");
 *     sql_text(sql, status), sql_integer(sql, run_id), sql_step(sql);
 *     return sql_commit(sql, error);
 */
#ifndef SIM_STATS_SQL_H
#define SIM_STATS_SQL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Sql Sql;

/* Creates the file if it is missing or empty. Another program's file, or a newer format's, is refused untouched. */
Sql *sql_open(const char *path, GError **error);
/* The file must exist, and no statement can change it. Within a transaction, a reader sees one state of the file. */
Sql *sql_open_to_read(const char *path, GError **error);
/* Shows before a long run that sql_open() would refuse a file. It passes a NULL path, and a file that is not there. */
bool sql_check_file(const char *path, GError **error);
const char *sql_path(const Sql *sql);
void sql_close(Sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_close)

/* Other processes wait while a transaction lasts, so keep it short. A failed one is rolled back. */
void sql_begin(Sql *sql);
bool sql_commit(Sql *sql, GError **error);

/* False if anything has failed so far. */
bool sql_check(const Sql *sql, GError **error);

/* Runs statements that have no parameters. */
void sql_execute(Sql *sql, const char *statements);

/* Starts a statement, which is prepared only the first time. The second is for a row of every column of a table. */
void sql_start(Sql *sql, const char *statement);
void sql_start_insert(Sql *sql, const char *table, uint32_t column_count);

/* Each gives the next parameter. A text or blob is not copied. A NULL text is NULL, and so is a NAN. */
void sql_integer(Sql *sql, uint64_t value);
void sql_real(Sql *sql, double value);
void sql_text(Sql *sql, const char *text);
void sql_text_bytes(Sql *sql, const char *text, size_t bytes);
void sql_blob(Sql *sql, const void *data, size_t bytes);

/* Runs the statement, which can then be given its parameters again. Returns the id of the last row inserted. */
int64_t sql_step(Sql *sql);

/* In place of sql_step(), for a query: false after its last row. Read every row before starting another statement. */
bool sql_next_row(Sql *sql);
/* Runs a query of one column, and gives its last row, or 0. */
int64_t sql_only_integer(Sql *sql);

/* Of the current row, from column 0. A NULL reads as 0, NAN and NULL. A text lasts until the next row. */
int64_t sql_column_integer(Sql *sql, int column);
double sql_column_real(Sql *sql, int column);
const char *sql_column_text(Sql *sql, int column);

/* For what else SQLite can tell of the current statement. NULL after a failure to prepare it. */
struct sqlite3_stmt *sql_statement(Sql *sql);

#endif
