#include "sim/host/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_ITEMS = 256 };

struct Spool {
    size_t item_bytes;
    int file; /* has no name, so it goes with the process; -1 until it is needed */
    uint64_t items_in_file;
    GArray *newest;
};

Spool *spool_new(uint32_t item_bytes)
{
    Spool spool = { .item_bytes = item_bytes, .file = -1, .newest = g_array_new(false, false, item_bytes) };
    return g_memdup2(&spool, sizeof spool);
}

void spool_free(Spool *spool)
{
    if (spool->file >= 0)
        close(spool->file);
    g_array_unref(spool->newest);
    g_free(spool);
}

static void move_to_file(Spool *spool)
{
    if (spool->file < 0) {
        g_autofree char *path = NULL;
        spool->file = g_file_open_tmp("gpusim-XXXXXX", &path, NULL);
        if (spool->file < 0)
            return;
        unlink(path);
    }
    size_t bytes = spool->newest->len * spool->item_bytes;
    if (pwrite(spool->file, spool->newest->data, bytes, (off_t)(spool->items_in_file * spool->item_bytes)) !=
        (ssize_t)bytes)
        return;
    spool->items_in_file += spool->newest->len;
    g_array_set_size(spool->newest, 0);
}

void spool_add(Spool *spool, const void *item)
{
    g_array_append_vals(spool->newest, item, 1);
    if (spool->newest->len == BATCH_ITEMS)
        move_to_file(spool);
}

uint64_t spool_length(const Spool *spool)
{
    return spool->items_in_file + spool->newest->len;
}

bool spool_read(const Spool *spool, uint64_t index, void *item)
{
    size_t bytes = spool->item_bytes;
    if (index >= spool_length(spool))
        return false;
    if (index >= spool->items_in_file)
        memcpy(item, spool->newest->data + (index - spool->items_in_file) * bytes, bytes);
    else if (pread(spool->file, item, bytes, (off_t)(index * bytes)) != (ssize_t)bytes)
        g_error("cannot read a temporary file back: %s", g_strerror(errno));
    return true;
}
