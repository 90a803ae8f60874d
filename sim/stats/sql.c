#include "sim/stats/sql.h"

#include "sim/config/input.h"
#include "sim/stats/schema.h"

#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>

enum { BUSY_TIMEOUT_MS = 120000 };

struct Sql {
    sqlite3 *connection;
    char *path;
    bool is_reader;
    GHashTable *statements; /* by their text */
    sqlite3_stmt *statement;
    int parameter;
    GError *failure;
};

static void check(Sql *sql, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE || status == SQLITE_ROW || sql->failure)
        return;
    int cause = status == SQLITE_IOERR ? sqlite3_system_errno(sql->connection) : 0;
    input_set_error(&sql->failure, sql->path, "%s%s%s%s", sqlite3_errmsg(sql->connection), cause ? ": " : "",
                    cause ? g_strerror(cause) : "",
                    sql->is_reader ? "" : "; choose another database with --db, or none with --no-db");
}

void sql_execute(Sql *sql, const char *statements)
{
    if (!sql->failure)
        check(sql, sqlite3_exec(sql->connection, statements, NULL, NULL, NULL));
}

void sql_begin(Sql *sql)
{
    sql_execute(sql, sql->is_reader ? "BEGIN" : "BEGIN IMMEDIATE");
}

bool sql_check(const Sql *sql, GError **error)
{
    if (sql->failure)
        g_propagate_error(error, g_error_copy(sql->failure));
    return !sql->failure;
}

bool sql_commit(Sql *sql, GError **error)
{
    sql_execute(sql, "COMMIT");
    if (sql->failure)
        sqlite3_exec(sql->connection, "ROLLBACK", NULL, NULL, NULL);
    return sql_check(sql, error);
}

void sql_start(Sql *sql, const char *statement)
{
    sql->parameter = 0;
    sql->statement = g_hash_table_lookup(sql->statements, statement);
    if (sql->statement || sql->failure)
        return;
    check(sql, sqlite3_prepare_v2(sql->connection, statement, -1, &sql->statement, NULL));
    g_hash_table_insert(sql->statements, g_strdup(statement), sql->statement);
}

void sql_start_insert(Sql *sql, const char *table, uint32_t column_count)
{
    g_autoptr(GString) statement = g_string_new(NULL);
    g_string_printf(statement, "INSERT INTO %s VALUES (?", table);
    for (uint32_t i = 1; i < column_count; i++)
        g_string_append(statement, ", ?");
    sql_start(sql, g_string_append_c(statement, ')')->str);
}

void sql_integer(Sql *sql, uint64_t value)
{
    if (!sql->failure)
        check(sql, sqlite3_bind_int64(sql->statement, ++sql->parameter, (int64_t)value));
}

void sql_real(Sql *sql, double value)
{
    if (!sql->failure)
        check(sql, sqlite3_bind_double(sql->statement, ++sql->parameter, value));
}

void sql_text_bytes(Sql *sql, const char *text, size_t bytes)
{
    if (sql->failure)
        return;
    /* Readers refuse a text that is not UTF-8, as a source with a Latin-1 comment would be. */
    bool is_valid = !text || g_utf8_validate_len(text, bytes, NULL);
    check(sql, is_valid ? sqlite3_bind_text64(sql->statement, ++sql->parameter, text, bytes, SQLITE_STATIC, SQLITE_UTF8)
                        : sqlite3_bind_text(sql->statement, ++sql->parameter, g_utf8_make_valid(text, (gssize)bytes),
                                            -1, g_free));
}

void sql_text(Sql *sql, const char *text)
{
    sql_text_bytes(sql, text, text ? strlen(text) : 0);
}

void sql_blob(Sql *sql, const void *data, size_t bytes)
{
    if (!sql->failure)
        check(sql, sqlite3_bind_blob64(sql->statement, ++sql->parameter, data, bytes, SQLITE_STATIC));
}

int64_t sql_step(Sql *sql)
{
    if (sql->failure)
        return 0;
    g_assert(sql->parameter == sqlite3_bind_parameter_count(sql->statement));
    check(sql, sqlite3_step(sql->statement));
    sqlite3_reset(sql->statement);
    sql->parameter = 0;
    return sqlite3_last_insert_rowid(sql->connection);
}

bool sql_next_row(Sql *sql)
{
    int status = sql->failure ? SQLITE_DONE : sqlite3_step(sql->statement);
    if (status == SQLITE_ROW)
        return true;
    check(sql, status);
    sqlite3_reset(sql->statement);
    sql->parameter = 0;
    return false;
}

int64_t sql_only_integer(Sql *sql)
{
    int64_t value = 0;
    while (sql_next_row(sql))
        value = sql_column_integer(sql, 0);
    return value;
}

int64_t sql_column_integer(Sql *sql, int column)
{
    return sqlite3_column_int64(sql->statement, column);
}

double sql_column_real(Sql *sql, int column)
{
    bool is_null = sqlite3_column_type(sql->statement, column) == SQLITE_NULL;
    return is_null ? NAN : sqlite3_column_double(sql->statement, column);
}

const char *sql_column_text(Sql *sql, int column)
{
    return (const char *)sqlite3_column_text(sql->statement, column);
}

sqlite3_stmt *sql_statement(Sql *sql)
{
    return sql->statement;
}

static int query_integer(Sql *sql, const char *query)
{
    sql_start(sql, query);
    return (int)sql_only_integer(sql);
}

static void create_schema(Sql *sql)
{
    g_autofree char *tables = schema_tables_sql();
    g_autofree char *series = schema_series_sql();
    g_autofree char *marks =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", SCHEMA_APPLICATION_ID, SCHEMA_VERSION);
    sql_execute(sql, tables);
    sql_execute(sql, series);
    sql_execute(sql, marks);
}

static void check_marks(Sql *sql, int application, int version)
{
    const char *advice = sql->is_reader ? "" : "; choose another with --db";
    if (application != SCHEMA_APPLICATION_ID)
        input_set_error(&sql->failure, sql->path, "this is not a gpusim database%s", advice);
    else if (version != SCHEMA_VERSION)
        input_set_error(&sql->failure, sql->path, "its format is version %d, and this gpusim %s version %d%s", version,
                        sql->is_reader ? "reads" : "writes", SCHEMA_VERSION, advice);
}

/* Before any statement: even a query would replay another program's journal into its file, and SQLite takes a file of
 * one byte for an empty one. The header is read through SQLite's own descriptor, since closing another would drop the
 * locks of the whole process. The offsets are from its "Database File Format". */
static void check_header(Sql *sql, const char *path)
{
    enum { HEADER_BYTES = 100, VERSION_BYTE = 60, APPLICATION_BYTE = 68 };
    struct stat status;
    if (sql->failure || stat(path, &status) != 0 || status.st_size == 0)
        return;
    sqlite3_file *file = NULL;
    int32_t header[HEADER_BYTES / sizeof(int32_t)] = { 0 };
    if (sqlite3_file_control(sql->connection, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK)
        file->pMethods->xRead(file, header, sizeof header, 0);
    check_marks(sql, GINT32_FROM_BE(header[APPLICATION_BYTE / sizeof *header]),
                GINT32_FROM_BE(header[VERSION_BYTE / sizeof *header]));
}

/* Within a transaction, since another process may be creating the file too. */
static void adopt_file(Sql *sql)
{
    int application = query_integer(sql, "PRAGMA application_id"), version = query_integer(sql, "PRAGMA user_version");
    bool is_empty = !application && !version && !query_integer(sql, "SELECT count(*) FROM sqlite_schema");
    if (is_empty && !sql->is_reader)
        create_schema(sql);
    else if (!sql->failure)
        check_marks(sql, application, version);
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

/* A reader too opens the file for writing where it may, or else it could not undo what a killed writer left. */
static Sql *open_file(const char *path, bool is_reader, GError **error)
{
    Sql *sql = g_new0(Sql, 1);
    sql->path = g_strdup(path);
    sql->is_reader = is_reader;
    sql->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize_statement);

    /* In full, so that SQLite takes no name for one of its special ones, such as ":memory:". */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *full_path = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    check(sql,
          sqlite3_open_v2(full_path, &sql->connection,
                          SQLITE_OPEN_READWRITE | (is_reader ? 0 : SQLITE_OPEN_CREATE) | SQLITE_OPEN_NOMUTEX, NULL));
    check_header(sql, full_path);
    sqlite3_busy_timeout(sql->connection, BUSY_TIMEOUT_MS);
    /* The journal still undoes a killed process's half-written work. Waiting for the disk would take longer than a
     * short simulation, and would only guard against the machine losing power. */
    sql_execute(sql, is_reader ? "PRAGMA query_only = ON" : "PRAGMA synchronous = OFF");

    sql_begin(sql);
    adopt_file(sql);
    if (!sql_commit(sql, error))
        g_clear_pointer(&sql, sql_close);
    return sql;
}

Sql *sql_open(const char *path, GError **error)
{
    return open_file(path, false, error);
}

Sql *sql_open_to_read(const char *path, GError **error)
{
    g_autoptr(GBytes) readable = input_map_file(path, NULL, error);
    return readable ? open_file(path, true, error) : NULL;
}

bool sql_check_file(const char *path, GError **error)
{
    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Sql) sql = sql_open(path, error);
    return sql != NULL;
}

const char *sql_path(const Sql *sql)
{
    return sql->path;
}

void sql_close(Sql *sql)
{
    g_hash_table_unref(sql->statements);
    sqlite3_close(sql->connection);
    g_clear_error(&sql->failure);
    g_free(sql->path);
    g_free(sql);
}
