/* Runs the generated cases, and holds every bit of their results against what an H100 computed (CUDA 13.0). */
#include "sim/hardware/output.h"
#include "sim/host/json.h"
#include "tests/support.h"

#define CASES "tests/differential/cases/"

enum { FINGERPRINT = OUTPUT_SAMPLES - 1 };

static char *read_generated(const char *name, const char *suffix)
{
    g_autofree char *relative = g_strconcat(CASES, name, suffix, NULL);
    g_autofree char *path = build_path(relative);
    return read_text(path);
}

/* It also runs outside any test, to count them, and so cannot assert. */
static GStrv case_names(void)
{
    g_autofree char *path = build_path(CASES "cases.txt");
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        g_error("%s is missing: `make check` generates it", path);
    return g_strsplit(g_strchomp(text), "\n", -1);
}

static json_t *read_record(const char *name)
{
    g_autofree char *relative = g_strdup_printf("tests/differential/records/%s.hw.json", name);
    g_autofree char *path = source_path(relative);
    json_t *record = json_load_file(path, 0, NULL);
    ck_assert_msg(record, "%s has no record: see docs/instructions.md", name);
    return record;
}

static const json_t *recorded(const json_t *record, const char *buffer, const char *key)
{
    return json_object_get(json_object_get(json_object_get(record, "outputs"), buffer), key);
}

static bool results_match(const json_t *record)
{
    g_autoptr(GMappedFile) results = g_mapped_file_new("results.bin", FALSE, NULL);
    ck_assert_ptr_nonnull(results);
    g_autofree char *sha256 = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)g_mapped_file_get_contents(results), g_mapped_file_get_length(results));
    return g_strcmp0(sha256, json_string_value(recorded(record, "results", "sha256"))) == 0;
}

/* A line for each form whose results are not the hardware's. `ptx` is NULL for the case's own. */
static char *wrong_forms(const char *name, const char *ptx, const char *options)
{
    g_autofree char *folder = build_path(CASES);
    g_autofree char *own_ptx = g_strconcat(folder, name, ".ptx", NULL);
    g_auto(Outcome) outcome =
        run_gpusim("--config hopper --no-db --dump digests=digests.bin --dump results=results.bin "
                   "%s --launch '%s%s.launch' '%s'",
                   options, folder, name, ptx ? ptx : own_ptx);
    assert_status(outcome, 0);

    g_autofree char *list = read_generated(name, ".forms");
    g_auto(GStrv) forms = g_strsplit(list, "\n", -1);
    g_autofree uint32_t *digests = (void *)read_text("digests.bin");
    g_autoptr(json_t) record = read_record(name);
    GString *wrong = g_string_new("");
    for (uint64_t sample = 0; sample < OUTPUT_SAMPLES; sample++) {
        size_t form = output_sample_index(sample, OUTPUT_SAMPLES);
        if (digests[form] == json_integer_value(json_array_get(recorded(record, "digests", "samples"), sample)))
            continue;
        ck_assert_msg(form != FINGERPRINT, "%s has changed since it was recorded: see docs/instructions.md", name);
        g_string_append_printf(wrong, "%s\n", form < g_strv_length(forms) ? forms[form] : "no form");
    }
    if (!wrong->len && !results_match(record))
        g_string_append(wrong, "the results' hash\n");
    return g_string_free(wrong, FALSE);
}

static void check_case(int index, const char *options)
{
    g_auto(GStrv) names = case_names();
    g_autofree char *wrong = wrong_forms(names[index], NULL, options);
    ck_assert_msg(!*wrong, "%s, with %s, differs from the hardware in:\n%.1500s", names[index], options, wrong);
}

START_TEST(test_optimised)
{
    check_case(_i, "--functional");
}
END_TEST

START_TEST(test_unoptimised)
{
    check_case(_i, "--functional --no-optimise");
}
END_TEST

START_TEST(test_portable)
{
    check_case(_i, "--functional --portable");
}
END_TEST

/* With timing, warps interleave differently, and atomics take effect in L2. */
START_TEST(test_timed)
{
    check_case(_i, "--threads 1");
}
END_TEST

/* Ampere has int4 and exclusive-or products of its own, and integers leave them no freedom. */
static const char *const integer_products[] = { "mma_1", "wmma_6" };

START_TEST(test_ampere_integer_products)
{
    g_autofree char *wrong = wrong_forms(integer_products[_i], NULL, "--set gpu.compute_capability=80");
    ck_assert_str_eq(wrong, "");
}
END_TEST

START_TEST(test_a_wrong_result_names_its_form)
{
    g_autofree char *text = read_generated("float_0", ".ptx");
    g_autoptr(GString) ptx = g_string_new(text);
    ck_assert_uint_eq(g_string_replace(ptx, "add.rm.f32 d", "add.rz.f32 d", 0), 1);
    write_text("changed.ptx", ptx->str);
    g_autofree char *wrong = wrong_forms("float_0", "changed.ptx", "--functional");
    ck_assert_str_eq(wrong, "add.rm.f32\n");
}
END_TEST

/* Every word of every case, and every start of one that ends at a dot. */
static GHashTable *words_of_cases(void)
{
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) names = case_names();
    for (char **name = names; *name; name++) {
        g_autofree char *text = read_generated(*name, ".ptx");
        char *rest = NULL;
        for (char *word = strtok_r(text, " ,;\n", &rest); word; word = strtok_r(NULL, " ,;\n", &rest)) {
            if (g_hash_table_contains(words, word))
                continue;
            g_hash_table_add(words, g_strdup(word));
            for (const char *dot = strchr(word, '.'); dot; dot = strchr(dot + 1, '.'))
                g_hash_table_add(words, g_strndup(word, (size_t)(dot - word)));
        }
    }
    return words;
}

START_TEST(test_every_instruction_is_covered)
{
    static const char *const instructions[] = {
#define INSTRUCTION(name, selector, minimum_sm, summary) name,
#include "isa/lower/select/arithmetic.def"
#include "isa/lower/select/control.def"
#include "isa/lower/select/matrix.def"
#include "isa/lower/select/memory.def"
#include "isa/lower/select/warp.def"
#undef INSTRUCTION
    };
    g_autoptr(GHashTable) words = words_of_cases();
    for (size_t i = 0; i < G_N_ELEMENTS(instructions); i++) {
        bool computes_nothing = g_str_equal(instructions[i], "setmaxnreg"); /* and needs a kernel of its own */
        ck_assert_msg(computes_nothing || g_hash_table_contains(words, instructions[i]), "no case has %s",
                      instructions[i]);
    }

    g_autofree char *path = source_path("tests/differential/census.txt");
    g_autofree char *census = read_text(path);
    g_auto(GStrv) forms = g_strsplit_set(g_strstrip(strchr(census, '\n')), " \n", -1);
    ck_assert_ptr_nonnull(forms[0]);
    for (char **form = forms; *form; form++)
        ck_assert_msg(g_hash_table_contains(words, *form), "no case has %s", *form);
}
END_TEST

void add_tests(TCase *tests)
{
    g_auto(GStrv) names = case_names();
    int count = (int)g_strv_length(names);
    /* Those before it compute within a lane, and so have nothing to fear from timing. */
    int first_timed = 0;
    while (first_timed < count && !g_str_has_prefix(names[first_timed], "warp"))
        first_timed++;
    tcase_add_loop_test(tests, test_optimised, 0, count);
    tcase_add_loop_test(tests, test_unoptimised, 0, count);
    tcase_add_loop_test(tests, test_portable, 0, count);
    tcase_add_loop_test(tests, test_timed, first_timed, count);
    ADD_TABLE_TEST(tests, test_ampere_integer_products, integer_products);
    tcase_add_test(tests, test_a_wrong_result_names_its_form);
    tcase_add_test(tests, test_every_instruction_is_covered);
}
