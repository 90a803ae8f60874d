/* gpusim export: a table, a view or a query, as CSV. */
#include "sim/cli/command.h"
#include "sim/cli/options.h"
#include "sim/format/csv.h"
#include "sim/host/files.h"
#include "sim/stats/sql.h"

#include <sqlite3.h>

static const char introduction[] = "Examples:\n"
                                   "  gpusim export launches\n"
                                   "  gpusim export other.db samples -o samples.csv\n"
                                   "  gpusim export 'SELECT kernel, cycles FROM launches WHERE run_id = 2'\n"
                                   "\nUsage: gpusim export [DB] TABLE|VIEW|QUERY\n";

static void add_field(GString *row, sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        g_string_append_printf(row, "%lld,", sqlite3_column_int64(statement, column));
        break;
    case SQLITE_FLOAT:
        csv_number(row, sqlite3_column_double(statement, column));
        break;
    case SQLITE_BLOB: {
        const uint8_t *bytes = sqlite3_column_blob(statement, column);
        g_string_append(row, "0x");
        for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
            g_string_append_printf(row, "%02x", bytes[i]);
        g_string_append_c(row, ',');
        break;
    }
    default:
        csv_text(row, (const char *)sqlite3_column_text(statement, column));
    }
}

/* Row by row, as a series may have millions. */
static void write_rows(Sql *sql, FILE *stream)
{
    sqlite3_stmt *statement = sql_statement(sql);
    g_autoptr(GString) row = g_string_new(NULL);
    for (bool is_heading = true; !ferror(stream) && (is_heading || sql_next_row(sql)); is_heading = false) {
        g_string_truncate(row, 0);
        for (int column = 0; column < sqlite3_column_count(statement); column++) {
            if (is_heading)
                csv_text(row, sqlite3_column_name(statement, column));
            else
                add_field(row, statement, column);
        }
        csv_end_row(row);
        fputs(row->str, stream);
    }
}

/* A single word is the name of a table or a view. */
static char *query_for(Sql *sql, const char *what, const char *path, GError **error)
{
    if (strpbrk(what, " \t\n"))
        return g_strdup(what);
    g_autoptr(GString) names = g_string_new(NULL);
    char *query = NULL;
    sql_start(sql, "SELECT name, format('SELECT * FROM \"%w\"', name) FROM sqlite_schema WHERE type IN ('table', "
                   "'view') ORDER BY name");
    while (sql_next_row(sql)) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", sql_column_text(sql, 0));
        if (!query && g_ascii_strcasecmp(sql_column_text(sql, 0), what) == 0)
            query = g_strdup(sql_column_text(sql, 1));
    }
    if (!query)
        input_set_error(error, path, "name one of its tables or views: %s", names->str);
    return query;
}

static bool export_query(Sql *sql, const char *query, const char *output, GError **error)
{
    sql_begin(sql);
    sql_start(sql, query);
    sqlite3_stmt *statement = sql_statement(sql);
    if (!statement || !sqlite3_column_count(statement) || !sqlite3_stmt_readonly(statement))
        return sql_commit(sql, error) &&
               input_error(error, "gpusim", "export takes only a query that reads, such as SELECT");
    FILE *stream = output ? output_open(output, error) : stdout; /* main() checks standard output */
    if (stream)
        write_rows(sql, stream);
    return stream && (!output || output_close(stream, output, error)) && sql_commit(sql, error);
}

bool command_export(char **words, GError **error)
{
    char *output = NULL;
    DatabaseOptions database = { 0 };
    const GOptionEntry entries[] = { OPTION_OUTPUT(&output, "default: standard output"),
                                     OPTION_TEXT("db", &database.path, "FILE", "the database (default gpusim.db)") };
    g_auto(Arguments) arguments = { .introduction = introduction };
    arguments_add(&arguments, entries, G_N_ELEMENTS(entries));
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;
    char **operands = arguments.operands;
    bool names_database = !database.path && operands[0] && (operands[1] || g_str_has_suffix(operands[0], ".db"));
    const char *path = names_database ? *operands++ : database_options_path(&database);
    if (g_strv_length(operands) > 1)
        return input_error(error, "gpusim", "export takes one table, view or query; put a query in quotes");

    g_autoptr(Sql) sql = check_writable(output, error) ? sql_open_to_read(path, error) : NULL;
    g_autofree char *query = sql ? query_for(sql, *operands ? *operands : "", path, error) : NULL;
    return query && export_query(sql, query, output, error);
}
