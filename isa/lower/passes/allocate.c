/* Gives each variable a machine register: the lowest that is free throughout its life, or one in the other bank. */
#include "isa/lower/passes/liveness.h"
#include "isa/lower/passes/passes.h"

enum {
    BANKS = 2,        /* a register's bank is its number modulo this, since Volta */
    MAX_PARTNERS = 6, /* that are remembered */
    GROUP_REGISTERS = 64,
    SAMPLE_PERIOD = 32, /* in the time of Segments */

    CALL_CLOBBER = -1, /* Segment.holds */
};

typedef struct {
    uint32_t copy_of;                   /* a variable, plus one, whose register it would best have */
    uint32_t partners[MAX_PARTNERS][2]; /* the other sources of ops that read three registers */
    uint32_t partner_count;
    bool assigned;
} Usage;

typedef struct {
    Function *function;
    Range *ranges;
    Usage *usage;
    GArray *files[CLASS_COUNT]; /* the Range of each machine register */
    /* For each group of registers, an array with a word for every SAMPLE_PERIOD: a bit for each that is taken then. */
    GPtrArray *samples[CLASS_COUNT];
    uint32_t sample_count;
} Allocator;

static Variable *variable_at(const Allocator *allocator, uint32_t id)
{
    return &g_array_index(allocator->function->variables, Variable, id);
}

static Range *machine_range(const Allocator *allocator, uint32_t class, uint32_t number)
{
    if (number >= allocator->files[class]->len)
        g_array_set_size(allocator->files[class], number + 1);
    return &g_array_index(allocator->files[class], Range, number);
}

static void note_copy(Allocator *allocator, Value to, Value from)
{
    if (!is_variable(to) || !is_variable(from) ||
        variable_at(allocator, to.id)->class != variable_at(allocator, from.id)->class)
        return;
    if (!allocator->usage[to.id].copy_of)
        allocator->usage[to.id].copy_of = from.id + 1;
    if (!allocator->usage[from.id].copy_of)
        allocator->usage[from.id].copy_of = to.id + 1;
}

/* A bank delivers two operands in the time of an op, so only three from one bank conflict. */
static void note_partners(Allocator *allocator, const Instr *instr)
{
    if (instr->op.src_count != 3)
        return;
    for (uint32_t i = 0; i < 3; i++) {
        if (instr->src[i].kind != VALUE_REGISTER || variable_at(allocator, instr->src[i].id)->class != CLASS_REGISTER)
            return;
    }
    for (uint32_t i = 0; i < 3; i++) {
        Usage *usage = &allocator->usage[instr->src[i].id];
        uint32_t *partners = usage->partners[usage->partner_count++ % MAX_PARTNERS];
        partners[0] = instr->src[(i + 1) % 3].id;
        partners[1] = instr->src[(i + 2) % 3].id;
    }
}

/* Nothing stays in a register that the callee may write. Its results arrive at the same time, and are exempt. */
static void note_call(Allocator *allocator, const Instr *call)
{
    Segment segment = { 2 * call->position + 1, 2 * call->position + 2, (uint32_t)CALL_CLOBBER };
    for (uint32_t class = 0; class < CLASS_COUNT; class ++) {
        uint32_t count = call->callee->cycle == allocator->function->cycle ? 0 : call->callee->used[class];
        if (class == CLASS_REGISTER)
            count = MAX(count, call->op.src_count + 1U);
        for (uint32_t number = 0; number < count; number++)
            range_add(allocator->function->lowering, machine_range(allocator, class, number),
                      &(Range){ &segment, 1, 1 });
    }
}

static void note_usage(Allocator *allocator)
{
    FOR_BLOCKS (block, allocator->function) {
        FOR_INSTRS (instr, block) {
            if (is_copy(instr))
                note_copy(allocator, instr->dst[0], instr->src[0]);
            else if (instr->op.opcode == OP_CALL)
                note_call(allocator, instr);
            else
                note_partners(allocator, instr);
        }
    }
}

/* The bank in which the variable would cause fewer conflicts, or BANKS if neither. */
static uint32_t preferred_bank(const Allocator *allocator, uint32_t id)
{
    const Usage *usage = &allocator->usage[id];
    uint32_t cost[BANKS] = { 0 };
    for (uint32_t i = 0; i < MIN(usage->partner_count, MAX_PARTNERS); i++) {
        uint32_t in_bank[BANKS] = { 0 };
        for (uint32_t k = 0; k < 2; k++) {
            if (allocator->usage[usage->partners[i][k]].assigned)
                in_bank[variable_at(allocator, usage->partners[i][k])->machine % BANKS]++;
        }
        for (uint32_t bank = 0; bank < BANKS; bank++)
            cost[bank] += in_bank[bank] == 2 ? 4 : in_bank[bank] > in_bank[!bank];
    }
    return cost[0] == cost[1] ? BANKS : cost[1] < cost[0];
}

/* Variables are asked about in the order in which their lives start, so what ended before this one can be forgotten. */
static bool is_free(const Allocator *allocator, uint32_t id, uint32_t number)
{
    const GArray *file = allocator->files[variable_at(allocator, id)->class];
    if (number >= file->len)
        return true;
    Range *taken = &g_array_index(file, Range, number);
    const Range *wanted = &allocator->ranges[id];
    while (taken->count && taken->segments[0].end <= wanted->segments[0].start)
        *taken = (Range){ taken->segments + 1, taken->count - 1, taken->capacity - 1 };
    bool is_busy_at_start = taken->count && taken->segments[0].start < wanted->segments[0].end;
    return !is_busy_at_start && !ranges_conflict(taken, wanted);
}

static uint32_t first_sample(Segment segment)
{
    return (segment.start + SAMPLE_PERIOD - 1) / SAMPLE_PERIOD;
}

static void sample_range(const Allocator *allocator, uint32_t id, uint32_t number)
{
    GPtrArray *groups = allocator->samples[variable_at(allocator, id)->class];
    while (groups->len <= number / GROUP_REGISTERS)
        g_ptr_array_add(groups, g_new0(uint64_t, allocator->sample_count));
    uint64_t *samples = g_ptr_array_index(groups, number / GROUP_REGISTERS);
    const Range *range = &allocator->ranges[id];
    for (uint32_t i = 0; i < range->count; i++) {
        Segment segment = range->segments[i];
        for (uint32_t sample = first_sample(segment); sample * SAMPLE_PERIOD < segment.end; sample++)
            samples[sample] |= UINT64_C(1) << number % GROUP_REGISTERS;
    }
}

/* A bit for each register of a group, but for those that a sample shows to be taken during the variable's life. */
static uint64_t possibly_free(const Allocator *allocator, uint32_t id, uint32_t group)
{
    const GPtrArray *groups = allocator->samples[variable_at(allocator, id)->class];
    if (group >= groups->len)
        return UINT64_MAX;
    const uint64_t *samples = g_ptr_array_index(groups, group);
    const Range *range = &allocator->ranges[id];
    uint64_t possible = UINT64_MAX;
    for (uint32_t i = 0; possible && i < range->count; i++) {
        uint32_t sample = first_sample(range->segments[i]);
        if (sample * SAMPLE_PERIOD < range->segments[i].end)
            possible &= ~samples[sample];
    }
    return possible;
}

/* The lowest that is free from `first` on, of those that `banks` picks from each group; or else one above `last`. */
static uint32_t find_free(const Allocator *allocator, uint32_t id, uint32_t first, uint32_t last, uint64_t banks)
{
    for (uint32_t group = first / GROUP_REGISTERS; group <= last / GROUP_REGISTERS; group++) {
        for (uint64_t left = possibly_free(allocator, id, group) & banks; left; left &= left - 1) {
            uint32_t number = group * GROUP_REGISTERS + (uint32_t)__builtin_ctzll(left);
            if (number > last || (number >= first && is_free(allocator, id, number)))
                return number;
        }
    }
    return last + 1;
}

static uint32_t choose_register(const Allocator *allocator, uint32_t id)
{
    uint32_t twin = allocator->usage[id].copy_of;
    if (twin && allocator->usage[twin - 1].assigned &&
        is_free(allocator, id, variable_at(allocator, twin - 1)->machine))
        return variable_at(allocator, twin - 1)->machine;
    uint32_t lowest = find_free(allocator, id, 0, UINT32_MAX, UINT64_MAX);
    uint32_t bank = preferred_bank(allocator, id);
    if (bank == BANKS || bank == lowest % BANKS)
        return lowest;
    _Static_assert(BANKS == 2, "a bank is the even or the odd registers");
    const uint64_t even_registers = UINT64_C(0x5555555555555555);
    uint32_t last = allocator->function->peak_registers;
    uint32_t in_bank = find_free(allocator, id, lowest + 1, last, even_registers << bank);
    return in_bank <= last ? in_bank : lowest;
}

static void assign(Allocator *allocator, uint32_t id, uint32_t number)
{
    Variable *variable = variable_at(allocator, id);
    variable->machine = number;
    allocator->usage[id].assigned = true;
    range_add(allocator->function->lowering, machine_range(allocator, variable->class, number), &allocator->ranges[id]);
    sample_range(allocator, id, number);
}

static int compare_keys(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

/* In the order in which their lives start. */
static void assign_all(Allocator *allocator)
{
    uint32_t count = 0;
    g_autofree uint64_t *order = g_new(uint64_t, allocator->function->variables->len + 1);
    for (uint32_t id = 0; id < allocator->function->variables->len; id++) {
        const Range *range = &allocator->ranges[id];
        if (range->count && variable_at(allocator, id)->fixed)
            assign(allocator, id, variable_at(allocator, id)->machine);
        else if (range->count)
            order[count++] = (uint64_t)range->segments[0].start << 32 | id;
    }
    qsort(order, count, sizeof *order, compare_keys);
    for (uint32_t i = 0; i < count; i++)
        assign(allocator, (uint32_t)order[i], choose_register(allocator, (uint32_t)order[i]));
}

/* A call into a cycle of functions may run any of them. */
static void share_within_cycle(const Function *function)
{
    const GPtrArray *functions = function->lowering->functions;
    for (uint32_t i = 0; i < functions->len; i++) {
        Function *member = g_ptr_array_index(functions, i);
        for (uint32_t class = 0; class < CLASS_COUNT && member->cycle == function->cycle; class ++)
            member->used[class] = MAX(member->used[class], function->used[class]);
    }
}

static bool does_nothing(const Function *function, const Instr *instr)
{
    if (!is_copy(instr))
        return instr->op.opcode == IR_UNDEFINED || instr->op.opcode == IR_ENTRY;
    if (!is_variable(instr->dst[0]) || !is_variable(instr->src[0]) || instr->src[0].modifiers ||
        instr->op.guarded_ptx_count)
        return false;
    const Variable *to = variable_of(function, instr->dst[0]);
    const Variable *from = variable_of(function, instr->src[0]);
    return to->class == from->class && to->machine == from->machine;
}

void allocate_registers(Function *function)
{
    g_autofree Range *ranges = find_ranges(function);
    g_autofree Usage *usage = g_new0(Usage, function->variables->len + 1);
    uint32_t last_time = time_of(function, exit_point(block_at(function, function->blocks->len - 1)));
    Allocator allocator = { function, ranges, usage, { NULL }, { NULL }, last_time / SAMPLE_PERIOD + 1 };
    for (uint32_t class = 0; class < CLASS_COUNT; class ++) {
        allocator.files[class] = g_array_new(false, true, sizeof(Range));
        allocator.samples[class] = g_ptr_array_new_with_free_func(g_free);
    }
    note_usage(&allocator);
    assign_all(&allocator);
    for (uint32_t class = 0; class < CLASS_COUNT; class ++) {
        function->used[class] = MAX(function->used[class], allocator.files[class]->len);
        g_array_unref(allocator.files[class]);
        g_ptr_array_unref(allocator.samples[class]);
    }
    function->allocated = true;
    if (function->recursive)
        share_within_cycle(function);
    FOR_BLOCKS (block, function) {
        FOR_INSTRS (instr, block) {
            if (does_nothing(function, instr))
                remove_instr(instr);
        }
    }
    forget_liveness(function);
    clean_flow(function);
}
