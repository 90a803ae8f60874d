#include "sim/host/memory.h"

#include "isa/error.h"

#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

uint64_t host_memory_bytes(void)
{
    struct sysinfo host;
    return sysinfo(&host) == 0 ? ((uint64_t)host.totalram + host.totalswap) * host.mem_unit : UINT64_MAX;
}

bool host_memory_is_limited(void)
{
    struct rlimit addresses, data;
    return getrlimit(RLIMIT_AS, &addresses) == 0 && getrlimit(RLIMIT_DATA, &data) == 0 &&
           MIN(addresses.rlim_cur, data.rlim_cur) != RLIM_INFINITY;
}

/* This allocates nothing. The database is left as after `kill -9`, with its earlier runs whole. */
G_GNUC_NORETURN static void leave(void)
{
    static const char message[] = "gpusim: the host is out of memory; raise `ulimit -v`, or use fewer --threads, "
                                  "smaller buffers or a smaller GPU\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(GPUSIM_ERROR_INPUT);
}

static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message, void *user)
{
    if (strstr(message, "failed to allocate") || strstr(message, "creating thread"))
        leave();
    g_log_default_handler(domain, level, message, user);
}

/* With no room even for its message, GLib aborts unasked; and a stack that cannot grow is a segmentation fault. */
static void on_crash(int number)
{
    enum { LITTLE_BYTES = 2 << 20 };
    if (mmap(NULL, LITTLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        leave();
    (void)raise(number);
}

void host_memory_exit_when_out(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
    if (!host_memory_is_limited())
        return;
    mallopt(M_ARENA_MAX, 1); /* each further one takes 64 MiB of addresses */

    static char stack[64 << 10];
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    struct sigaction action = { .sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND };
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
}
