/* Writing files. No output ever replaces a database, so that arguments in the wrong order destroy no results. */
#ifndef SIM_HOST_FILES_H
#define SIM_HOST_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Replaces a file whole or not at all, and makes its folder if need be. A negative length means up to the NUL. */
bool save_file(const char *path, const void *bytes, gssize length, GError **error);

/* For an output that is too large to hold. Closing it tells whether every write succeeded. */
FILE *output_open(const char *path, GError **error);
bool output_close(FILE *stream, const char *path, GError **error);

/* These show a slip in an output's path before a long run, not after it. The first is for output_open(), whose folder
 * must exist. Both pass a NULL path. */
bool check_writable(const char *path, GError **error);
bool check_is_no_database(const char *path, GError **error);

/* Whether it is an SQLite file, of any program. */
bool is_database_file(const char *path);

/* A new temporary folder, by its absolute path, and its removal with the files in it. */
typedef char Scratch;
Scratch *scratch_new(GError **error);
void scratch_free(Scratch *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

#endif
