#include "sim/cli/arguments.h"

#include <stdio.h>
#include <string.h>

void arguments_add(Arguments *arguments, const GOptionEntry *entries, size_t count)
{
    if (!arguments->entries)
        arguments->entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    g_array_append_vals(arguments->entries, entries, (guint)count);
}

static void print_help(const Arguments *arguments, bool all)
{
    printf("%s\nOptions:\n", arguments->introduction);
    for (const GOptionEntry *entry = (GOptionEntry *)arguments->entries->data; entry->long_name; entry++) {
        if (!all && !g_strv_contains(arguments->common, entry->long_name))
            continue;
        char short_name[] = { '-', entry->short_name, ',', ' ', '\0' };
        g_autofree char *usage =
            g_strconcat(entry->short_name ? short_name : "", "--", entry->long_name, " ", entry->arg_description, NULL);
        printf("  %-23s  %s\n", usage, entry->description);
    }
}

/* GLib's message for an unknown option does not offer the nearest. */
static bool explain(const Arguments *arguments, char **words, const GError *cause, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const GOptionEntry *entry = (GOptionEntry *)arguments->entries->data; entry->long_name; entry++)
        g_ptr_array_add(names, (void *)entry->long_name);
    for (char **word = words; *word && cause->code == G_OPTION_ERROR_UNKNOWN_OPTION; word++) {
        if (**word != '-' || !g_str_has_suffix(cause->message, *word))
            continue;
        const char *start = *word + strspn(*word, "-");
        g_autofree char *name = g_strndup(start, strcspn(start, "="));
        return input_error(error, "gpusim", "unknown option %s; did you mean --%s?", *word,
                           input_nearest(name, (const char *const *)names->pdata));
    }
    return input_error(error, "gpusim", "%s; see gpusim --help", cause->message);
}

bool arguments_parse(Arguments *arguments, char **words, GError **error)
{
    gboolean help = FALSE, help_all = FALSE, version = FALSE;
    const GOptionEntry own[] = {
        { "help", 'h', 0, G_OPTION_ARG_NONE, &help, "show examples and options", NULL },
        OPTION_FLAG("help-all", &help_all, "list every option"),
        OPTION_FLAG("version", &version, "show the version"),
    };
    arguments_add(arguments, own, G_N_ELEMENTS(own));

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, arguments->stops_at_operand);
    g_option_context_add_main_entries(context, (GOptionEntry *)arguments->entries->data, NULL);
    g_option_context_add_main_entries(
        context, (GOptionEntry[]){ OPTION_TEXTS(G_OPTION_REMAINING, &arguments->operands, NULL, NULL), { 0 } }, NULL);
    /* GLib reorders the array that it is given, but leaves the words alone. */
    int count = (int)g_strv_length(words);
    g_autofree char **array = g_memdup2(words, (count + 1) * sizeof *words);
    char **rest = array;
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &count, &rest, &cause))
        return explain(arguments, words, cause, error);

    if (!arguments->operands)
        arguments->operands = g_new0(char *, 1);
    if (help || help_all)
        print_help(arguments, help_all || !arguments->common);
    else if (version)
        puts(PACKAGE_STRING);
    arguments->is_answered = help || help_all || version;
    return true;
}

void arguments_clear(Arguments *arguments)
{
    for (guint i = 0; arguments->entries && i < arguments->entries->len; i++) {
        const GOptionEntry *entry = &g_array_index(arguments->entries, GOptionEntry, i);
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_clear_pointer((char **)entry->arg_data, g_free);
        else if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
            g_clear_pointer((GStrv *)entry->arg_data, g_strfreev);
    }
    g_clear_pointer(&arguments->entries, g_array_unref);
    g_clear_pointer(&arguments->operands, g_strfreev);
}

bool option_read_count(const char *option, const char *text, uint64_t min, uint64_t max, uint64_t *value,
                       GError **error)
{
    return !text || input_read_count(text, option, min, max, "gpusim", value, error);
}

void option_append_words(const GOptionEntry *entry, GStrvBuilder *words)
{
    bool is_flag = entry->arg == G_OPTION_ARG_NONE;
    char *single[] = { !is_flag ? *(char **)entry->arg_data : *(gboolean *)entry->arg_data ? "" : NULL, NULL };
    char **values = entry->arg == G_OPTION_ARG_FILENAME_ARRAY ? *(GStrv *)entry->arg_data : single;
    for (; values && *values; values++) {
        g_autofree char *word = g_strconcat("--", entry->long_name, is_flag ? "" : "=", *values, NULL);
        g_strv_builder_add(words, word);
    }
}

bool option_read_range(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *first, uint64_t *last,
                       GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    if (!option_read_count(what, ends[0] ? ends[0] : "", min, max, first, error))
        return false;
    *last = *first;
    return option_read_count(what, ends[0] ? ends[1] : NULL, *first, max, last, error);
}

GArray *option_read_list(const char *what, const char *text, uint64_t min, uint64_t max, GError **error)
{
    enum { MAX_NUMBERS = 1024 };
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) ranges = input_split_list(*text ? text : " ");
    for (char **range = ranges; *range; range++) {
        uint64_t first = 0, last = 0;
        if (!option_read_range(what, *range, min, max, &first, &last, error))
            return NULL;
        for (uint64_t number = first; number <= last && numbers->len <= MAX_NUMBERS; number++)
            if (g_hash_table_add(seen, GSIZE_TO_POINTER(number)))
                g_array_append_val(numbers, number);
    }
    if (numbers->len <= MAX_NUMBERS)
        return g_steal_pointer(&numbers);
    input_set_error(error, "gpusim", "the list '%s' has more than %d numbers", text, MAX_NUMBERS);
    return NULL;
}

bool option_read_window(const char *option, const char *text, uint64_t *first, uint64_t *end, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text ? text : ":", ":", -1);
    if (g_strv_length(ends) != 2)
        return input_error(error, "gpusim", "%s is '%s'; it must be FROM:TO, FROM: or :TO", option, text);
    g_autofree char *start_name = g_strconcat(option, "'s start", NULL);
    g_autofree char *end_name = g_strconcat(option, "'s end", NULL);
    return option_read_count(start_name, *ends[0] ? ends[0] : NULL, 0, INT64_MAX - 1, first, error) &&
           option_read_count(end_name, *ends[1] ? ends[1] : NULL, *first + 1, INT64_MAX, end, error);
}

char *arguments_quote(char **words)
{
    GString *line = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        bool is_plain = **word && !(*word)[strspn(*word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/")];
        g_autofree char *quoted = is_plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", quoted);
    }
    return g_string_free(line, FALSE);
}

char *arguments_command(char **words)
{
    g_autofree char *quoted = arguments_quote(words);
    return g_strconcat("gpusim ", quoted, NULL);
}
