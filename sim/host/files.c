#include "sim/host/files.h"

#include "sim/config/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool is_database_file(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    FILE *stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return false;
    size_t bytes = fread(start, 1, sizeof start, stream);
    (void)fclose(stream);
    return bytes == sizeof magic && memcmp(start, magic, sizeof magic) == 0;
}

bool check_is_no_database(const char *path, GError **error)
{
    return !path || !is_database_file(path) || input_error(error, path, "it is a database, and would be overwritten");
}

static bool refuse_to_write(const char *path, const char *cause, GError **error)
{
    return input_error(error, path, "cannot write it: %s", cause);
}

bool check_writable(const char *path, GError **error)
{
    if (!path)
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return refuse_to_write(path, "it is a folder", error);
    if (access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) != 0)
        return refuse_to_write(path, g_strerror(errno), error);
    return check_is_no_database(path, error);
}

bool save_file(const char *path, const void *bytes, gssize length, GError **error)
{
    if (!check_is_no_database(path, error))
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) failure = NULL;
    g_mkdir_with_parents(folder, 0777); /* if this fails, so does the write */
    /* A device such as /dev/stdout must be written to, not replaced. */
    bool in_place = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
                    (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    GFileSetContentsFlags flags = in_place ? G_FILE_SET_CONTENTS_NONE : G_FILE_SET_CONTENTS_CONSISTENT;
    return g_file_set_contents_full(path, bytes, length, flags | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, &failure) ||
           refuse_to_write(path, failure->message, error);
}

FILE *output_open(const char *path, GError **error)
{
    if (!check_is_no_database(path, error))
        return NULL;
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        refuse_to_write(path, g_strerror(errno), error);
    return stream;
}

bool output_close(FILE *stream, const char *path, GError **error)
{
    bool has_failed = ferror(stream);
    return (fclose(stream) == 0 && !has_failed) || refuse_to_write(path, g_strerror(errno), error);
}

Scratch *scratch_new(GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("gpusim-XXXXXX", &failure);
    if (!folder)
        input_set_error(error, g_get_tmp_dir(), "%s", failure->message);
    return folder ? g_canonicalize_filename(folder, NULL) : NULL;
}

void scratch_free(Scratch *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
    g_free(folder);
}
