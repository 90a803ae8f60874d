/* What is resolved after each window of timed launches, and after each turn of one without timing. */
#include "sim/device/device.h"

#include <inttypes.h>

void system_stop(System *system, Run *culprit, LaunchStatus status, char *failure)
{
    if (system_is_stopping(system)) {
        g_free(failure);
        return;
    }
    system->stop = (Stop){ .status = status, .gpu = culprit ? culprit->gpu->number : 0 };
    system->failure = failure;
    if (culprit)
        culprit->report.result.status = status;
}

/* By cycle, and then in the cores' order. */
static Core *first_with(Core *const *cores, uint32_t count, const Report *(*report_of)(const Core *))
{
    Core *first = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const Report *report = report_of(cores[i]);
        if (report->message && (!first || report->cycle < report_of(first)->cycle))
            first = cores[i];
    }
    return first;
}

static void tell_user(System *system, const Core *warner)
{
    const GpuOptions *options = &system->options;
    if (system->printed->len && options->print)
        options->print(options->user, system->printed->str, system->printed->len);
    g_string_truncate(system->printed, 0);
    if (warner && !system->has_warned && options->warn)
        options->warn(options->user, core_warning(warner)->message);
    system->has_warned |= warner != NULL;
}

void resolve_cores(System *system, Core *const *cores, uint32_t count)
{
    cores_apply_journals(cores, count, system->printed);
    tell_user(system, first_with(cores, count, core_warning));
    Core *faulty = first_with(cores, count, core_fault);
    if (!faulty)
        return;
    const Report *fault = core_fault(faulty);
    FOR_RUNS (run, system)
        if (g_ptr_array_find(run->cores, faulty, NULL))
            system_stop(system, run, LAUNCH_FAULT, g_strdup(fault->message));
    system->stop.fault = fault->kind;
    system->stop.address = fault->address;
}

bool system_is_past_stop_after(const System *system)
{
    if (!system->options.stop_after_instructions)
        return false;
    uint64_t instructions = system->ptx_instructions;
    FOR_RUNS (run, system)
        instructions += run_ptx_instructions(run);
    return instructions >= system->options.stop_after_instructions;
}

void resolve_interruption(System *system)
{
    if (system->options.is_interrupted && system->options.is_interrupted(system->options.user))
        system_stop(system, NULL, LAUNCH_INTERRUPTED, NULL);
}

void resolve_limits(Run *run, uint64_t cycles)
{
    System *system = run->gpu->system;
    const Program *program = run->setup.program;
    uint64_t max_cycles = system->options.max_cycles;
    if (max_cycles && cycles > max_cycles)
        system_stop(system, run, LAUNCH_MAX_CYCLES,
                    g_strdup_printf("%s: kernel %s has not ended after %" PRIu64 " cycles (--max-cycles): %" PRIu64
                                    " of %" PRIu64 " blocks are done",
                                    program->path, program->name, max_cycles, run->blocks_done, run->grid->blocks));
    else if (run->blocks_done < run->grid->blocks && system_is_past_stop_after(system))
        system_stop(system, run, LAUNCH_TRUNCATED, NULL);
    else if (run->blocks_done < run->grid->blocks)
        resolve_interruption(system); /* one turn without timing can take minutes */
}

void report_progress(const Run *run, uint64_t cycles)
{
    const System *system = run->gpu->system;
    if (!system->options.progress || run != system->runs->pdata[0])
        return;
    LaunchProgress progress = { run->blocks_done, run->grid->blocks, cycles, run_ptx_instructions(run) };
    system->options.progress(system->options.user, &progress);
}
