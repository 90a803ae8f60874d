#include "sim/host/progress.h"

#include <inttypes.h>
#include <unistd.h>

enum { FIRST_MICROSECONDS = 500000, EVERY_MICROSECONDS = 200000, LOG_MICROSECONDS = 30000000 };

Progress progress_start(uint64_t launches)
{
    int64_t now = g_get_monotonic_time();
    return (Progress){ .is_wanted = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                       .start_microseconds = now,
                       .next_microseconds = now + FIRST_MICROSECONDS,
                       .launches = launches };
}

static void append_time_left(GString *line, double seconds)
{
    if (seconds < 90)
        g_string_append_printf(line, ", about %.0f s left", MAX(seconds, 1));
    else if (seconds < 90 * 60)
        g_string_append_printf(line, ", about %.0f min left", seconds / 60);
    else
        g_string_append_printf(line, ", about %.1f h left", seconds / 3600);
}

void progress_update(Progress *progress, const LaunchProgress *launch)
{
    int64_t now = progress->is_wanted ? g_get_monotonic_time() : 0;
    if (now < progress->next_microseconds)
        return;
    progress->next_microseconds = now + EVERY_MICROSECONDS;

    double of_launch = (double)launch->blocks_done / (double)MAX(launch->blocks, 1);
    double done = ((double)progress->launches_done + of_launch) / (double)progress->launches;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%3.0f%%  ", 100 * done);
    if (progress->launches > 1)
        g_string_append_printf(line, "launch %" PRIu64 "/%" PRIu64 ", ", progress->launches_done + 1,
                               progress->launches);
    g_string_append_printf(line, "block %" PRIu64 "/%" PRIu64 ", %.1f M instructions", launch->blocks_done,
                           launch->blocks, (double)launch->warp_instructions / 1e6);
    if (done > 0)
        append_time_left(line, (double)(now - progress->start_microseconds) / G_USEC_PER_SEC * (1 - done) / done);
    else
        g_string_append(line, "; no estimate until a block ends");
    fprintf(stderr, "\r%.79s\033[K", line->str);
    progress->is_shown = true;
}

void progress_count(Progress *progress, uint64_t done, const char *items)
{
    int64_t now = g_get_monotonic_time();
    if (now < progress->next_microseconds || (!progress->is_wanted && done == progress->launches))
        return;
    progress->next_microseconds = now + (progress->is_wanted ? EVERY_MICROSECONDS : LOG_MICROSECONDS);
    double share = (double)done / (double)progress->launches;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%3.0f%%  %" PRIu64 "/%" PRIu64 " %s", 100 * share, done, progress->launches, items);
    if (share < 1)
        append_time_left(line, (double)(now - progress->start_microseconds) / G_USEC_PER_SEC * (1 - share) / share);
    fprintf(stderr, progress->is_wanted ? "\r%.79s\033[K" : "%s\n", line->str);
    progress->is_shown = progress->is_wanted;
}

void progress_erase(Progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
