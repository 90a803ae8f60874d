/* The host waits, and time passes. */
#include "sim/device/timed.h"
#include "sim/device/windows.h"

/* Whether any of the launches without timing got on. Only while none does can time pass. */
static bool take_turns(System *system)
{
    bool got_on = false;
    for (uint32_t i = 0; i < system->runs->len && !system_is_stopping(system); i++) {
        Run *run = system->runs->pdata[i];
        got_on |= run->functional && functional_take_turn(run->functional);
        if (!run->timed && run->blocks_done == run->grid->blocks && !system_is_stopping(system)) {
            run_end(run, system_time(system));
            got_on = true;
            i--;
        }
    }
    return got_on;
}

/* With no SM or L2 at work, the clock jumps to whatever happens next. A launch without timing takes no time, so it
 * stands in the way of a deadline: false then. */
static bool skip_ahead(System *system, Picoseconds deadline)
{
    Picoseconds event = fabric_next_event(system->fabric), time = MIN(MIN(event, system->streams_due), deadline);
    if (time == NO_TIME || (time == deadline && system->runs->len))
        return time == NO_TIME;
    system->cycle = MAX(system->cycle, clock_cycle(&system->clock, time)) + (time == event);
    windows_run_fabric(system->windows);
    return true;
}

/* False if the host is to have its turn. */
static bool step(System *system, Picoseconds deadline)
{
    enum { WINDOWS_BETWEEN_CHECKS = 32 };
    resolve_interruption(system);
    if (take_turns(system) || system_is_stopping(system))
        return true;
    bool is_time_to_check = true;
    if (windows_are_needed(system->windows))
        is_time_to_check = windows_run(system->windows) % WINDOWS_BETWEEN_CHECKS == 0;
    else if (!skip_ahead(system, deadline))
        return false;
    copies_take_ends(system);
    if (is_time_to_check && deadline == NO_TIME)
        deadlock_check(system);
    return true;
}

void system_abandon(System *system)
{
    bool was_busy = system->runs->len || system->copy_count || windows_are_needed(system->windows);
    LaunchStatus cause = system->stop.status;
    bool is_shared = cause == LAUNCH_DEADLOCK || cause == LAUNCH_INTERRUPTED; /* and not one launch's own */
    while (system->runs->len) {
        Run *run = system->runs->pdata[0];
        if (run->report.result.status == LAUNCH_OK)
            run->report.result.status = is_shared ? cause : LAUNCH_TRUNCATED;
        if (run->timed)
            timed_end(run, system->cycle);
        else
            run_end(run, system_time(system));
    }
    if (was_busy) { /* requests are in flight, for launches that are gone */
        fabric_abandon(system->fabric);
        windows_abandon(system->windows);
    }
    streams_abandon(system);
}

static bool has_come(const System *system, const Marker *marker)
{
    if (marker)
        return marker_time(marker) != NO_TIME;
    return !system->runs->len && !system->copy_count && system->streams_due == NO_TIME;
}

bool system_wait(System *system, const Marker *marker, Picoseconds deadline, GError **error)
{
    system->stop = (Stop){ .status = LAUNCH_OK };
    deadlock_forget(system);
    for (;;) {
        streams_advance(system);
        if (system_is_stopping(system))
            break;
        if (has_come(system, marker) || system_time(system) >= deadline || !step(system, deadline))
            return true;
    }
    system_abandon(system);
    g_autofree char *failure = g_steal_pointer(&system->failure);
    if (failure)
        g_set_error_literal(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT, failure);
    return !failure;
}

bool gpu_launch(Gpu *gpu, const Launch *launch, LaunchResult *result, GError **error)
{
    *result = (LaunchResult){ .status = LAUNCH_REFUSED, .timed = !gpu->system->options.functional };
    Run *run = run_new(gpu, launch, launch->kernel->name, error);
    if (!run)
        return false;
    run->kept_result = result;
    gpu->stream = gpu->stream ? gpu->stream : stream_new(gpu, 0);
    stream_add_run(gpu->stream, run);
    g_autoptr(Marker) end = stream_mark(gpu->stream);
    return system_wait(gpu->system, end, NO_TIME, error);
}
