#include "isa/lower/passes/window.h"

enum { NONE = -1, MAX_UNORDERED_ACCESSES = 96 };

/* What is known of a variable, or of a word of the spill slots. Each field is stale unless the stamp beside it is the
 * present one. */
typedef struct {
    uint32_t lifetime_window; /* stamps the next */
    uint32_t lifetime;
    uint32_t access_window; /* stamps the next two */
    int32_t writer;
    int32_t last_reader; /* into Walk.readers */
    bool from_wgmma;     /* anywhere in the function; never stale */
} Track;

typedef struct {
    uint32_t node;
    int32_t earlier;
} Reader;

/* What tells one access to memory from another. */
typedef struct {
    uint32_t node;
    bool is_plain; /* the rest is known only of a plain load or store */
    uint8_t space;
    int32_t offset_bytes, bytes;
    struct {
        uint32_t id, form; /* of the Value */
        int32_t writer;
    } base[2];
} Access;

typedef struct {
    Window *window;
    Track *tracks; /* by variable, and then by word of the spill slots */
    const Liveness *live;
    Sighting *sightings;
    uint32_t window_stamp;
    uint32_t live_registers;
    STACK_OF(Reader) readers;
    STACK_OF(Access) accesses[2]; /* since the last ordered op: reads, and writes */
    STACK_OF(uint32_t) spills;    /* likewise, the nodes that use spill slots */
    bool knows_wgmma_results;
    int32_t last_ordered, last_collective, last_wgmma_wait;
} Walk;

static uint32_t result_latency_cycles(const Function *function, const Instr *instr)
{
    enum { MISS_FACTOR = 12 }; /* a guess at what ptxas assumes: an L2 hit, near enough */
    uint32_t cycles = function->lowering->options->latency_cycles[instr->op.pipe] * instr->op.weight;
    return may_miss(instr) ? cycles * MISS_FACTOR : cycles;
}

static void note_read(Walk *walk, Value value, uint32_t node)
{
    Window *window = walk->window;
    Track *track = &walk->tracks[value.id];
    bool *flag = live_flag(walk->live, walk->sightings, window->nodes[node].instr->block, value.id), is_live = *flag;
    if (!is_live || track->lifetime_window != walk->window_stamp) {
        Lifetime lifetime = { 0, is_live, node };
        track->lifetime = window->lifetimes.count;
        track->lifetime_window = walk->window_stamp;
        *STACK_PUSH(window->lifetimes) = lifetime;
    }
    *flag = true;
    walk->live_registers += !is_live;
    for (uint32_t i = window->nodes[node].first_read; i < window->reads.count && i < window->nodes[node].first_read + 8;
         i++) {
        if (window->reads.at[i] == track->lifetime)
            return;
    }
    window->lifetimes.at[track->lifetime].reads++;
    *STACK_PUSH(window->reads) = track->lifetime;
}

/* Steps the set of live registers back over one op. */
static void walk_back(Walk *walk, uint32_t index)
{
    Node *node = &walk->window->nodes[index];
    node->first_read = walk->window->reads.count;
    node->births = 0;
    node->latency_cycles = result_latency_cycles(walk->window->function, node->instr);
    FOR_RESULTS (result, node->instr) {
        if (!takes_register(walk->window->function, *result) || result->merges)
            continue;
        bool *is_live = live_flag(walk->live, walk->sightings, node->instr->block, result->id);
        walk->live_registers -= *is_live;
        node->births += *is_live;
        *is_live = false;
    }
    FOR_OPERANDS (value, node->instr) {
        if (takes_register(walk->window->function, *value) && is_read(node->instr, value))
            note_read(walk, *value, index);
    }
    node->read_end = walk->window->reads.count;
}

static void depend(Walk *walk, int32_t from, uint32_t to, bool on_result)
{
    if (from == NONE || (uint32_t)from == to)
        return;
    Window *window = walk->window;
    Dependence dependence = { (uint32_t)from, on_result ? window->nodes[from].latency_cycles : 0 };
    *STACK_PUSH(window->dependences) = dependence;
}

static Track *access_track(Walk *walk, uint32_t number)
{
    Track *track = &walk->tracks[number];
    if (track->access_window != walk->window_stamp) {
        track->access_window = walk->window_stamp;
        track->writer = track->last_reader = NONE;
    }
    return track;
}

static void add_reader(Walk *walk, Track *track, uint32_t index)
{
    Reader reader = { index, track->last_reader };
    track->last_reader = (int32_t)walk->readers.count;
    *STACK_PUSH(walk->readers) = reader;
}

static void overwrite(Walk *walk, Track *track, uint32_t index)
{
    for (int32_t i = track->last_reader; i != NONE; i = walk->readers.at[i].earlier) {
        g_assert(walk->readers.at);
        depend(walk, (int32_t)walk->readers.at[i].node, index, false);
    }
    track->writer = (int32_t)index;
    track->last_reader = NONE;
}

static void depend_on_registers(Walk *walk, uint32_t index)
{
    const Instr *instr = walk->window->nodes[index].instr;
    FOR_USES (use, instr) {
        if (!is_variable(*use))
            continue;
        Track *track = access_track(walk, use->id);
        depend(walk, track->writer, index, true);
        if (track->from_wgmma)
            depend(walk, walk->last_wgmma_wait, index, false);
        add_reader(walk, track, index);
    }
    FOR_RESULTS (result, instr) {
        if (!is_variable(*result))
            continue;
        Track *track = access_track(walk, result->id);
        depend(walk, track->writer, index, true);
        overwrite(walk, track, index);
    }
}

/* Nothing else can touch a spill slot, so each of its words is followed like a variable. */
static void depend_on_slot(Walk *walk, uint32_t index)
{
    const Function *function = walk->window->function;
    const Op *op = &walk->window->nodes[index].instr->op;
    uint32_t first = function->variables->len + ((uint32_t)op->immediate - function->spill_address) / 4;
    for (uint32_t word = 0; word < op->access_bytes / 4U; word++) {
        Track *track = access_track(walk, first + word);
        depend(walk, track->writer, index, false);
        if (op->opcode == OP_STORE)
            overwrite(walk, track, index);
        else
            add_reader(walk, track, index);
    }
    *STACK_PUSH(walk->spills) = index;
}

static bool is_load_or_store(const Op *op)
{
    return op->opcode == OP_LOAD || op->opcode == OP_STORE;
}

/* Before the op's own results are noted, since one of them may be its base. */
static Access describe_access(Walk *walk, uint32_t index)
{
    const Instr *instr = walk->window->nodes[index].instr;
    const Op *op = &instr->op;
    Access access = { .node = index,
                      .is_plain = is_load_or_store(op),
                      .space = op->space,
                      .offset_bytes = op->immediate,
                      .bytes = op->access_bytes };
    for (uint32_t i = 0; access.is_plain && i < (op->space <= SPACE_GLOBAL ? 2U : 1U); i++) {
        Value word = instr->src[i];
        access.base[i].id = word.id;
        access.base[i].form = (uint32_t)(word.kind << 16 | word.modifiers << 8 | word.constant);
        access.base[i].writer = is_variable(word) ? access_track(walk, word.id)->writer : NONE;
    }
    return access;
}

/* Like ptxas, this tells two accesses apart only by their spaces, or by their offsets from one base. */
static bool may_overlap(const Access *a, const Access *b)
{
    if (!a->is_plain || !b->is_plain)
        return true;
    if (a->space != b->space)
        return spaces_overlap((Space)a->space, (Space)b->space);
    int64_t distance = (int64_t)b->offset_bytes - a->offset_bytes;
    return (distance < a->bytes && -distance < b->bytes) || memcmp(a->base, b->base, sizeof a->base) != 0;
}

static void mark_wgmma_results(Walk *walk)
{
    FOR_BLOCKS (block, walk->window->function) {
        FOR_INSTRS (instr, block) {
            FOR_RESULTS (result, instr) {
                if (instr->op.opcode == OP_WGMMA && is_variable(*result))
                    walk->tracks[result->id].from_wgmma = true;
            }
        }
    }
    walk->knows_wgmma_results = true;
}

/* It comes after every earlier access, and before every later one. */
static void depend_on_all_accesses(Walk *walk, uint32_t index)
{
    for (uint32_t list = 0; list < 2; list++) {
        for (uint32_t i = 0; i < walk->accesses[list].count; i++)
            depend(walk, (int32_t)walk->accesses[list].at[i].node, index, false);
    }
    for (uint32_t i = 0; i < walk->spills.count; i++)
        depend(walk, (int32_t)walk->spills.at[i], index, false);
    depend(walk, walk->last_collective, index, false);
    walk->accesses[0].count = walk->accesses[1].count = walk->spills.count = 0;
    walk->last_ordered = (int32_t)index;
    if (walk->window->nodes[index].instr->op.opcode != OP_WGMMA_WAIT)
        return;
    walk->last_wgmma_wait = (int32_t)index;
    if (!walk->knows_wgmma_results)
        mark_wgmma_results(walk);
}

static void depend_on_overlaps(Walk *walk, const Access *access, bool writes)
{
    for (uint32_t list = !writes; list < 2; list++) {
        for (uint32_t i = 0; i < walk->accesses[list].count; i++) {
            if (may_overlap(&walk->accesses[list].at[i], access))
                depend(walk, (int32_t)walk->accesses[list].at[i].node, access->node, false);
        }
    }
    *STACK_PUSH(walk->accesses[writes]) = *access;
}

static void depend_on_memory(Walk *walk, const Access *access)
{
    uint32_t index = access->node;
    const Instr *instr = walk->window->nodes[index].instr;
    uint32_t traits = instr_traits(instr);
    bool writes = traits & TRAIT_WRITES_MEMORY;
    /* Each access is held against the earlier ones, so now and then a store is made to come after them all. */
    uint32_t unordered = walk->accesses[0].count + walk->accesses[1].count + walk->spills.count;
    bool ordered = traits & TRAIT_ORDERED || (writes && unordered >= MAX_UNORDERED_ACCESSES);
    /* Lanes on another path may be waiting in the same shuffles, in the same order. Matrix ops have no such lanes. */
    bool is_free = instr->op.pipe == PIPE_TENSOR || instr->op.opcode == OP_LOAD_MATRIX ||
                   (instr->converged && traits == (TRAIT_COLLECTIVE | TRAIT_MEMBER_MASK));
    if (traits & TRAIT_COLLECTIVE && !is_free) {
        depend(walk, walk->last_collective, index, false);
        depend(walk, walk->last_ordered, index, false);
        walk->last_collective = (int32_t)index;
    }
    /* Nothing writes what ld.global.nc or tex reads, so it may even pass a barrier. */
    bool is_read_only = instr->op.flags & FLAG_READ_ONLY;
    if (!ordered && !writes && (is_read_only || !(traits & TRAIT_READS_MEMORY)))
        return;
    depend(walk, walk->last_ordered, index, false);
    if (ordered)
        depend_on_all_accesses(walk, index);
    else if (instr->spills)
        depend_on_slot(walk, index);
    else
        depend_on_overlaps(walk, access, writes);
}

static bool has_fixed_operand(const Function *function, const Instr *instr)
{
    FOR_OPERANDS (value, instr) {
        if (is_variable(*value) && variable_of(function, *value)->fixed)
            return true;
    }
    return false;
}

/* Nothing at all moves across it. */
static bool is_boundary(const Function *function, const Instr *instr)
{
    uint32_t traits = instr_traits(instr);
    return traits & TRAIT_CONTROL || (instr->op.opcode == OP_NOP && instr->op.pipe == PIPE_BRANCH) ||
           (is_copy(instr) && has_fixed_operand(function, instr)) ||
           (traits & TRAIT_ORDERED && !is_load_or_store(&instr->op) && instr->op.opcode != OP_ATOMIC &&
            instr->op.opcode != OP_BARRIER && instr->op.opcode != OP_WGMMA_COMMIT && instr->op.opcode != OP_WGMMA_WAIT);
}

/* The window that ends with this op. */
static void build_window(Walk *walk, Instr *last)
{
    Window *window = walk->window;
    Instr *first = last;
    uint32_t most_ops = is_boundary(window->function, last) ? 1 : MAX_WINDOW_OPS;
    for (window->count = 1; window->count < most_ops && first->prev && !is_boundary(window->function, first->prev);
         window->count++)
        first = step_back(first);
    for (uint32_t i = 0; i < window->count; i++, first = step_forward(first))
        window->nodes[i].instr = first;
    walk->window_stamp++;
    walk->last_ordered = walk->last_collective = walk->last_wgmma_wait = NONE;
    walk->accesses[0].count = walk->accesses[1].count = walk->spills.count = 0;
    walk->readers.count = window->dependences.count = window->reads.count = window->lifetimes.count = 0;
    for (uint32_t i = window->count; i--;)
        walk_back(walk, i);
    window->registers_at_start = walk->live_registers;
    for (uint32_t i = 0; i < window->count; i++) {
        window->nodes[i].first_dependence = window->dependences.count;
        Access access = describe_access(walk, i);
        depend_on_registers(walk, i);
        depend_on_memory(walk, &access);
        window->nodes[i].dependence_end = window->dependences.count;
    }
}

static void reorder_block(Walk *walk, Block *block, WindowVisitor *visit, void *context)
{
    Window *window = walk->window;
    for (Instr *last = block->last; last;) {
        uint32_t order[MAX_WINDOW_OPS];
        Instr *after = last->next;
        build_window(walk, last);
        last = window->nodes[0].instr->prev;
        if (window->count == 1)
            continue;
        visit(window, order, context);
        for (uint32_t i = 0; i < window->count; i++) {
            remove_instr(window->nodes[order[i]].instr);
            insert_before(after, window->nodes[order[i]].instr);
        }
    }
}

void reorder_windows(Function *function, const Liveness *live, WindowVisitor *visit, void *context)
{
    g_autofree Track *tracks = g_new0(Track, function->variables->len + function->spill_bytes / 4 + 1);
    Window window = { .function = function };
    g_autofree Sighting *sightings = g_new0(Sighting, function->variables->len + 1);
    g_autofree uint32_t *live_registers = count_live_registers(live);
    Walk walk = { .window = &window, .tracks = tracks, .live = live, .sightings = sightings };
    FOR_BLOCKS (block, function) {
        walk.live_registers = live_registers[exit_point(block)];
        reorder_block(&walk, block, visit, context);
    }
    g_free(window.dependences.at);
    g_free(window.reads.at);
    g_free(window.lifetimes.at);
    g_free(walk.readers.at);
    g_free(walk.accesses[0].at);
    g_free(walk.accesses[1].at);
    g_free(walk.spills.at);
}
