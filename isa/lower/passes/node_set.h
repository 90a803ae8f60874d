/* A set of a window's ops, with a bit for each. */
#ifndef ISA_LOWER_PASSES_NODE_SET_H
#define ISA_LOWER_PASSES_NODE_SET_H

#include "isa/lower/passes/window.h"

enum { NODES_PER_WORD = 64 };

typedef struct {
    uint64_t words[MAX_WINDOW_OPS / NODES_PER_WORD];
} NodeSet;

static inline void node_set_add(NodeSet *set, uint32_t index)
{
    set->words[index / NODES_PER_WORD] |= UINT64_C(1) << index % NODES_PER_WORD;
}

static inline void node_set_remove(NodeSet *set, uint32_t index)
{
    set->words[index / NODES_PER_WORD] &= ~(UINT64_C(1) << index % NODES_PER_WORD);
}

/* The lowest member from `first` on. If there is none below `end`, the result is at least that. */
static inline uint32_t node_set_next(const NodeSet *set, uint32_t first, uint32_t end)
{
    for (; first < end; first += NODES_PER_WORD - first % NODES_PER_WORD) {
        uint64_t members = set->words[first / NODES_PER_WORD] >> first % NODES_PER_WORD;
        if (members)
            return first + (uint32_t)__builtin_ctzll(members);
    }
    return end;
}

#endif
