/* What libFuzzer calls. FUZZ_TARGET in the environment names the target. */
#include "tests/fuzz/targets.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t most_bytes, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t bytes, const uint8_t *other, size_t other_bytes,
                                 uint8_t *result, size_t most_bytes, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t most_bytes);

/* libFuzzer hands its callbacks no state. */
static Fixtures *fixtures;
static FuzzTarget *target;
static GRand *dice;

/* libFuzzer would take the exit of a worker of `gpusim validate` for a finding. */
static void leave_at_once(void)
{
    _exit(EXIT_SUCCESS);
}

static void start_child(void)
{
    (void)atexit(leave_at_once);
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    target = fuzz_target_find(g_getenv("FUZZ_TARGET"));
    if (!target)
        g_error("FUZZ_TARGET names no target");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    pthread_atfork(NULL, NULL, start_child);
    fixtures = fixtures_new();
    dice = g_rand_new();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    g_autoptr(GBytes) input = g_bytes_new_static(data, bytes);
    target(fixtures, input);
    return 0;
}

/* ---- Few changes of bytes leave a text that parses, so most changes are of whole numbers, words and lines. */

static const char edge_numbers[] = "0 1 2 3 4 7 8 15 16 17 31 32 33 63 64 65 127 128 255 256 1023 1024 1025 4096 32767 "
                                   "65535 65536 1048576 16777215 2147483647 2147483648 4294967295 4294967296 "
                                   "9223372036854775807 9223372036854775808 18446744073709551615 0x7ffffff0 0xfffffff0";

typedef struct {
    const char *start;
    size_t bytes;
} Span;

static size_t below(size_t count)
{
    return (size_t)g_rand_int_range(dice, 0, (gint32)MAX(count, 1));
}

static bool is_in_number(char c)
{
    return g_ascii_isdigit(c) || c == 'x' || c == 'f';
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '%' || c == '$';
}

static bool is_in_line(char c)
{
    return c != '\n';
}

/* A run of such characters, chosen at random. If it can, it starts with `first`, unless that is 0. */
static Span pick(Span text, bool (*belongs)(char), char first)
{
    Span span = { text.start, 0 };
    for (int tries = 0; tries < 32 && text.bytes && !(span.bytes && (!first || *span.start == first)); tries++) {
        size_t start = below(text.bytes), end = start;
        while (end < text.bytes && belongs(text.start[end]))
            end++;
        while (start > 0 && start < end && belongs(text.start[start - 1]))
            start--;
        span = (Span){ text.start + start, end - start };
    }
    return span;
}

/* Changes one span of `text`, with material from `source`. */
static size_t splice(Span text, Span source, uint8_t *result, size_t most_bytes)
{
    enum { NUMBER, LIKE_WORD, ANY_WORD, LINE, NEW_LINE, NO_LINE, CHANGE_COUNT };
    size_t change = below(CHANGE_COUNT);
    bool (*belongs)(char) = change == NUMBER ? is_in_number : change <= ANY_WORD ? is_in_word : is_in_line;
    Span old = pick(text, belongs, 0);
    Span new = pick(change == NUMBER ? (Span){ edge_numbers, strlen(edge_numbers) } : source, belongs,
                    change == LIKE_WORD && old.bytes ? *old.start : '\0');

    g_autoptr(GString) changed = g_string_new_len(text.start, old.start - text.start);
    g_string_append_len(changed, new.start, change == NO_LINE ? 0 : (gssize) new.bytes);
    g_string_append(changed, change == NEW_LINE ? "\n" : "");
    const char *rest = old.start + (change == NEW_LINE ? 0 : old.bytes);
    g_string_append_len(changed, rest, text.start + text.bytes - rest);
    memcpy(result, changed->str, MIN(changed->len, most_bytes));
    return MIN(changed->len, most_bytes);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t most_bytes, unsigned seed G_GNUC_UNUSED)
{
    Span text = { (const char *)data, bytes };
    bool is_text = !memchr(data, '\0', bytes);
    return below(4) < (is_text ? 3 : 1) ? splice(text, text, data, most_bytes)
                                        : LLVMFuzzerMutate(data, bytes, most_bytes);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t bytes, const uint8_t *other, size_t other_bytes,
                                 uint8_t *result, size_t most_bytes, unsigned seed G_GNUC_UNUSED)
{
    return splice((Span){ (const char *)data, bytes }, (Span){ (const char *)other, other_bytes }, result, most_bytes);
}
