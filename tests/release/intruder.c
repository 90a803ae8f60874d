/* A plug-in that lets a test act at an exact point of a run. When a launch has lasted 20,000 cycles on an SM, it runs
 * the shell command in $INTRUSION, and waits for it. With $KILL_AT_FILE_LIMIT, the write that passes `ulimit -f` is met
 * by SIGKILL. */
#include "sim/policy/policy.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_CYCLES = 1000, TICKS_TO_WAIT = 20 };

static void die(int number __attribute__((unused)))
{
    (void)raise(SIGKILL);
}

__attribute__((constructor)) static void arm(void)
{
    if (getenv("KILL_AT_FILE_LIMIT"))
        (void)signal(SIGXFSZ, die);
}

static void on_kernel_start(PolicyUnit *sm, const PolicyLaunch *launch __attribute__((unused)))
{
    *(uint64_t *)sm->state = 0;
}

/* Not with system(), which would ignore SIGINT meanwhile. */
static void on_tick(PolicyUnit *sm)
{
    char *command[] = { "sh", "-c", getenv("INTRUSION"), NULL };
    pid_t shell = 0;
    if (++*(uint64_t *)sm->state == TICKS_TO_WAIT && command[2] &&
        posix_spawnp(&shell, "sh", NULL, NULL, command, environ) == 0)
        waitpid(shell, NULL, 0);
}

POLICY(.name = "intruder", .help = "runs a command", .state_bytes = sizeof(uint64_t), .tick_cycles = TICK_CYCLES,
       .on_kernel_start = on_kernel_start, .on_tick = on_tick);
