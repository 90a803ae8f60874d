/* Every version must read the files in formats/, which the first release wrote. Never change them to pass a test. */
#include "sim/config/config.h"
#include "sim/hardware/record_file.h"
#include "sim/stats/schema.h"
#include "sim/stats/sql.h"
#include "tests/query.h"
#include "tests/support.h"

static char *output_of(const char *script)
{
    g_auto(Outcome) outcome = run_shell(script);
    ck_assert_msg(outcome.status == 0, "%s: %d: %.1000s%.500s", script, outcome.status, outcome.err, outcome.out);
    return g_steal_pointer(&outcome.out);
}

static void copy_files(void)
{
    g_free(output_of("cp -r \"$SOURCE\"/tests/release/formats/* .; chmod -R u+w ."));
}

START_TEST(test_every_table_is_exported_whole)
{
    g_autofree char *list = query("database.db", "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')");
    g_auto(GStrv) names = g_strsplit(list, "\n", -1);
    ck_assert_uint_gt(g_strv_length(names), 20);
    for (char **name = names; *name; name++) {
        g_autofree char *count = g_strdup_printf("SELECT count(*) FROM %s", *name), *rows = query("database.db", count);
        ck_assert_msg(!g_str_equal(rows, "0"), "%s is empty", *name);
        g_autofree char *script = g_strdup_printf("gpusim export database.db %s -o t.csv; test $(sqlite3 '' '.import "
                                                  "--csv t.csv t' 'SELECT count(*) FROM t') = %s",
                                                  *name, rows);
        g_free(output_of(script));
    }
}
END_TEST

/* The runs are those of formats/make: 1 is traced, 2 is of two GPUs, 3 has no timing, 4 faults, 5 and 6 are a sweep. */
static const struct {
    const char *script, *part;
} readers[] = {
    { "gpusim report database.db --run 1-6 -o -", "tile[32 * (threadIdx.x % 32)] = value;" },
    { "gpusim report database.db -o - | grep -o 'sm.scheduler=lrr'", "sm.scheduler=lrr" },
    { "gpusim report database.db -o - | grep -o record_1", "record_1" },
    { "gpusim graph database.db --run 1 -o g.dot; cat g.dot", "st.shared.f32" },
    { "gpusim graph database.db --run 1 --kind memory -o g.dot; cat g.dot", "DRAM" },
    { "gpusim graph database.db --run 2 --kind system -o g.dot; cat g.dot", "gpu1" },
    { "gpusim trace database.db --run 1", "SM 0" },
    { "gpusim trace database.db --run 1 -o t.json; cat t.json", "traceEvents" },
    { "gpusim trace database.db --run 2 --timeline -o t.json; cat t.json", "PtoP" },
    { "gpusim compare database.db database.db --base-run 1 --new-run 1", "probe" },
    { "gpusim compare baseline.json database.db --new-run 1 --threshold cycles=0", "probe" },
    { "gpusim validate --no-db --functional --exact record_1.launch record_2.launch", "2 exact" },
    { "gpusim calibrate --from survey.json -o gpu.ini alu_latency >&2; cat gpu.ini", "sms = 132" },
    { "sed -i /^heap_mib/d config.ini; gpusim --config config.ini --print-config", "heap_mib = 8\n" },
    { "gpusim --no-db --config config.ini capture/*.ptx", "checks        2 passed" },
};

START_TEST(test_reader)
{
    g_autofree char *output = output_of(readers[_i].script);
    assert_contains(output, readers[_i].part);
    g_free(output_of("cmp database.db \"$SOURCE\"/tests/release/formats/database.db"));
}
END_TEST

START_TEST(test_a_run_is_added_to_an_old_file)
{
    static const char old_rows[] = "SELECT * FROM launches JOIN metrics USING (launch_id) WHERE run_id <= 6";
    g_autofree char *before = query("database.db", old_rows);
    g_free(output_of("gpusim sweep --db database.db --config config.ini --trace --vary l1.ways=4 capture"));
    g_autofree char *after = query("database.db", old_rows);
    ck_assert(g_str_equal(before, after));
    assert_query("database.db", "PRAGMA foreign_key_check; SELECT run_id, status FROM runs WHERE run_id > 6", "7|ok");
}
END_TEST

/* A stall reason or a sample is a column. A version that adds one has a new format, and must convert the old. */
START_TEST(test_the_columns_change_only_with_the_format)
{
    static const char columns[] =
        "SELECT t.name, c.name, c.type, c.pk FROM sqlite_schema t, pragma_table_info(t.name) c "
        "ORDER BY t.name, c.cid";
    sql_close(sql_open("new.db", NULL));
    g_autofree char *old = query("database.db", columns), *new = query("new.db", columns);
    assert_query("database.db", "PRAGMA user_version", "1");
    ck_assert_int_eq(g_str_equal(old, new), SCHEMA_VERSION == 1);
}
END_TEST

/* As the H100 gave them. */
static const struct {
    const char *path;
    size_t launches;
    double cycles, instructions;
} records[] = {
    { "record_1.hw.json", 1, 13851, 778240 },
    { "record_2.hw.json", 1, 98922, 666112 },
};

START_TEST(test_record)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) record = record_file_read(records[_i].path, &error);
    assert_no_error(error);
    const json_t *launches = json_object_get(record, "launches");
    ck_assert_uint_eq(json_array_size(launches), records[_i].launches);
    ck_assert_double_eq(launches_total(launches, "cycles"), records[_i].cycles);
    ck_assert_double_eq(launches_metric(launches, "smsp__inst_executed.sum"), records[_i].instructions);
}
END_TEST

static const struct {
    const char *script, *message;
} newer[] = {
    { "sed -i 's/\"format\": 2/\"format\": 3/' record_2.hw.json; ! gpusim validate --no-db record_2.launch 2>&1",
      "has format 3" },
    { "sed -i 's/\"gpusim_baseline\": 1/\"gpusim_baseline\": 2/' baseline.json; ! gpusim compare baseline.json "
      "database.db 2>&1",
      "not a baseline of format 1" },
    { "sed -i '1s/{/{\"format\": 2,/' survey.json; ! gpusim calibrate --from survey.json 2>&1", "has format 2" },
};

START_TEST(test_a_newer_format_is_refused)
{
    g_autofree char *output = output_of(newer[_i].script);
    assert_contains(output, newer[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, copy_files, NULL);
    tcase_add_test(tests, test_every_table_is_exported_whole);
    ADD_TABLE_TEST(tests, test_reader, readers);
    tcase_add_test(tests, test_a_run_is_added_to_an_old_file);
    tcase_add_test(tests, test_the_columns_change_only_with_the_format);
    ADD_TABLE_TEST(tests, test_record, records);
    ADD_TABLE_TEST(tests, test_a_newer_format_is_refused, newer);
}
