#include "isa/ptx/storage.h"

#include <string.h>

enum { CHUNK_BYTES = 64 << 10, ALIGN_BYTES = 8, FIRST_BUCKETS = 1024 };

typedef struct {
    Word *word; /* NULL if it is empty */
    uint32_t hash;
} Bucket;

struct PtxStorage {
    GPtrArray *chunks;
    char *next;
    size_t left_bytes;
    /* Nearly every token is looked up, and with a GHashTable that was a third of the parser's work. */
    Bucket *buckets;
    size_t bucket_count; /* a power of two, and more than twice the words */
    size_t word_count;
};

/* FNV-1a */
static uint32_t hash_text(const char *text, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (guchar)text[i]) * 16777619U;
    return hash;
}

PtxStorage *ptx_storage_new(void)
{
    PtxStorage *storage = g_new0(PtxStorage, 1);
    storage->chunks = g_ptr_array_new_with_free_func(g_free);
    storage->bucket_count = FIRST_BUCKETS;
    storage->buckets = g_new0(Bucket, storage->bucket_count);
    return storage;
}

void ptx_storage_free(PtxStorage *storage)
{
    g_free(storage->buckets);
    g_ptr_array_unref(storage->chunks);
    g_free(storage);
}

static char *add_chunk(PtxStorage *storage, size_t bytes)
{
    char *chunk = g_malloc0(bytes);
    g_ptr_array_add(storage->chunks, chunk);
    return chunk;
}

void *ptx_allocate(PtxStorage *storage, size_t bytes)
{
    bytes = (MAX(bytes, 1) + ALIGN_BYTES - 1) / ALIGN_BYTES * ALIGN_BYTES;
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(storage, bytes);
    if (bytes > storage->left_bytes) {
        storage->next = add_chunk(storage, CHUNK_BYTES);
        storage->left_bytes = CHUNK_BYTES;
    }
    void *memory = storage->next;
    storage->next += bytes;
    storage->left_bytes -= bytes;
    return memory;
}

void *ptx_copy(PtxStorage *storage, const void *source, size_t bytes)
{
    return bytes == 0 ? NULL : memcpy(ptx_allocate(storage, bytes), source, bytes);
}

void *ptx_take_elements(PtxStorage *storage, GArray *array, uint32_t first, uint32_t *count)
{
    size_t element_bytes = g_array_get_element_size(array);
    *count = array->len - first;
    if (*count == 0)
        return NULL;
    void *elements = ptx_copy(storage, array->data + first * element_bytes, *count * element_bytes);
    g_array_set_size(array, first);
    return elements;
}

/* The one that holds a word, or else the empty one where it would go. */
static Bucket *find_bucket(const PtxStorage *storage, uint32_t hash, const char *text, size_t length)
{
    for (size_t place = hash;; place++) {
        Bucket *bucket = &storage->buckets[place & (storage->bucket_count - 1)];
        const Word *word = bucket->word;
        if (!word || (bucket->hash == hash && word->length == length && memcmp(word->text, text, length) == 0))
            return bucket;
    }
}

static void add_buckets(PtxStorage *storage)
{
    g_autofree Bucket *old = storage->buckets;
    size_t old_count = storage->bucket_count;
    storage->bucket_count *= 2;
    storage->buckets = g_new0(Bucket, storage->bucket_count);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].word)
            *find_bucket(storage, old[i].hash, old[i].word->text, old[i].word->length) = old[i];
    }
}

Word *ptx_find_word(const PtxStorage *storage, const char *text, size_t length)
{
    return find_bucket(storage, hash_text(text, length), text, length)->word;
}

Word *ptx_intern(PtxStorage *storage, const char *text, size_t length)
{
    uint32_t hash = hash_text(text, length);
    Bucket *bucket = find_bucket(storage, hash, text, length);
    if (bucket->word)
        return bucket->word;
    Word *word = ptx_allocate(storage, sizeof *word);
    word->text = memcpy(ptx_allocate(storage, length + 1), text, length);
    word->length = length;
    *bucket = (Bucket){ word, hash };
    if (2 * ++storage->word_count >= storage->bucket_count)
        add_buckets(storage);
    return word;
}
