#include "sim/program/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct {
    uint32_t kind, value_bytes, text_bytes;
} NoteHeader;

static char *journal_path(const char *folder)
{
    return g_build_filename(folder, "journal", NULL);
}

/* The file is opened for each note, since a descriptor that was kept could be closed by the program, or reused. With
 * one write, the notes of several processes do not mix. */
bool journal_add(const char *folder, NoteKind kind, const void *value, size_t value_bytes, const char *text)
{
    NoteHeader header = { kind, (uint32_t)value_bytes, text ? (uint32_t)strlen(text) : 0 };
    const struct iovec parts[] = { { &header, sizeof header },
                                   { (void *)value, value_bytes },
                                   { (void *)text, header.text_bytes } };
    g_autofree char *path = journal_path(folder);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    ssize_t written = writev(file, parts, G_N_ELEMENTS(parts));
    return close(file) == 0 && written == (ssize_t)(sizeof header + value_bytes + header.text_bytes);
}

typedef union {
    int64_t run_id;
    LaunchStatus status;
    LaunchReport launch;
    CopyReport copy;
    LinkLoad link;
} NoteValue;

static void add_launch(Journal *journal, LaunchReport launch, const char *name)
{
    PtxFunction *kernel = g_hash_table_lookup(journal->kernels, name);
    if (!kernel) {
        kernel = g_new0(PtxFunction, 1);
        kernel->name = g_strdup(name);
        g_hash_table_insert(journal->kernels, (void *)kernel->name, kernel);
    }
    launch.module = NULL;
    launch.kernel = kernel;
    launch.label = kernel->name;
    launch.result.ops = NULL;
    launch.result.op_count = 0;
    spool_add(journal->launches, &launch);
}

static void add_stop(Journal *journal, LaunchStatus status, const char *message)
{
    if (journal->message && *message) {
        g_ptr_array_add(journal->warnings, g_strdup(message));
    } else if (!journal->message) {
        journal->status = status;
        journal->message = *message ? g_strdup(message) : NULL;
    }
}

static void add_note(Journal *journal, NoteKind kind, const NoteValue *value, const char *text)
{
    switch (kind) {
    case NOTE_OPENED:
        g_array_append_val(journal->run_ids, value->run_id);
        break;
    case NOTE_QUEUED:
        journal->queued++;
        break;
    case NOTE_LAUNCH:
        add_launch(journal, value->launch, text);
        break;
    case NOTE_COPY:
        g_array_append_val(journal->copies, value->copy);
        break;
    case NOTE_LINK:
        journal->busiest = value->link.utilisation > journal->busiest.utilisation ? value->link : journal->busiest;
        break;
    case NOTE_CAPTURE:
    case NOTE_WARNING:
        g_ptr_array_add(kind == NOTE_CAPTURE ? journal->captures : journal->warnings, g_strdup(text));
        break;
    case NOTE_STOP:
        add_stop(journal, value->status, text);
        break;
    }
}

/* False at the end, and at a note whose process was killed as it wrote. */
static bool read_note(Journal *journal, FILE *file)
{
    NoteHeader header;
    NoteValue value = { 0 };
    if (fread(&header, sizeof header, 1, file) != 1 || header.value_bytes > sizeof value)
        return false;
    g_autofree char *text = g_try_malloc0((size_t)header.text_bytes + 1);
    if (!text || fread(&value, 1, header.value_bytes, file) != header.value_bytes ||
        fread(text, 1, header.text_bytes, file) != header.text_bytes)
        return false;
    add_note(journal, header.kind, &value, text);
    return true;
}

Journal journal_read(const char *folder)
{
    Journal journal = { .run_ids = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                        .launches = spool_new(sizeof(LaunchReport)),
                        .copies = g_array_new(FALSE, FALSE, sizeof(CopyReport)),
                        .captures = g_ptr_array_new_with_free_func(g_free),
                        .warnings = g_ptr_array_new_with_free_func(g_free),
                        .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    g_autofree char *path = folder ? journal_path(folder) : NULL;
    FILE *file = path ? fopen(path, "rbe") : NULL;
    while (file && read_note(&journal, file))
        continue;
    if (file)
        fclose(file);
    return journal;
}

void journal_clear(Journal *journal)
{
    g_array_unref(journal->run_ids);
    spool_free(journal->launches);
    g_array_unref(journal->copies);
    g_ptr_array_unref(journal->captures);
    g_ptr_array_unref(journal->warnings);
    g_hash_table_unref(journal->kernels);
    g_free(journal->message);
}
