#include "sim/stats/file_tables.h"

#include "sim/config/input.h"

enum { MAX_SOURCE_BYTES = 16 << 20 };

void file_tables_add(Sql *sql, int64_t run_id, const char *role, const char *path, const char *text, size_t bytes)
{
    g_autofree char *sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, bytes);
    sql_start(sql, "INSERT OR IGNORE INTO texts VALUES (?, ?)");
    sql_text(sql, sha256);
    sql_text_bytes(sql, text, bytes);
    sql_step(sql);

    sql_start_insert(sql, "run_files", 4);
    sql_integer(sql, run_id);
    sql_text(sql, role);
    sql_text(sql, path);
    sql_text(sql, sha256);
    sql_step(sql);
}

/* PTX is often moved along with its source, so a file that is not where the compiler saw it may be beside the PTX. */
void file_tables_add_source(Sql *sql, int64_t run_id, const PtxModule *module, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *beside = input_path_beside(module->path, name);
    g_autoptr(GBytes) contents = input_map_file(g_file_test(path, G_FILE_TEST_EXISTS) ? path : beside, NULL, NULL);
    size_t bytes = contents ? g_bytes_get_size(contents) : 0;
    if (bytes > 0 && bytes <= MAX_SOURCE_BYTES)
        file_tables_add(sql, run_id, "source", path, g_bytes_get_data(contents, NULL), bytes);
}

void file_tables_add_module(Sql *sql, int64_t run_id, const PtxModule *module)
{
    file_tables_add(sql, run_id, "ptx", module->path, module->text, module->text_bytes);
    for (uint32_t i = 0; i < module->file_count; i++)
        file_tables_add_source(sql, run_id, module, module->files[i].path);
}
