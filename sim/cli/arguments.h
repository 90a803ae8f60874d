/* Parses a subcommand's arguments, and prints its help. */
#ifndef SIM_CLI_ARGUMENTS_H
#define SIM_CLI_ARGUMENTS_H

#include "sim/config/input.h"

/* Rows of a GOptionEntry table. A text is taken as its bytes, whatever the locale. */
#define OPTION_FLAG(name, flag, help)                                                                                  \
    {                                                                                                                  \
        name, 0, 0, G_OPTION_ARG_NONE, flag, help, NULL                                                                \
    }
#define OPTION_TEXT(name, text, value, help)                                                                           \
    {                                                                                                                  \
        name, 0, 0, G_OPTION_ARG_FILENAME, text, help, value                                                           \
    }
#define OPTION_TEXTS(name, texts, value, help)                                                                         \
    {                                                                                                                  \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, texts, help, value                                                    \
    }
#define OPTION_OUTPUT(text, help)                                                                                      \
    {                                                                                                                  \
        "output", 'o', 0, G_OPTION_ARG_FILENAME, text, help, "FILE"                                                    \
    }

typedef struct {
    const char *introduction;  /* how --help starts: with examples */
    const char *const *common; /* the options that --help lists, or NULL for all; --help-all lists all */
    bool stops_at_operand;     /* all that follows the first operand is an operand too */
    GArray *entries;           /* of GOptionEntry */
    GStrv operands;            /* the rest are results */
    bool is_answered;          /* the help or the version was asked for, and is printed */
} Arguments;

void arguments_add(Arguments *arguments, const GOptionEntry *entries, size_t count);
bool arguments_parse(Arguments *arguments, char **words, GError **error);

/* Frees the options' texts too, so the variables that hold them must still exist. */
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* Reads the value of `option`, such as "--threads". If `text` is NULL, `value` stays as it is. */
bool option_read_count(const char *option, const char *text, uint64_t min, uint64_t max, uint64_t *value,
                       GError **error);

/* "N" or "N-M". The error calls a number `what`. */
bool option_read_range(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *first, uint64_t *last,
                       GError **error);

/* Such ranges, between commas. Gives each number once, as uint64_t and in the order given; the caller unrefs them. */
GArray *option_read_list(const char *what, const char *text, uint64_t min, uint64_t max, GError **error);

/* "FROM:TO". An end that is left out stays as it is, and so do both if `text` is NULL. */
bool option_read_window(const char *option, const char *text, uint64_t *first, uint64_t *end, GError **error);

/* Adds the words that would give another command the same value of this option, if it was given. */
void option_append_words(const GOptionEntry *entry, GStrvBuilder *words);

/* The words as a shell would read them back. The caller frees it. */
char *arguments_quote(char **words);
/* The same, after "gpusim". */
char *arguments_command(char **words);

#endif
