#include "sim/cli/command.h"
#include "sim/host/interrupt.h"
#include "sim/host/memory.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
    const char *name, *operands, *help;
    CommandFunction *run;
} commands[] = {
    { "run", "PROGRAM ...", "simulate every kernel of a CUDA program", command_run },
    { "nvcc", "ARGS...", "call nvcc to build a program for that", command_nvcc },
    { "report", "[DB]", "say why a kernel is slow, in an HTML page", command_report },
    { "graph", "[DB]", "draw control flow, memory traffic or links", command_graph },
    { "trace", "[DB]", "show each warp in each cycle, or export for Perfetto", command_trace },
    { "init", "KERNEL", "write a launch file to edit", command_init },
    { "record", "CASE...", "run on the real GPU, and write NAME.hw.json", command_record },
    { "validate", "CASE...", "hold the simulator against those records", command_validate },
    { "calibrate", "", "measure the real GPU, and write its config", command_calibrate },
    { "sweep", "CASE...", "run every combination of some settings", command_sweep },
    { "compare", "BASE NEW", "fail if kernels got worse, and say why", command_compare },
    { "export", "TABLE", "write a table, view or query as CSV", command_export },
};

char *command_list(void)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *usage = g_strjoin(" ", "gpusim", commands[i].name, commands[i].operands, NULL);
        g_string_append_printf(text, "  %-23s  %s\n", usage, commands[i].help);
    }
    return g_string_free(text, FALSE);
}

static bool run_command(char **arguments, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_strcmp0(arguments[1], commands[i].name) == 0)
            return commands[i].run(arguments + 1, error);
    return command_simulate(arguments, error);
}

/* Each window visits the state of thousands of warps, and with small pages the host's TLB misses cost a fifth of a run.
 * So the heap is made large once, and asked to use huge pages. This is only advice: nothing depends on its success. */
static void prefer_huge_pages(void)
{
    enum { HEAP_BYTES = 256 << 20, LARGE_BYTES = 16 << 20, HUGE_PAGE_BYTES = 2 << 20 };
    mallopt(M_ARENA_MAX, 1); /* for all threads */
    mallopt(M_TOP_PAD, HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, LARGE_BYTES);
    char *start = sbrk(0);
    g_free(g_malloc(LARGE_BYTES / 2));
    char *end = sbrk(0);
    start += -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (start < end)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}

/* With this, a write past `ulimit -f` fails as on a full disk. SIG_IGN would pass to the programs that we start. */
static void on_file_too_large(int number G_GNUC_UNUSED)
{
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    host_memory_exit_when_out();
    if (!host_memory_is_limited())
        prefer_huge_pages();
    sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = on_file_too_large }, NULL);
    bool succeeded = run_command(argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && succeeded)
        g_set_error(&error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT, "gpusim: cannot write the output: %s", g_strerror(errno));
    if (error && interrupt_signal() != SIGPIPE)
        fprintf(stderr, "%s\n", error->message);
    interrupt_deliver();
    if (!error)
        return 0;
    return error->domain == GPUSIM_ERROR ? error->code : GPUSIM_ERROR_INPUT;
}
