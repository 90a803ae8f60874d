/* An instruction's modifiers, decoded by rule, and the types that they name. */
#include "isa/lower/select/builder.h"

/* The place of a word in "a|b|c", or -1. */
static int place_in_list(const char *list, const char *word)
{
    for (int place = 0;; place++) {
        const char *letter = word;
        while (*letter && *letter == *list) {
            letter++;
            list++;
        }
        if (!*letter && (*list == '|' || !*list))
            return place;
        while (*list && *list != '|')
            list++;
        if (!*list++)
            return -1;
    }
}

/* The index of the first modifier in the list that is not yet taken, or -1. */
static int find_modifier(const Builder *b, const char *list)
{
    for (uint32_t i = 0; i < b->instruction->modifier_count; i++) {
        if (!(b->taken >> i & 1) && place_in_list(list, b->instruction->modifiers[i]) >= 0)
            return (int)i;
    }
    return -1;
}

static const char *take_listed(Builder *b, const char *list)
{
    int index = find_modifier(b, list);
    if (index < 0)
        return NULL;
    b->taken |= 1U << index;
    return b->instruction->modifiers[index];
}

bool has_modifier(const Builder *b, const char *list)
{
    return find_modifier(b, list) >= 0;
}

bool take_modifier(Builder *b, const char *list)
{
    return take_listed(b, list) != NULL;
}

int take_choice(Builder *b, const char *list, int absent)
{
    const char *modifier = take_listed(b, list);
    return modifier ? place_in_list(list, modifier) : absent;
}

static void refuse_missing(Builder *b, const char *list)
{
    g_auto(GStrv) words = g_strsplit(list, "|", -1);
    g_autofree char *choices = g_strjoinv(", .", words);
    refuse(b, "needs %s.%s", words[1] ? "one of " : "", choices);
}

int require_modifier(Builder *b, const char *list)
{
    int place = take_choice(b, list, -1);
    if (place < 0)
        refuse_missing(b, list);
    return MAX(place, 0);
}

const char *take_prefixed(Builder *b, const char *prefix)
{
    for (uint32_t i = 0; i < b->instruction->modifier_count; i++) {
        if (!(b->taken >> i & 1) && g_str_has_prefix(b->instruction->modifiers[i], prefix)) {
            b->taken |= 1U << i;
            return b->instruction->modifiers[i];
        }
    }
    return NULL;
}

static const struct {
    const char *names;
    uint32_t bits;
    bool is_signed, is_float;
} types[] = {
    [TYPE_NONE] = { "", 32, false, false },
    [TYPE_U8] = { "u8|b8", 8, false, false },
    [TYPE_S8] = { "s8", 8, true, false },
    [TYPE_U16] = { "u16|b16", 16, false, false },
    [TYPE_S16] = { "s16", 16, true, false },
    [TYPE_U32] = { "u32|b32", 32, false, false },
    [TYPE_S32] = { "s32", 32, true, false },
    [TYPE_U64] = { "u64|b64", 64, false, false },
    [TYPE_S64] = { "s64", 64, true, false },
    [TYPE_B128] = { "b128", 128, false, false },
    [TYPE_U16X2] = { "u16x2", 32, false, false },
    [TYPE_S16X2] = { "s16x2", 32, true, false },
    [TYPE_F16] = { "f16", 16, false, true },
    [TYPE_F16X2] = { "f16x2", 32, false, true },
    [TYPE_BF16] = { "bf16", 16, false, true },
    [TYPE_BF16X2] = { "bf16x2", 32, false, true },
    [TYPE_TF32] = { "tf32", 32, false, true },
    [TYPE_F32] = { "f32", 32, false, true },
    [TYPE_F64] = { "f64", 64, false, true },
    [TYPE_E4M3] = { "e4m3|e4m3x2", 8, false, true },
    [TYPE_E5M2] = { "e5m2|e5m2x2", 8, false, true },
    [TYPE_U4] = { "u4", 4, false, false },
    [TYPE_S4] = { "s4", 4, true, false },
    [TYPE_B1] = { "b1", 1, false, false },
};

static DataType take_type(Builder *b, const char *list)
{
    const char *name = take_listed(b, list);
    for (size_t type = 1; name && type < G_N_ELEMENTS(types); type++) {
        if (place_in_list(types[type].names, name) >= 0)
            return (DataType)type;
    }
    return TYPE_NONE;
}

DataType require_type(Builder *b, const char *list)
{
    DataType type = take_type(b, list);
    if (type == TYPE_NONE)
        refuse_missing(b, list);
    return type == TYPE_NONE ? TYPE_U32 : type;
}

uint32_t type_bits(DataType type)
{
    return types[type].bits;
}

uint32_t type_words(DataType type)
{
    return (types[type].bits + 31) / 32;
}

bool type_is_signed(DataType type)
{
    return types[type].is_signed;
}

bool type_is_float(DataType type)
{
    return types[type].is_float;
}

Space take_space(Builder *b)
{
    static const Space spaces[] = { SPACE_GLOBAL,   SPACE_SHARED, SPACE_SHARED, SPACE_CLUSTER, SPACE_LOCAL,
                                    SPACE_CONSTANT, SPACE_PARAM,  SPACE_PARAM,  SPACE_PARAM };
    int choice =
        take_choice(b, "global|shared|shared::cta|shared::cluster|local|const|param|param::entry|param::func", -1);
    if (choice >= 0 && spaces[choice] == SPACE_CLUSTER)
        require_sm(b, 90);
    return choice < 0 ? SPACE_GENERIC : spaces[choice];
}

Scope take_scope(Builder *b)
{
    Scope scope = (Scope)take_choice(b, "cta|cluster|gpu|sys", SCOPE_GPU);
    if (scope == SCOPE_CLUSTER)
        require_sm(b, 90);
    return scope;
}

uint32_t take_vector_length(Builder *b)
{
    return 1U << (take_choice(b, "v2|v4|v8", -1) + 1);
}
