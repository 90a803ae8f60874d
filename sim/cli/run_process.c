#include "sim/cli/run.h"
#include "sim/config/input.h"
#include "sim/config/presets.h"
#include "sim/host/interrupt.h"
#include "sim/program/bypass.h"
#include "sim/program/settings.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static GStrv put_first(GStrv environment, const char *variable, const char *value)
{
    const char *old = g_environ_getenv(environment, variable);
    g_autofree char *list = g_strjoin(":", value, old && *old ? old : NULL, NULL);
    return g_environ_setenv(environment, variable, list, TRUE);
}

static GStrv make_environment(const Binary *program, const char *stand_ins, const char *folder)
{
    GStrv environment = g_environ_setenv(g_get_environ(), RUN_FOLDER_VARIABLE, folder, TRUE);
    environment = put_first(environment, "LD_LIBRARY_PATH", stand_ins);
    /* An RPATH is searched before that, but not for a library that is loaded already. */
    const char *libraries[] = { "libcudart.so", "libcuda.so" };
    for (size_t i = 0; program->has_rpath && i < G_N_ELEMENTS(libraries); i++) {
        const char *library = binary_find_library(program, libraries[i]);
        g_autofree char *stand_in = library ? g_build_filename(stand_ins, library, NULL) : NULL;
        environment = stand_in ? put_first(environment, "LD_PRELOAD", stand_in) : environment;
    }
#ifdef __SANITIZE_ADDRESS__
    /* The stand-ins were built as this command was, and the sanitizer's library must be the first in a process. */
    Dl_info sanitizer;
    if (dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &sanitizer))
        environment = put_first(environment, "LD_PRELOAD", sanitizer.dli_fname);
#endif
    return environment;
}

typedef struct {
    sigset_t signal_mask;
    bool prints_to_stderr;
} ChildSetup;

static void set_up_child(void *user)
{
    const ChildSetup *setup = user;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    interrupts_release();
    interrupt_deliver();
    sigprocmask(SIG_SETMASK, &setup->signal_mask, NULL);
    if (setup->prints_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
}

/* A signal that would end this process goes to the program instead, so that what it did until then is still reported.
 * One from the terminal has reached it already. Returns whether either process got one. */
static bool wait_for(pid_t child, const sigset_t *signals, int *status)
{
    bool is_signalled = false;
    while (waitpid(child, status, WNOHANG) == 0) {
        siginfo_t received;
        int number = sigwaitinfo(signals, &received);
        if (number <= 0 || number == SIGCHLD)
            continue;
        is_signalled = true;
        if (received.si_code != SI_KERNEL)
            kill(child, number);
    }
    return is_signalled || WIFSIGNALED(*status);
}

static bool spawn_and_wait(const ProgramStart *start, GStrv environment, int *wait_status, GError **error)
{
    static const int awaited[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP };
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&signals, awaited[i]);
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, the status would be lost */
    ChildSetup setup = { .prints_to_stderr = start->prints_to_stderr };
    sigprocmask(SIG_BLOCK, &signals, &setup.signal_mask);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, start->path);
    g_strv_builder_addv(builder, (const char **)start->arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                        G_SPAWN_FILE_AND_ARGV_ZERO;
    GPid child = 0;
    g_autoptr(GError) cause = NULL;
    bool is_signalled = g_spawn_async(NULL, command, environment, flags, set_up_child, &setup, &child, &cause) &&
                        wait_for(child, &signals, wait_status);
    /* After one signal the rest stay blocked, or they would cut the report short: timeout(1) sends its own twice. */
    if (!is_signalled)
        sigprocmask(SIG_SETMASK, &setup.signal_mask, NULL);
    if (is_signalled && WIFSIGNALED(*wait_status))
        interrupt_adopt(WTERMSIG(*wait_status));
    return !cause || input_error(error, start->arguments[0], "%s", cause->message);
}

bool run_process(const ProgramStart *start, int *wait_status, GError **error)
{
    g_autoptr(GBytes) file = input_map_file(start->path, NULL, error);
    if (!file)
        return false;
    g_auto(Binary) program = binary_read(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    g_autofree char *stand_ins = stand_in_folder();
    if (!bypass_check_program(&program, start->arguments[0], stand_ins, error))
        return false;
    g_auto(GStrv) environment = make_environment(&program, stand_ins, start->folder);
    return spawn_and_wait(start, environment, wait_status, error);
}
