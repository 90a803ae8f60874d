#include "sim/host/interrupt.h"

#include "isa/error.h"

#include <signal.h>
#include <stdatomic.h>

static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

/* A handler is given no argument of ours. */
static atomic_int first_signal;
static atomic_llong first_microseconds;

static void die_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
}

/* One request often comes twice: timeout(1) signals both its child and the group. SIGPIPE comes with every write. */
static void on_signal(int number)
{
    if (!first_signal) {
        first_microseconds = g_get_monotonic_time();
        first_signal = number;
    } else if (number != SIGPIPE && g_get_monotonic_time() - first_microseconds >= G_USEC_PER_SEC) {
        die_of(number);
    }
}

static void replace_handlers(sighandler_t old, sighandler_t new)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++) {
        struct sigaction action;
        if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler == old)
            sigaction(interrupts[i], &(struct sigaction){ .sa_handler = new, .sa_flags = SA_RESTART }, NULL);
    }
}

void interrupts_catch(void)
{
    replace_handlers(SIG_DFL, on_signal);
}

void interrupts_release(void)
{
    replace_handlers(on_signal, SIG_DFL);
}

int interrupt_signal(void)
{
    return first_signal;
}

bool interrupt_has_come(void *unused G_GNUC_UNUSED)
{
    return first_signal != 0;
}

bool interrupt_check(GError **error)
{
    int number = first_signal;
    if (number)
        g_set_error(error, GPUSIM_ERROR, GPUSIM_ERROR_FAULT, "gpusim: a signal ended it (%s)", g_strsignal(number));
    return !number;
}

void interrupt_adopt(int number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++)
        if (number == interrupts[i] && !first_signal)
            on_signal(number);
}

void interrupt_deliver(void)
{
    if (first_signal)
        die_of(first_signal);
}
