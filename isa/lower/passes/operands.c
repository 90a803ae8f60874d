/* Adds the instructions that only bring operands to where the hardware can read them. Where gpusim's op can do without
 * the value, the instruction is a NOP in the right pipe. The rules are from the code of ptxas 13.0. */
#include "isa/lower/passes/operands.h"
#include "isa/lower/passes/passes.h"
#include "isa/matrix.h"

enum {
    FIRST_DESCRIPTOR_SM = 80, /* a global access names a descriptor in uniform registers */
    FIRST_LDC_SM = 90, /* constants come through ULDC or LDC, and not as operands; shared addresses hold a rank */
    MAX_HOISTED_REGISTERS = 8, /* for each loop */
    MAX_HOISTED_UNIFORM = 24,
};

static bool is_wide_space(const Op *op)
{
    return op->space == SPACE_GENERIC || op->space == SPACE_GLOBAL;
}

static bool is_plain_access(const Op *op)
{
    return op->opcode == OP_LOAD || op->opcode == OP_STORE || op->opcode == OP_ATOMIC || op->opcode == OP_LOAD_CONSTANT;
}

uint32_t source_words(const Instr *instr, uint32_t index)
{
    const Op *op = &instr->op;
    if (op->opcode == OP_IMAD_WIDE || op->opcode == OP_IMAD_WIDE_X)
        return index == 2 ? 2 : 1;
    if (is_plain_access(op) && is_wide_space(op))
        return index == 0 ? 2 : 1;
    bool is_double = op->opcode == OP_DADD || op->opcode == OP_DMUL || op->opcode == OP_DFMA || op->opcode == OP_DSETP;
    return is_double && index % 2 == 0 && index + 1 < op->src_count ? 2 : 1;
}

Placement source_placement(const Instr *instr, uint32_t index)
{
    const Op *op = &instr->op;
    Value source = instr->src[index];
    bool is_zero = is_bits(unmodified(source), 0) &&
                   (source_words(instr, index) == 1 || is_bits(unmodified(instr->src[index + 1]), 0));
    if (is_predicate(source) || is_zero || is_copy(instr) || op->weight > 1 ||
        (instr_traits(instr) & TRAIT_MEMBER_MASK && index + 1 == op->src_count))
        return PLACE_ANYWHERE;
    if (is_plain_access(op))
        return index == 0 && !is_wide_space(op) ? PLACE_ANYWHERE : PLACE_IN_REGISTER;
    if (op->opcode == OP_SHUFFLE)
        return index && is_immediate(source) ? PLACE_ANYWHERE : PLACE_IN_REGISTER;
    if (op->opcode == OP_MMA || op->opcode == OP_DMMA || op->opcode == OP_MMA_QUAD_PAIRS)
        return PLACE_IN_REGISTER;
    return is_pure(instr) ? PLACE_IN_SLOT : PLACE_ANYWHERE;
}

/* What has been loaded. `words` is NO_VALUE for what gpusim does not keep. */
typedef enum { LOADED_WORD, LOADED_PAIR, LOADED_UNIFORM, LOADED_DESCRIPTOR, LOADED_SHARED_BASE } LoadKind;

typedef struct {
    Value key[2];
    LoadKind kind;
    const Block *block;
    Value words[2];
} Loaded;

typedef struct {
    Function *function;
    uint32_t sm;
    GHashTable *loaded;
    uint32_t (*hoisted)[2]; /* by loop header: ordinary and uniform registers */
} Loader;

static guint hash_loaded(gconstpointer key)
{
    const Loaded *loaded = key;
    return (loaded->key[0].id * 2654435761U + loaded->key[1].id) * 31 + loaded->kind;
}

static gboolean same_loaded(gconstpointer first, gconstpointer second)
{
    const Loaded *a = first;
    const Loaded *b = second;
    return a->kind == b->kind && same_value(a->key[0], b->key[0]) && same_value(a->key[1], b->key[1]);
}

/* Before the loops that an op is in, while they have registers to spare; else just before the op. */
static Instr *choose_place(Loader *loader, Instr *user, const Loaded *wanted)
{
    if (wanted->kind == LOADED_DESCRIPTOR && user->block->index)
        return block_at(loader->function, 0)->last;
    bool is_uniform = wanted->kind >= LOADED_UNIFORM;
    Instr *place = is_uniform && user->block->guarded ? user->block->dominator->last : user;
    for (const Block *loop = user->block->loop;
         loop && !user->block->rare && !is_variable(wanted->key[0]) && !is_variable(wanted->key[1]);
         loop = loop->outer_loop) {
        uint32_t *hoisted = &loader->hoisted[loop->index][is_uniform];
        if (*hoisted >= (is_uniform ? MAX_HOISTED_UNIFORM : MAX_HOISTED_REGISTERS))
            break;
        *hoisted += wanted->kind == LOADED_PAIR ? 2 : 1;
        place = loop->dominator->last;
    }
    return place;
}

/* ptxas loads a constant again rather than keep it in a register from one block to the next. */
static bool is_at_hand(const Loaded *loaded, const Block *block)
{
    if (loaded->block == block || !dominates(loaded->block, block))
        return loaded->block == block;
    return block->loop_depth > loaded->block->loop_depth || block->guarded || loaded->kind >= LOADED_UNIFORM;
}

/* Sets `place` to where the load must go, or to NULL if it has been done. */
static Loaded *find_loaded(Loader *loader, Instr *user, Loaded wanted, Instr **place)
{
    Loaded *loaded = g_hash_table_lookup(loader->loaded, &wanted);
    *place = NULL;
    if (loaded && is_at_hand(loaded, user->block))
        return loaded;
    *place = choose_place(loader, user, &wanted);
    loaded = ir_alloc(loader->function->lowering, sizeof *loaded);
    *loaded = wanted;
    loaded->block = (*place)->block;
    g_hash_table_add(loader->loaded, loaded);
    return loaded;
}

static void load_uniform(Loader *loader, Instr *user, Loaded wanted, uint32_t instructions)
{
    Instr *place;
    find_loaded(loader, user, wanted, &place);
    for (uint32_t i = 0; place && i < instructions; i++)
        insert_before(place, nop_new(loader->function, PIPE_UNIFORM));
}

static bool is_in_bank(Value value)
{
    return value.kind == VALUE_CONSTANT && value.constant != CONSTANT_IMMEDIATE;
}

static bool is_bank_pair(const Value *words)
{
    return is_in_bank(words[0]) && is_in_bank(words[1]) &&
           (words[0].constant == CONSTANT_SYMBOL_LOW ||
            (words[0].constant == words[1].constant && words[0].id + 4 == words[1].id));
}

static bool needs_no_move(const Function *function, Value value)
{
    return is_bits(unmodified(value), 0) ||
           (is_variable(value) && variable_of(function, value)->class != CLASS_UNIFORM);
}

static void move_to_registers(Loader *loader, Instr *user, Value *source, uint32_t count)
{
    Function *function = loader->function;
    Loaded wanted = { { unmodified(source[0]), count == 2 ? unmodified(source[1]) : NO_VALUE },
                      count == 2 ? LOADED_PAIR : LOADED_WORD,
                      NULL,
                      { NO_VALUE } };
    Instr *place;
    Loaded *loaded = find_loaded(loader, user, wanted, &place);
    if (place) {
        for (uint32_t i = 0; i < count; i++)
            loaded->words[i] = new_variable(function, CLASS_REGISTER);
        Op op = { .opcode = count == 2 ? OP_MOV_PAIR : OP_MOV,
                  .pipe = loader->sm >= FIRST_LDC_SM && is_in_bank(source[0]) ? PIPE_CONSTANT : PIPE_ALU };
        insert_before(place, instr_new(function, op, (Values){ loaded->words, count }, (Values){ loaded->key, count }));
    }
    for (uint32_t i = 0; i < count; i++) {
        uint8_t modifiers = source[i].modifiers;
        source[i] = loaded->words[i];
        source[i].modifiers = modifiers;
    }
}

static void place_in_registers(Loader *loader, Instr *user, Value *source, uint32_t count)
{
    if (count == 2 && loader->sm >= FIRST_LDC_SM && is_bank_pair(source)) {
        move_to_registers(loader, user, source, 2);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!needs_no_move(loader->function, source[i]))
            move_to_registers(loader, user, &source[i], 1);
    }
}

static void place_in_slot(Loader *loader, Instr *user, const Value *source, uint32_t count)
{
    if (loader->sm < FIRST_LDC_SM)
        return;
    Loaded wanted = { .key = { unmodified(source[0]) }, .kind = LOADED_UNIFORM };
    if (is_in_bank(source[0])) {
        /* ULDC.64 serves two neighbours. */
        if (source[0].constant == CONSTANT_PARAM || source[0].constant == CONSTANT_BANK)
            wanted.key[0].id &= ~4U;
        load_uniform(loader, user, wanted, 1);
    } else if (count == 2 && is_immediate(source[0]) && source[0].id) {
        /* An instruction holds only the high word of an f64. */
        wanted.key[1] = unmodified(source[1]);
        load_uniform(loader, user, wanted, 2);
    }
}

/* The source that gets the slot: an immediate if there is one, but before Hopper a 64-bit constant. */
static uint32_t choose_slot(const Loader *loader, const Instr *instr)
{
    uint32_t best = UINT32_MAX;
    uint32_t best_claim = 0;
    for (uint32_t i = 0; i < instr->op.src_count; i += source_words(instr, i)) {
        Value source = instr->src[i + source_words(instr, i) - 1];
        if (source_placement(instr, i) != PLACE_IN_SLOT || needs_no_move(loader->function, source))
            continue;
        uint32_t claim = is_immediate(unmodified(source)) ? 3 : is_variable(source) ? 2 : 1;
        if (source_words(instr, i) == 2 && loader->sm < FIRST_LDC_SM)
            claim = 4;
        if (claim >= best_claim) {
            best = i;
            best_claim = claim;
        }
    }
    return best;
}

static bool reads_only_vectors(const Function *function, const Instr *instr)
{
    for (uint32_t i = 0; i < instr->op.src_count; i++) {
        if (!is_variable(instr->src[i]) || !needs_no_move(function, instr->src[i]))
            return false;
    }
    return true;
}

static void place_sources(Loader *loader, Instr *instr)
{
    if (reads_only_vectors(loader->function, instr))
        return;
    bool is_uniform = instr->op.pipe == PIPE_UNIFORM;
    uint32_t slot = is_uniform ? UINT32_MAX : choose_slot(loader, instr);
    for (uint32_t i = 0; i < instr->op.src_count; i += source_words(instr, i)) {
        if (source_placement(instr, i) == PLACE_ANYWHERE)
            continue;
        if (i == slot || is_uniform)
            place_in_slot(loader, instr, &instr->src[i], source_words(instr, i));
        else
            place_in_registers(loader, instr, &instr->src[i], source_words(instr, i));
    }
}

static void prepare_access(Loader *loader, Instr *instr)
{
    enum { SHARED_BASE_INSTRUCTIONS = 3 }; /* S2UR of the block's rank, UMOV of the offset, ULEA */
    if (!instr->op.access_bytes)
        return;
    if (is_wide_space(&instr->op) && loader->sm >= FIRST_DESCRIPTOR_SM)
        load_uniform(loader, instr, (Loaded){ .kind = LOADED_DESCRIPTOR }, 1);
    else if (instr->op.space == SPACE_SHARED && loader->sm >= FIRST_LDC_SM)
        load_uniform(loader, instr, (Loaded){ .kind = LOADED_SHARED_BASE }, SHARED_BASE_INSTRUCTIONS);
}

static Values descriptor_words(const Instr *product)
{
    uint32_t end = 0, count = product->op.flags & FLAG_A_IN_SHARED ? 4 : 2;
    while (!is_predicate(product->src[end]))
        end++;
    return (Values){ product->src + end - product->op.dst_count - count, count };
}

/* They are those of the block's previous product; or it has none, and constants are loaded ahead of any loop. */
static bool has_descriptors_in_place(const Instr *product)
{
    const Instr *before = product->prev;
    while (before && before->op.opcode != OP_WGMMA)
        before = before->prev;
    Values words = descriptor_words(product), earlier = before ? descriptor_words(before) : words;
    bool in_place = words.count == earlier.count;
    for (uint32_t i = 0; in_place && i < words.count; i++)
        in_place = before ? same_value(words.values[i], earlier.values[i]) : !is_variable(words.values[i]);
    return in_place;
}

/* A descriptor is read from uniform registers, so any other word of it takes a UMOV or an R2UR. */
static void prepare_descriptors(Function *function, Instr *product)
{
    Values words = descriptor_words(product);
    for (uint32_t i = 0; i < words.count; i++) {
        if (!is_variable(words.values[i]) || variable_of(function, words.values[i])->class != CLASS_UNIFORM)
            insert_before(product, nop_new(function, PIPE_UNIFORM));
    }
}

/* An LDC brings at most two words. */
static void split_constant_load(Function *function, Instr *load)
{
    load->op.access_bytes /= 2;
    load->op.dst_count /= 2;
    Instr *upper = insert_after(load, instr_clone(function, load));
    memcpy(upper->dst, load->dst + 2, 2 * sizeof(Value));
    upper->op.immediate += upper->op.access_bytes;
    instr_rewrite(function, load, load->op, (Values){ load->src, 1 });
}

void place_operands(Function *function)
{
    g_autoptr(GHashTable) loaded = g_hash_table_new(hash_loaded, same_loaded);
    g_autofree uint32_t(*hoisted)[2] = g_malloc0_n(function->blocks->len, sizeof *hoisted);
    Loader loader = { function, function->lowering->options->compute_capability, loaded, hoisted };
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (instr->op.opcode == IR_PHI)
                continue;
            if (instr->op.opcode == OP_WGMMA && !has_descriptors_in_place(instr))
                prepare_descriptors(function, instr);
            prepare_access(&loader, instr);
            place_sources(&loader, instr);
            if (instr->op.opcode == OP_LOAD_CONSTANT && instr->op.dst_count == 4)
                split_constant_load(function, instr);
        }
    }
    /* Every kernel starts by loading the stack pointer. */
    if (function->ptx->is_entry)
        insert_before(block_at(function, 0)->first,
                      nop_new(function, loader.sm >= FIRST_LDC_SM ? PIPE_CONSTANT : PIPE_ALU));
    count_uses(function);
}
