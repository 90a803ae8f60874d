/* Loads, stores, atomics and cache hints. */
#include "isa/lower/select/memory.h"

#define MEMORY_TYPES "f32|u32|b32|u64|b64|f64|s32|s64|u8|s8|b8|u16|s16|b16|b128|f16|f16x2|bf16|bf16x2"

/* A release waits for the earlier writes, so it is a fence and then a strong access. */
static void take_ordering(Builder *b, Access *access, const char *orderings)
{
    bool releases = has_modifier(b, "release|acq_rel");
    bool is_volatile = has_modifier(b, "volatile");
    if (take_modifier(b, "weak"))
        return;
    bool strong = take_modifier(b, orderings) || access->op.opcode == OP_ATOMIC;
    if (!strong)
        return;
    take_modifier(b, "mmio");
    Scope scope = is_volatile ? SCOPE_SYSTEM : take_scope(b);
    if (releases)
        emit(b, (Op){ .opcode = OP_FENCE, .variant = (uint16_t)scope }, NO_VALUES, NO_VALUES);
    access->op.flags |= FLAG_STRONG | (scope == SCOPE_BLOCK ? 0 : FLAG_BYPASS_L1);
}

static void take_cache_hints(Builder *b, Access *access)
{
    bool is_load = access->op.opcode == OP_LOAD;
    if (is_load && take_modifier(b, "cv"))
        access->op.flags |= FLAG_STRONG | FLAG_BYPASS_L1;
    if (take_modifier(b, "cg"))
        access->op.flags |= FLAG_BYPASS_L1;
    if (is_load && (take_modifier(b, "nc") || instruction_is(b, "ldu")))
        access->op.flags |= FLAG_READ_ONLY;
    take_modifier(b, is_load ? "ca|cs|lu" : "wb|wt|cs");
    take_modifier(b, "L1::evict_first|L1::no_allocate|L1::evict_normal|L1::evict_unchanged|L1::evict_last");
    take_modifier(b, "L2::evict_normal|L2::evict_first|L2::evict_last");
    if (is_load)
        take_modifier(b, "L2::64B|L2::128B|L2::256B");
}

Access take_access(Builder *b, Opcode opcode, const char *orderings, const char *types)
{
    Access access = { .op.opcode = (uint16_t)opcode, .space = take_space(b), .count = take_vector_length(b) };
    access.type = require_type(b, types);
    uint32_t bytes = access.count * type_bits(access.type) / 8;
    if (bytes > MAX_ACCESS_BYTES) {
        refuse(b, "an access of more than %d bytes needs sm_100", MAX_ACCESS_BYTES);
        access.count = 1;
        bytes = type_bits(access.type) / 8;
    }
    access.op.access_bytes = (uint8_t)bytes;
    access.words = (bytes + 3) / 4;
    /* A vector moves as plain bytes. */
    access.op.type = (uint8_t)(access.count == 1 || opcode == OP_ATOMIC ? access.type
                               : bytes == 2                             ? TYPE_U16
                                                                        : TYPE_U32);
    take_ordering(b, &access, orderings);
    if (opcode != OP_ATOMIC)
        take_cache_hints(b, &access);
    access.has_policy = take_modifier(b, "L2::cache_hint");
    return access;
}

static void expect_access_operands(Builder *b, const Access *access, uint32_t count)
{
    expect_operands(b, count + access->has_policy, count + access->has_policy);
    if (access->has_policy) {
        require_sm(b, 80);
        read_words(b, operand(b, count), TYPE_U64);
    }
}

static Words new_words(Builder *b, uint32_t count)
{
    Words words = { 0 };
    for (uint32_t i = 0; i < count; i++)
        words.word[i] = new_register(b);
    return words;
}

/* The op has already extended a lone element. */
static void write_loaded(Builder *b, const Access *access, Words data)
{
    if (access->count == 1)
        write_words(b, element(b, operand(b, 0), 0, 1), access->type, data);
    else
        unpack_elements(b, operand(b, 0), access->count, access->type, data.word, 0);
}

void emit_load(Builder *b, const Access *access, Address address)
{
    Words data = new_words(b, access->words);
    emit_access(b, access->op, (Values){ data.word, access->words }, address, NO_VALUES);
    write_loaded(b, access, data);
}

void emit_store(Builder *b, const Access *access, Address address)
{
    Words data = { 0 };
    pack_elements(b, operand(b, 1), access->count, access->type, data.word, 0);
    emit_access(b, access->op, NO_VALUES, address, (Values){ data.word, access->words });
}

static bool check_param_access(Builder *b, const Access *access, const PtxVariable *variable, int64_t offset)
{
    uint32_t bytes = access->op.access_bytes;
    if (offset < 0 || (uint64_t)offset + bytes > round_up(variable->size_bytes, 4))
        refuse(b, "the access lies outside %s", variable->name);
    else if (offset % MIN(bytes, 4) != 0)
        refuse(b, "the access to %s is misaligned", variable->name);
    return !refused(b);
}

static void load_param(Builder *b, const Access *access, const PtxVariable *variable, int64_t offset)
{
    if (!check_param_access(b, access, variable, offset))
        return;
    Words data = { 0 };
    for (uint32_t i = 0; i < access->words; i++)
        data.word[i] = read_param_word(b, variable, (uint32_t)offset / 4 + i);
    unpack_elements(b, operand(b, 0), access->count, access->type, data.word, (uint32_t)offset % 4);
}

static void store_param(Builder *b, const Access *access, const PtxVariable *variable, int64_t offset)
{
    if (!check_param_access(b, access, variable, offset))
        return;
    Words data = { 0 };
    if (access->op.access_bytes < 4)
        data.word[0] = read_param_word(b, variable, (uint32_t)offset / 4);
    pack_elements(b, operand(b, 1), access->count, access->type, data.word, (uint32_t)offset % 4);
    for (uint32_t i = 0; i < access->words; i++)
        write_param_word(b, variable, (uint32_t)offset / 4 + i, data.word[i]);
}

static bool is_constant_space(Space space)
{
    return space == SPACE_CONSTANT || space == SPACE_PARAM;
}

SELECT(ld)
{
    Access access = take_access(b, OP_LOAD, "volatile|relaxed|acquire", MEMORY_TYPES);
    expect_access_operands(b, &access, 2);
    const PtxVariable *param = param_in_registers(b, operand(b, 1));
    if (param) {
        load_param(b, &access, param, operand(b, 1)->value);
        return;
    }
    Address address = read_address(b, operand(b, 1), access.space);
    if (is_constant_space(address.space)) {
        access.op.opcode = OP_LOAD_CONSTANT;
        access.op.flags = 0;
    }
    emit_load(b, &access, address);
}

SELECT(st)
{
    Access access = take_access(b, OP_STORE, "volatile|relaxed|release", MEMORY_TYPES);
    expect_access_operands(b, &access, 2);
    const PtxVariable *param = param_in_registers(b, operand(b, 0));
    if (param) {
        store_param(b, &access, param, operand(b, 0)->value);
        return;
    }
    Address address = read_address(b, operand(b, 0), access.space);
    if (is_constant_space(address.space))
        refuse(b, "constants and a kernel's parameters are read-only");
    emit_store(b, &access, address);
}

static const char *const atomic_types[] = {
    [ATOMIC_ADD] = "u32|s32|u64|s64|f32|f64|" HALF_TYPES,
    [ATOMIC_MIN] = "u32|s32|u64|s64|" HALF_TYPES,
    [ATOMIC_MAX] = "u32|s32|u64|s64|" HALF_TYPES,
    [ATOMIC_INC] = "u32",
    [ATOMIC_DEC] = "u32",
    [ATOMIC_AND] = "b32|b64",
    [ATOMIC_OR] = "b32|b64",
    [ATOMIC_XOR] = "b32|b64",
    [ATOMIC_EXCH] = "b32|b64|b128",
    [ATOMIC_CAS] = "b16|b32|b64|b128",
};

SELECT(atom)
{
    bool returns = instruction_is(b, "atom");
    AtomicKind kind = (AtomicKind)require_modifier(b, returns ? "add|min|max|inc|dec|and|or|xor|exch|cas"
                                                              : "add|min|max|inc|dec|and|or|xor");
    Access access =
        take_access(b, OP_ATOMIC, returns ? "relaxed|acquire|release|acq_rel" : "relaxed|release", atomic_types[kind]);
    access.op.variant = (uint16_t)kind;
    take_modifier(b, "noftz");
    if (access.count > 1 || access.type == TYPE_B128 || access.type == TYPE_BF16 || access.type == TYPE_BF16X2)
        require_sm(b, 90);
    uint32_t sources = kind == ATOMIC_CAS ? 2 : 1;
    expect_access_operands(b, &access, returns + 1 + sources);

    Address address = read_address(b, operand(b, returns), access.space);
    if (is_constant_space(address.space) || address.space == SPACE_LOCAL)
        refuse(b, "an atomic works on global or shared memory only");
    Value data[2 * MAX_ACCESS_WORDS] = { 0 };
    for (uint32_t i = 0; i < sources; i++)
        pack_elements(b, operand(b, returns + 1 + i), access.count, access.type, &data[(size_t)i * access.words], 0);
    Words old = new_words(b, access.words);
    emit_access(b, access.op, (Values){ old.word, returns ? access.words : 0 }, address,
                (Values){ data, sources * access.words });
    if (returns)
        write_loaded(b, &access, old);
}

static void emit_cache_nop(Builder *b)
{
    emit(b, (Op){ .opcode = OP_NOP }, NO_VALUES, NO_VALUES);
}

SELECT(prefetch)
{
    enum { INTO_L1, TENSOR_MAP };
    int level = require_modifier(b, "L1|tensormap|L2|L2::evict_last|L2::evict_normal");
    expect_operands(b, 1, 1);
    Address address = read_address(b, operand(b, 0), take_space(b));
    if (level == TENSOR_MAP) {
        require_sm(b, 90);
        emit_cache_nop(b);
        return;
    }
    Op op = { .opcode = OP_PREFETCH, .flags = level == INTO_L1 ? 0 : FLAG_BYPASS_L1, .access_bytes = 1 };
    emit_access(b, op, NO_VALUES, address, NO_VALUES);
}

/* A policy is opaque, and changes no value. */
SELECT(createpolicy)
{
    static const char priorities[] = "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged";
    if (require_modifier(b, "cvt|fractional|range") == 0) {
        require_modifier(b, "L2");
    } else {
        take_modifier(b, "global");
        require_modifier(b, priorities);
        take_modifier(b, priorities);
    }
    require_modifier(b, "b64");
    expect_operands(b, 1, 4);
    write_word(b, operand(b, 0), TYPE_U64, immediate(0));
}

SELECT(cache_hint)
{
    enum { LINE_BYTES = 128 };
    require_modifier(b, instruction_is(b, "discard") ? "L2" : "L2::evict_normal");
    expect_operands(b, 2, 2);
    read_address(b, operand(b, 0), take_space(b));
    read_literal(b, operand(b, 1), LINE_BYTES, LINE_BYTES);
    emit_cache_nop(b);
}
