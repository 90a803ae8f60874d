/* A growing array for the inner loops, where g_array_append_val's call and copy would be most of the work. */
#ifndef ISA_LOWER_PASSES_STACK_H
#define ISA_LOWER_PASSES_STACK_H

#include <glib.h>
#include <stdint.h>

/* All zero is empty. The owner frees `at`. */
#define STACK_OF(Type)                                                                                                 \
    struct {                                                                                                           \
        Type *at; /* NOLINT(bugprone-macro-parentheses): a type */                                                     \
        uint32_t count, capacity;                                                                                      \
    }

static inline void *stack_make_room(void *items, uint32_t count, uint32_t *capacity, size_t item_bytes)
{
    if (G_LIKELY(count < *capacity))
        return items;
    *capacity = MAX(256, 2 * count);
    return g_realloc_n(items, *capacity, item_bytes);
}

/* The place of a new last item. */
#define STACK_PUSH(stack)                                                                                              \
    ((stack).at = stack_make_room((stack).at, (stack).count, &(stack).capacity, sizeof *(stack).at),                   \
     &(stack).at[(stack).count++])

#endif
