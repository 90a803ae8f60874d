/* Saying where a kernel went wrong, and what its warps wait for. */
#include "isa/exec/state.h"

void thread_id(const Warp *warp, uint32_t lane, uint32_t id[3])
{
    const uint32_t *shape = warp->grid->setup.block;
    uint32_t thread = warp->index * WARP_SIZE + lane;
    uint32_t row = thread < shape[0] ? 0 : thread / shape[0]; /* the host divides slowly */
    id[2] = shape[2] == 1 ? 0 : row / shape[1];
    id[1] = row - id[2] * shape[1];
    id[0] = thread - row * shape[0];
}

char *describe_thread(const Warp *warp, const Op *op, uint32_t lane, const char *what)
{
    const Program *program = warp->grid->setup.program;
    const uint32_t *block = warp->block->id;
    uint32_t thread[3];
    thread_id(warp, lane, thread);
    return g_strdup_printf("%s:%u: kernel %s, block (%u,%u,%u), thread (%u,%u,%u): %s", program->path, op->line,
                           program->name, block[0], block[1], block[2], thread[0], thread[1], thread[2], what);
}

static G_GNUC_PRINTF(4, 0) void note_fault(Warp *warp, FaultKind kind, uint32_t lane, const char *format,
                                           va_list arguments)
{
    Core *core = warp->core;
    end_burst_with(warp, WARP_STUCK, 0);
    if (core->fault.message)
        return;
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    core->fault = (Report){ describe_thread(warp, core->op, lane, what), core->now_cycle, 0, kind };
}

void warp_fault(Lanes *lanes, FaultKind kind, uint32_t lane, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note_fault(lanes->warp, kind, lane, format, arguments);
    va_end(arguments);
}

void exec_fault(Lanes *lanes, uint32_t lane, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note_fault(lanes->warp, FAULT_INSTRUCTION, lane, format, arguments);
    va_end(arguments);
}

void warp_describe_wait(const Warp *warp, GString *text)
{
    const Op *ops = warp->grid->setup.program->ops;
    const uint32_t *block = warp->block->id;
    g_string_append_printf(text, "\n  block (%u,%u,%u) warp %u:", block[0], block[1], block[2], warp->index);
    uint32_t spinning = warp->active;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->state == PATH_AT_BARRIER)
            barrier_describe(warp, path, text);
        else if (path->state == PATH_AT_MEMBERS)
            g_string_append_printf(text, " lanes 0x%08x wait at line %u for other lanes of their member mask;",
                                   path->mask, ops[path->pc].line);
        else
            spinning |= path->mask;
    }
    if (warp->wait.op) {
        wait_describe(warp, text);
        spinning &= ~warp->wait.lanes;
    }
    if (spinning)
        g_string_append_printf(text, " lanes 0x%08x spin in the loop that ends at line %u;", spinning, warp->spin.line);
    g_string_truncate(text, text->len - 1);
}
