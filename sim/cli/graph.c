/* gpusim graph: writes a DOT file, and has Graphviz draw it. */
#include "sim/cli/command.h"
#include "sim/cli/report_input.h"
#include "sim/host/files.h"
#include "sim/report/dot.h"

#include <inttypes.h>
#include <string.h>

static const char introduction[] = "Examples:\n"
                                   "  gpusim graph -o flow.svg   the control flow of the last run's longest launch\n"
                                   "  gpusim graph --kind memory --launch 3 -o memory.pdf\n"
                                   "  gpusim graph runs.db --kind system -o links.png\n"
                                   "\nUsage: gpusim graph [OPTIONS] [DB]\n"
                                   "It writes FILE.dot too, which is all that it can do without Graphviz.\n";

static char *make_dot(const ReportInput *input, const char *kind, GError **error)
{
    int64_t id = 0;
    if (g_ascii_strcasecmp(kind, "system") == 0) {
        if (!report_input_run(input, &id, error))
            return NULL;
        char *dot = dot_system(input->sql, id);
        if (!dot && sql_check(input->sql, error))
            input_set_error(error, input->path, "run %" PRId64 " has one GPU, and used no link", id);
        return dot;
    }
    if (!report_input_launch(input, &id, error))
        return NULL;
    g_autoptr(Profile) profile = profile_read(input->sql, id);
    bool is_flow = g_ascii_strcasecmp(kind, "flow") == 0;
    if (is_flow ? profile->total.executed > 0 : profile->is_timed)
        return is_flow ? dot_control_flow(profile) : dot_memory(profile);
    if (sql_check(input->sql, error))
        input_set_error(error, input->path, "launch %" PRId64 " %s", id,
                        is_flow ? "has no instructions counted" : "was not timed, so it has no traffic counted");
    return NULL;
}

static bool draw(const char *dot_path, const char *format, const char *path, GError **error)
{
    g_autofree char *program = g_find_program_in_path("dot");
    if (!program) {
        fprintf(stderr, "warning: Graphviz is not installed, so %s is not drawn\n", path);
        printf("Wrote %s.\n", dot_path);
        return true;
    }
    g_autofree char *type = g_strconcat("-T", format, NULL), *output = g_strconcat("-o", path, NULL);
    g_autofree char *source = g_canonicalize_filename(dot_path, NULL); /* so that it is not taken for an option */
    char *command[] = { program, type, output, source, NULL };
    g_autofree char *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, &complaint, &status, &cause) ||
        !g_spawn_check_wait_status(status, &cause))
        return input_error(error, dot_path, "Graphviz could not draw it: %s",
                           complaint && *complaint ? g_strstrip(complaint) : cause->message);
    printf("Wrote %s and %s.\n", path, dot_path);
    return true;
}

static bool is_among(const char *word, const char *const *choices)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    return g_strv_contains(choices, lower);
}

bool command_graph(char **words, GError **error)
{
    char *kind = NULL;
    g_auto(ReportInput) input = { 0 };
    g_auto(Arguments) arguments = { .introduction = introduction };
    report_input_add_options(&input, &arguments, ".svg, .pdf, .png or .dot (default graph.svg)");
    const GOptionEntry own[] = { OPTION_TEXT("kind", &kind, "flow|memory|system", "what to draw (default flow)") };
    arguments_add(&arguments, own, G_N_ELEMENTS(own));
    if (!arguments_parse(&arguments, words, error) || arguments.is_answered)
        return arguments.is_answered;

    const char *path = input.output ? input.output : "graph.svg";
    const char *ending = g_str_equal(path, "-") ? ".dot" : strrchr(path, '.');
    if (!ending || !is_among(ending, (const char *[]){ ".svg", ".pdf", ".png", ".dot", NULL }))
        return input_error(error, path, "its name must end in .svg, .pdf, .png or .dot");
    if (kind && !is_among(kind, (const char *[]){ "flow", "memory", "system", NULL }))
        return input_error(error, "gpusim", "--kind is '%s'; it must be flow, memory or system", kind);
    if (!report_input_open(&input, arguments.operands, error))
        return false;
    g_autofree char *dot = make_dot(&input, kind ? kind : "flow", error);
    g_autofree char *format = g_ascii_strdown(ending + 1, -1);
    if (!dot || g_str_equal(format, "dot"))
        return dot && report_input_finish(&input, path, dot, error);
    g_autofree char *dot_path = g_strdup_printf("%.*s.dot", (int)(ending - path), path);
    return check_is_no_database(path, error) && report_input_finish(&input, dot_path, dot, error) &&
           draw(dot_path, format, path, error);
}
