/* A burst's accesses, boiled down to lines and passes. */
#include "isa/texture.h"
#include "isa/vectorised.h"
#include "sim/sm/state.h"

static inline BankPasses bank_passes(Sm *sm, const TimedOp *timed, const Access *access, BankRule rule)
{
    BankMemo *memo = &sm->workbench->bank_memos[timed->index % BANK_MEMOS];
    return shared_bank_passes_memoised(access, rule, sm->config->shared.banks, memo);
}

/* L1 looks up a few lines a cycle, and its data is in the same banks as shared memory. Local memory has a bank for each
 * lane, and so no conflicts; an asynchronous copy passes the banks only as a write to shared memory. */
static uint16_t l1_cycles(Sm *sm, const TimedOp *timed, const Access *access, uint32_t line_count)
{
    const Op *op = timed->op;
    uint32_t cycles = (line_count - 1) / sm->config->l1.tags_per_cycle + 1;
    if (access->space == SPACE_LOCAL || op->opcode == OP_COPY_ASYNC)
        return (uint16_t)cycles;
    if (uses_texture_unit(op))
        return (uint16_t)MAX(cycles, access->texture_pairs / (2 * sm->config->texture.quads_per_cycle));
    uint32_t passes =
        access->contiguous || line_count == 1 ? 0 : bank_passes(sm, timed, access, BANKS_BROADCAST).wavefronts;
    return (uint16_t)MAX(MAX(cycles, passes), access->bytes / 4U);
}

/* Shared memory itself computes only on 32-bit integers. */
static bool is_swap_loop(const Op *op)
{
    return op->type >= TYPE_F16 || (op->access_bytes > 4 && op->variant != ATOMIC_CAS && op->variant != ATOMIC_EXCH);
}

/* Each round of that loop serves one lane of those on a word. */
static uint8_t most_on_one_word(const Access *access)
{
    int most = 0;
    for (uint32_t rest = access->mask; rest;) {
        uint32_t word = access->low.u32[__builtin_ctz(rest)] / 4, same = 0;
        FOR_LANES (lane)
            same |= (uint32_t)(access->low.u32[lane] / 4 == word) << lane;
        most = MAX(most, __builtin_popcount(same & rest));
        rest &= ~same;
    }
    return (uint8_t)most;
}

static inline void count_passes(BankPasses passes, Digest *digest)
{
    digest->cycles = passes.wavefronts;
    digest->conflicts = (uint8_t)passes.conflicts;
}

static void digest_shared(Sm *sm, const TimedOp *timed, const Access *access, Digest *digest)
{
    const Op *op = timed->op;
    /* Data that bypasses L1 is written by the path for fills, and not in passes of this pipeline. */
    if (op->opcode == OP_COPY_ASYNC && (op->flags & FLAG_BYPASS_L1)) {
        digest->cycles = 1;
        return;
    }
    BankRule rule = access->kind == ACCESS_READ ? BANKS_PAIR : BANKS_BROADCAST;
    if (access->kind == ACCESS_ATOMIC && !(op->flags & FLAG_MERGES_LANES))
        rule = BANKS_SERIALISE;
    count_passes(bank_passes(sm, timed, access, rule), digest);
    if (rule == BANKS_SERIALISE && is_swap_loop(op))
        digest->swap_rounds = op->variant == ATOMIC_MIN || op->variant == ATOMIC_MAX ? 1 : most_on_one_word(access);
}

static DigestWord *digest_part(Sm *sm, const WarpSlot *slot, const TimedOp *timed, const Access *access, uint32_t word,
                               DigestWord *out)
{
    const Op *op = timed->op;
    uint32_t count = 0;
    Digest *digest = &out->digest;
    LineAccess *lines = &out[1].line;
    *digest = (Digest){ .space = access->space, .kind = access->kind, .more = true };
    if (access->space == SPACE_GLOBAL || access->space == SPACE_LOCAL) {
        count = access->space == SPACE_GLOBAL ? coalesce_global(access, lines)
                                              : coalesce_local(access, word, slot->local_line, lines);
        if (access->kind == ACCESS_ATOMIC && access->space == SPACE_GLOBAL && !(op->flags & FLAG_MERGES_LANES))
            count = coalesce_split_conflicts(access, lines, count);
        if (access->bytes < sizeof(uint32_t) && access->kind == ACCESS_WRITE)
            digest->is_ragged = coalesce_is_ragged(access, lines, count);
        digest->cycles = l1_cycles(sm, timed, access, count);
        digest->conflicts = op->opcode == OP_TEXTURE ? (uint8_t)__builtin_popcount(access->mask) : 0;
    } else if (access->space == SPACE_CONSTANT || access->space == SPACE_PARAM) {
        count = constant_cache_split(slot->tenant->constants, access, lines);
    } else {
        digest_shared(sm, timed, access, digest);
    }
    digest->line_count = (uint8_t)count;
    return out + 1 + count;
}

VECTORISED void digest_burst(Sm *sm, WarpSlot *slot, uint32_t step_count)
{
    Workbench *workbench = sm->workbench;
    const Access *accesses = workbench->burst.accesses, *end = accesses + workbench->burst.access_count;
    DigestWord *out = workbench->digests;
    for (const Access *access = accesses; access < end; access++) {
        const TimedOp *timed = &slot->tenant->ops[workbench->steps[access->step].op];
        DigestWord *last = out;
        if (access->space == SPACE_SHARED && access->kind == ACCESS_READ) { /* the commonest, for its own short code */
            out++->digest = (Digest){ .space = SPACE_SHARED, .kind = ACCESS_READ };
            count_passes(bank_passes(sm, timed, access, BANKS_PAIR), &last->digest);
        } else {
            uint32_t words = access->space == SPACE_LOCAL ? (access->bytes + 3U) / 4 : 1;
            for (uint32_t word = 0; word < words; word++)
                out = digest_part(sm, slot, timed, access, word, last = out);
        }
        last->digest.more = access + 1 < end && access[1].step == access->step;
    }

    out++->digest = (Digest){ 0 }; /* so that the next one can always be looked at */
    warm_l1_sets(sm, workbench->digests);

    size_t step_bytes = step_count * sizeof(Step),
           digest_bytes = (size_t)(out - workbench->digests) * sizeof(DigestWord);
    if (step_bytes + digest_bytes > slot->burst_capacity_bytes) {
        slot->burst_capacity_bytes = (uint32_t)(step_bytes + digest_bytes) * 5 / 4;
        g_free(slot->burst);
        slot->burst = g_malloc(slot->burst_capacity_bytes);
    }
    slot->next = memcpy(slot->burst, workbench->steps, step_bytes);
    slot->timed = &slot->tenant->ops[workbench->steps[0].op];
    slot->end = slot->next + step_count;
    slot->next_digest = memcpy((char *)slot->burst + step_bytes, workbench->digests, digest_bytes);
}
