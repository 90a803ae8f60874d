#include "isa/exec/format.h"

#include "isa/exec/address.h"
#include "isa/exec/small_float.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_FIELD_WIDTH = 4096 };

static bool read_bytes(ThreadMemory *memory, uint64_t address, uint32_t bytes, uint64_t *value)
{
    *value = 0;
    for (uint32_t i = 0; i < bytes; i++) {
        uint8_t byte;
        memory->bad_address = address + i;
        if (!bounds_read_byte(memory->warp, memory->lane, address + i, &byte))
            return false;
        *value |= (uint64_t)byte << (8 * i);
    }
    return true;
}

bool format_read_string(ThreadMemory *memory, uint64_t address, GString *text)
{
    for (uint64_t character; !memory->is_too_long && read_bytes(memory, address, 1, &character); address++) {
        if (!character)
            return true;
        g_string_append_c(text, (char)character);
        memory->is_too_long = text->len > PRINTF_MAX_BYTES;
    }
    return false;
}

/* Arguments are promoted as in C, and each is aligned to its size (PTX Writer's Guide to Interoperability). */
typedef struct {
    ThreadMemory *memory;
    uint64_t address;
    int32_t count;
    bool failed;
} Arguments;

static uint64_t next_argument(Arguments *arguments, uint32_t bytes)
{
    uint64_t value = 0;
    arguments->address = (arguments->address + bytes - 1) / bytes * bytes;
    arguments->failed = arguments->failed || !read_bytes(arguments->memory, arguments->address, bytes, &value);
    arguments->address += bytes;
    arguments->count++;
    return value;
}

/* A width or a precision: digits, or * for an argument. */
static int32_t read_number(const char **format, Arguments *arguments)
{
    int64_t number = 0;
    if (**format == '*') {
        number = (int32_t)next_argument(arguments, sizeof(int32_t));
        ++*format;
    }
    for (; g_ascii_isdigit(**format); ++*format)
        number = MIN(10 * number + (**format - '0'), MAX_FIELD_WIDTH);
    return (int32_t)CLAMP(number, -MAX_FIELD_WIDTH, MAX_FIELD_WIDTH);
}

typedef struct {
    char flags[8];
    int32_t width, precision;
    uint32_t integer_bytes;
    char conversion;
} Specification;

static const char *read_specification(const char *format, Arguments *arguments, Specification *specification)
{
    *specification = (Specification){ .precision = -1, .integer_bytes = sizeof(int32_t) };
    for (size_t count = 0; *format && strchr("-+ #0", *format); format++)
        if (!strchr(specification->flags, *format))
            specification->flags[count++] = *format;
    specification->width = read_number(&format, arguments);
    if (*format == '.') {
        format++;
        specification->precision = read_number(&format, arguments);
    }
    for (; *format && strchr("hlzjt", *format); format++)
        specification->integer_bytes = *format == 'h' ? MAX(specification->integer_bytes / 2, 1) : sizeof(int64_t);
    specification->conversion = *format;
    return format;
}

/* The host's format is built here from checked parts, never taken from the kernel. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void append_integer(const Specification *specification, Arguments *arguments, GString *text)
{
    uint32_t unused_bits = 64 - 8 * specification->integer_bytes;
    uint64_t value = next_argument(arguments, MAX(specification->integer_bytes, sizeof(int32_t))) << unused_bits;
    value = strchr("di", specification->conversion) ? (uint64_t)((int64_t)value >> unused_bits) : value >> unused_bits;
    g_autofree char *format = g_strdup_printf("%%%s*.*ll%c", specification->flags, specification->conversion);
    g_string_append_printf(text, format, specification->width, specification->precision, (unsigned long long)value);
}

static void append_real(const Specification *specification, Arguments *arguments, GString *text)
{
    double value = double_from_bits(next_argument(arguments, sizeof(double)));
    g_autofree char *format = g_strdup_printf("%%%s*.*%c", specification->flags, specification->conversion);
    g_string_append_printf(text, format, specification->width, specification->precision, value);
}

/* A character, a pointer or a string. */
static void append_word(const Specification *specification, Arguments *arguments, GString *text)
{
    g_autoptr(GString) word = g_string_new(NULL);
    uint64_t value = next_argument(arguments, specification->conversion == 'c' ? sizeof(int32_t) : sizeof(uint64_t));
    if (specification->conversion == 'c')
        g_string_append_c(word, (char)value);
    else if (!value)
        g_string_append(word, specification->conversion == 'p' ? "(nil)" : "(null)");
    else if (specification->conversion == 'p')
        g_string_append_printf(word, "0x%" PRIx64, value);
    else if (!arguments->failed)
        arguments->failed = !format_read_string(arguments->memory, value, word);
    int32_t width = strchr(specification->flags, '-') ? -abs(specification->width) : specification->width;
    g_string_append_printf(text, "%*.*s", width, specification->conversion == 's' ? specification->precision : -1,
                           word->str);
}

bool format_printf(ThreadMemory *memory, uint64_t format, uint64_t arguments_address, GString *text, int32_t *result)
{
    *result = -1;
    if (!format)
        return true;
    g_autoptr(GString) pattern = g_string_new(NULL);
    if (!format_read_string(memory, format, pattern))
        return false;
    Arguments arguments = { memory, arguments_address, 0, false };
    size_t most_bytes = text->len + PRINTF_MAX_BYTES;
    for (const char *at = pattern->str; *at && !arguments.failed && text->len <= most_bytes; at++) {
        if (*at != '%' || at[1] == '%') {
            g_string_append_c(text, *at);
            at += *at == '%';
            continue;
        }
        const char *start = at;
        Specification specification;
        at = read_specification(at + 1, &arguments, &specification);
        if (!*at)
            break;
        if (strchr("diouxX", *at))
            append_integer(&specification, &arguments, text);
        else if (strchr("aAeEfFgG", *at))
            append_real(&specification, &arguments, text);
        else if (strchr("cps", *at))
            append_word(&specification, &arguments, text);
        else
            g_string_append_len(text, start, at - start + 1);
    }
    *result = arguments.count; /* unlike C's, which counts characters */
    memory->is_too_long |= text->len > most_bytes;
    return !arguments.failed && !memory->is_too_long;
}
