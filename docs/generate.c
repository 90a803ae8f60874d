/* Prints a reference page from the tables that gpusim itself is built from. `make docs` runs it for each page. */
#include "sim/config/keys.h"
#include "sim/stats/metrics.h"
#include "sim/stats/quantity.h"
#include "sim/stats/schema.h"

#include <stdio.h>

static void print_key(const ConfigKey *key)
{
    static const char *const kinds[] = { [KEY_UINT] = "", [KEY_REAL] = "real, ", [KEY_LIST] = "list, " };
    printf("| `%s` | ", key->key);
    if (key->kind == KEY_TEXT)
        printf("text");
    else
        printf("%s%.10g to %.10g", kinds[key->kind], key->min, key->max);
    printf(" | %s%s%s |\n", key->help, key->fallback ? "; by default " : "", key->fallback ? key->fallback : "");
}

static void print_config_keys(void)
{
    puts(
        "# Config keys\n\n[Configs](config.md) describes the files. Cycles are the SM's, unless a key says otherwise.\n"
        "`gpusim --config NAME --print-config` shows a preset's values.");
    for (const ConfigKey *key = config_keys; key < config_keys + config_key_count; key++) {
        if (key == config_keys || !g_str_equal(key->section, key[-1].section))
            printf("\n## [%s]\n\n%s.\n\n| key | range | meaning |\n|---|---|---|\n", key->section,
                   config_section_help(key->section));
        print_key(key);
    }
}

static void print_metrics(void)
{
    puts("# Metrics\n\nEach launch has these in `--json` and in the database's `metrics` table. The names are Nsight "
         "Compute's, except those\nthat start with `gpusim__`. A ratio of nothing is left out, and so is whatever "
         "`--functional` does not count.\n\n| metric | meaning |\n|---|---|");
    g_autoptr(GArray) metrics = metrics_describe();
    for (guint i = 0; i < metrics->len; i++)
        printf("| `%s` | %s |\n", g_array_index(metrics, Metric, i).name, g_array_index(metrics, Metric, i).help);
    puts("\n## Short names\n\n`gpusim sweep --metric` and `gpusim compare --threshold` take these too.\n\n"
         "| name | metric |\n|---|---|");
    for (const Quantity *quantity = quantities; quantity->name; quantity++)
        printf("| `%s` | `%s` |\n", quantity->name, quantity->metric);
}

static void print_schema(void)
{
    g_autofree char *tables = schema_tables_sql();
    printf("# Database schema\n\nThis is format %d. [The database](database.md) has queries to start from.\n\n"
           "## Tables\n\n```sql\n%s```\n",
           SCHEMA_VERSION, tables);
    for (const Series *series = schema_series; series < schema_series + SERIES_KIND_COUNT; series++) {
        printf("\n## The view `%s`\n\nA row has `launch_id`, `cycle` (where its interval starts), `%s` and "
               "`interval_cycles`, and these sums over the interval:\n\n| column | meaning |\n|---|---|\n",
               series->view, series->unit);
        for (uint32_t i = 0; i < series->column_count; i++)
            printf("| `%s` | %s |\n", series->columns[i].name, series->columns[i].help);
    }
}

static void print_instructions(void)
{
    static const struct {
        const char *name;
        unsigned minimum_sm;
        const char *summary;
    } instructions[] = {
#define INSTRUCTION(name, selector, minimum_sm, summary) { name, minimum_sm, summary },
#include "isa/lower/select/instructions.def"
#undef INSTRUCTION
    };
    puts("# Instruction table\n\ngpusim runs these PTX instructions, and refuses any other by name and line. Some of "
         "their "
         "forms need a later chip than\nthe instruction itself. [Instructions](instructions.md) says how exact the "
         "results "
         "are.\n\n| instruction | from | what it does |\n|---|---|---|");
    for (size_t i = 0; i < G_N_ELEMENTS(instructions); i++) {
        g_autofree char *chip = g_strdup_printf("sm_%u", instructions[i].minimum_sm);
        printf("| `%s` | %s | %s |\n", instructions[i].name, instructions[i].minimum_sm ? chip : "any",
               instructions[i].summary);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } pages[] = { { "config-keys", print_config_keys },
                  { "instruction-table", print_instructions },
                  { "metrics", print_metrics },
                  { "schema", print_schema } };

    for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(pages); i++) {
        if (g_str_equal(argv[1], pages[i].name)) {
            puts("<!-- Written by `make docs`: change the table in the source instead. -->");
            pages[i].print();
            return 0;
        }
    }
    fputs("usage: generate PAGE\n", stderr);
    return 2;
}
