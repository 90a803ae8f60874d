/* What is kept after a signal, a kill or a full disk, and what is never overwritten. intruder.c picks the moment. */
#include "tests/query.h"
#include "tests/support.h"

#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

/* It takes 2 + 3 * turns instructions, and with 0 turns it outlasts any test. */
static const char ptx[] = ".version 8.0\n.target sm_70\n.address_size 64\n"
                          ".entry count(.param .u32 turns) { .reg .b32 r; .reg .pred p;\n"
                          "ld.param.u32 r, [turns];\n"
                          "again: sub.u32 r, r, 1; setp.ne.u32 p, r, 0; @p bra again;\n"
                          "ret; }\n";

#define LAUNCH(label, turns) "[launch " label "]\nkernel = count\ngrid = 1\nblock = 32\nargs = " #turns "\n"
#define SHORT LAUNCH("first", 1) LAUNCH("second", 2)
#define SHORT_ROWS "ok|5\nok|8"
#define GPUSIM "gpusim --config teaching --threads 1 --plugin intruder.so "
#define SAMPLES_ADD_UP                                                                                                 \
    "SELECT value > 0 AND value = (SELECT sum(issued) FROM samples WHERE launch_id = launches.launch_id) "             \
    "FROM launches JOIN metrics USING (launch_id) WHERE name = 'smsp__inst_executed.sum' AND status = 'interrupted'"

static void write_cases(void)
{
    g_autofree char *intruder = build_path("tests/release/intruder.so"), *scenes = build_path("tests/program/scenes");
    ck_assert(symlink(intruder, "intruder.so") == 0 && symlink(scenes, "scenes") == 0);
    write_text("k.ptx", ptx);
    write_text("k.launch", SHORT);
    write_text("k.long.launch", SHORT LAUNCH("long", 20000));
    write_text("k.endless.launch", SHORT LAUNCH("endless", 0) LAUNCH("never", 1));
    ck_assert_int_eq(g_mkdir_with_parents("temporary", 0700), 0);
    g_autofree char *temporary = g_canonicalize_filename("temporary", NULL);
    g_setenv("TMPDIR", temporary, TRUE);
}

/* The test runner may have been started with these ignored. */
static void heed_signals(void)
{
    const int numbers[] = { SIGINT, SIGHUP, SIGPIPE };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        (void)signal(numbers[i], SIG_DFL);
}

/* Runs a command, which is $VICTIM to the intrusion. Gives its status as a shell does. */
static Outcome intrude(const char *command, const char *intrusion)
{
    g_setenv("INTRUSION", intrusion, TRUE);
    write_text("command.sh", command);
    return run_shell("sh -c 'export VICTIM=$$; eval exec \"$(cat command.sh)\"' || exit");
}

static void assert_no_temporary_files(void)
{
    ck_assert_int_eq(rmdir("temporary"), 0);
}

/* ---- Signals */

static const struct {
    const char *intrusion;
    int number;
} signals[] = {
    { "kill -INT $VICTIM", SIGINT },
    { "kill -TERM $VICTIM", SIGTERM },
    { "kill -HUP $VICTIM", SIGHUP },
    { "kill -PIPE $VICTIM", SIGPIPE },
};

START_TEST(test_a_signal_keeps_launches_and_samples)
{
    g_auto(Outcome) outcome =
        intrude(GPUSIM "--json-file run.json --launch k.endless.launch k.ptx", signals[_i].intrusion);
    assert_status(outcome, 128 + signals[_i].number);
    assert_contains(outcome.out, "32 threads, interrupted\n");
    g_autofree char *json = read_text("run.json");
    assert_contains(json, "{\"status\": \"interrupted\"");
    assert_query("gpusim.db", "SELECT status FROM runs", "interrupted");
    assert_query("gpusim.db", "SELECT status, iif(launch_id < 3, warp_instructions, cycles >= 19000) FROM launches",
                 SHORT_ROWS "\ninterrupted|1");
    assert_query("gpusim.db", SAMPLES_ADD_UP, "1");
    g_auto(Outcome) report = run_gpusim("report");
    assert_status(report, 0);
}
END_TEST

START_TEST(test_a_signal_ends_a_launch_without_timing)
{
    g_auto(Outcome) outcome = run_shell("gpusim --functional --launch k.endless.launch k.ptx & victim=$!\n"
                                        "until gpusim export 'SELECT label FROM launches' 2>&1 | grep -q endless; do "
                                        "kill -0 $victim; sleep 0.02; done\n"
                                        "kill -TERM $victim; wait $victim");
    assert_status(outcome, 128 + SIGTERM);
    assert_query("gpusim.db", "SELECT group_concat(status) FROM launches", "ok,ok,interrupted");
}
END_TEST

/* The plug-in holds the run up, as anything that hangs would. */
START_TEST(test_a_later_signal_ends_it_at_once)
{
    g_auto(Outcome) outcome = intrude(GPUSIM "--launch k.endless.launch k.ptx",
                                      "kill -INT $VICTIM; while kill -TERM $VICTIM 2>/dev/null; do sleep 0.1; done");
    assert_status(outcome, 128 + SIGTERM);
    assert_query("gpusim.db", "SELECT group_concat(status) FROM launches", "ok,ok,running");
}
END_TEST

START_TEST(test_an_ignored_signal_stays_ignored)
{
    g_auto(Outcome) outcome = intrude("nohup " GPUSIM "--launch k.long.launch k.ptx", "kill -HUP $VICTIM; touch sent");
    assert_status(outcome, 0);
    ck_assert(g_file_test("sent", G_FILE_TEST_EXISTS));
    assert_query("gpusim.db", "SELECT status, warp_instructions FROM launches", SHORT_ROWS "\nok|60002");
}
END_TEST

#define SWEEP "gpusim sweep --config teaching --plugin intruder.so --jobs 2 --vary l1.ways=4 "

/* The second point ends while the first still runs, so it is not in the database when the signal comes. */
START_TEST(test_an_interrupted_sweep_keeps_all_and_resumes)
{
    g_autofree char *intrusion =
        g_strconcat("until [ -f gpusim.db.sweep-*/*.json ]; do sleep 0.02; done; ", signals[_i].intrusion, NULL);
    g_auto(Outcome) outcome = intrude(SWEEP "k.endless.launch k.launch", intrusion);
    assert_status(outcome, 128 + signals[_i].number);
    assert_contains(outcome.out, "1 of 2 points have finished");
    assert_query("gpusim.db", "SELECT case_name, status FROM sweep_points", "k.endless|pending\nk|ok");
    assert_query("gpusim.db", "SELECT group_concat(status) FROM runs", "interrupted,ok");
    assert_query("gpusim.db", SAMPLES_ADD_UP, "1");

    write_text("k.endless.launch", LAUNCH("mended", 3));
    g_auto(Outcome) resumed = run_shell(SWEEP "k.endless.launch k.launch");
    assert_status(resumed, 0);
    assert_contains(resumed.err, "1 of 2 points are in the database already");
}
END_TEST

START_TEST(test_an_interrupted_validation_leaves_nothing)
{
    g_auto(Outcome) outcome = intrude("gpusim validate --plugin intruder.so --config teaching "
                                      "$SOURCE/tests/release/formats/record_1.launch",
                                      "kill -INT $VICTIM; sleep 600");
    assert_status(outcome, 128 + SIGINT);
    ck_assert(!g_file_test("gpusim.db", G_FILE_TEST_EXISTS));
    assert_no_temporary_files();
}
END_TEST

#define RUN "gpusim run --config teaching --threads 1 --plugin intruder.so "

/* $PPID is the program. A terminal signals both. */
static const struct {
    const char *command, *intrusion;
    int status;
    const char *launches;
} programs[] = {
    { RUN "./scenes endless", "kill -TERM $VICTIM", 128 + SIGTERM, "ok,interrupted" },
    { RUN "./scenes endless", "kill -INT $PPID", 128 + SIGINT, "ok,interrupted" },
    { RUN "./scenes interrupt", "", 128 + SIGINT, "ok" },
};

START_TEST(test_an_interrupted_program_keeps_launches_and_samples)
{
    g_setenv("ASAN_OPTIONS", "detect_leaks=0", TRUE);
    g_auto(Outcome) outcome = intrude(programs[_i].command, programs[_i].intrusion);
    assert_status(outcome, programs[_i].status);
    assert_contains(outcome.err, "  fill\n");
    assert_query("gpusim.db", "SELECT status FROM runs", "interrupted");
    assert_query("gpusim.db", "SELECT group_concat(status) FROM launches", programs[_i].launches);
    assert_query("gpusim.db", SAMPLES_ADD_UP, *programs[_i].intrusion ? "1" : "");
    assert_no_temporary_files();
}
END_TEST

/* The program waits until the reader has gone. */
START_TEST(test_a_reader_that_has_gone_leaves_no_folder)
{
    g_auto(Outcome) outcome = run_shell("{ gpusim run --json sh -c 'until [ -f gone ]; do sleep 0.02; done' || echo $? "
                                        ">&2; } | { exec <&-; touch gone; }");
    ck_assert_str_eq(outcome.err, "141\n");
    assert_no_temporary_files();
}
END_TEST

/* ---- Kills and full disks */

#define FIRST_RUN                                                                                                      \
    "SELECT * FROM runs WHERE run_id = 1; SELECT * FROM files WHERE run_id = 1; SELECT * FROM launches WHERE run_id "  \
    "= 1;"                                                                                                             \
    "SELECT * FROM metrics WHERE launch_id < 3; SELECT * FROM instructions WHERE launch_id < 3;"                       \
    "SELECT * FROM samples WHERE launch_id < 3"

static char *make_first_run(void)
{
    g_auto(Outcome) outcome = run_shell(GPUSIM "k.ptx");
    assert_status(outcome, 0);
    return query("gpusim.db", FIRST_RUN);
}

/* A reader comes first, so it is the one that meets a journal. */
static void assert_sound(const char *first_run)
{
    g_auto(Outcome) outcome = run_shell("gpusim report --run 1; " GPUSIM "k.ptx");
    assert_status(outcome, 0);
    assert_query("gpusim.db", "PRAGMA integrity_check; PRAGMA foreign_key_check", "ok");
    g_autofree char *rows = query("gpusim.db", FIRST_RUN);
    ck_assert(g_str_equal(rows, first_run));
    assert_query("gpusim.db",
                 "SELECT status, warp_instructions FROM launches WHERE run_id = (SELECT max(run_id) FROM runs)",
                 SHORT_ROWS);
}

START_TEST(test_a_kill_keeps_the_finished_launches)
{
    g_autofree char *first_run = make_first_run();
    g_auto(Outcome) outcome = intrude(GPUSIM "--launch k.endless.launch k.ptx", "kill -KILL $VICTIM");
    assert_status(outcome, 128 + SIGKILL);
    assert_sound(first_run);
    assert_query("gpusim.db", "SELECT status FROM runs WHERE run_id = 2", "running");
    assert_query("gpusim.db", "SELECT status, warp_instructions FROM launches WHERE run_id = 2",
                 SHORT_ROWS "\nrunning|NULL");
}
END_TEST

/* By how much the file may grow. With less than nothing, even undoing the write fails. */
static const struct {
    int room_kib;
    bool kills;
} limits[] = { { -64, false }, { 0, false }, { 62, false }, { 0, true }, { 18, true }, { 62, true } };

START_TEST(test_a_write_that_is_cut_short_is_undone)
{
    g_autofree char *first_run = make_first_run();
    g_autofree char *script =
        g_strdup_printf("ulimit -f $(($(wc -c <gpusim.db) / 512 + 2 * %d))\n"
                        "%s " GPUSIM "--sample 1 --sample-stalls 1 --launch k.long.launch k.ptx || exit",
                        limits[_i].room_kib, limits[_i].kills ? "KILL_AT_FILE_LIMIT=1" : "");
    g_auto(Outcome) outcome = run_shell(script);
    assert_status(outcome, limits[_i].kills ? 128 + SIGKILL : 2);
    if (limits[_i].kills)
        ck_assert(g_file_test("gpusim.db-journal", G_FILE_TEST_EXISTS));
    else
        assert_contains(outcome.err, "gpusim.db: disk I/O error");
    assert_sound(first_run);
    assert_query("gpusim.db", "SELECT count(*) FROM runs WHERE status = 'ok'", "2");
    if (limits[_i].room_kib > 0 && !limits[_i].kills) {
        assert_contains(outcome.out, "60,002 PTX");
        assert_query("gpusim.db", "SELECT status, error LIKE '%I/O error%' FROM runs WHERE run_id = 2", "bad_input|1");
    }
}
END_TEST

START_TEST(test_a_kill_while_the_file_is_created)
{
    g_auto(Outcome) outcome = run_shell("(ulimit -f 20; KILL_AT_FILE_LIMIT=1 " GPUSIM
                                        "k.ptx) || echo $?; test -s gpusim.db\n" GPUSIM "k.ptx");
    assert_status(outcome, 0);
    ck_assert(g_str_has_prefix(outcome.out, "137\n"));
    assert_query("gpusim.db", "PRAGMA integrity_check; SELECT status, warp_instructions FROM launches",
                 "ok\n" SHORT_ROWS);
}
END_TEST

/* They race to create the file. Then each waits in its last launch for all the others, so that all have runs open. */
START_TEST(test_sixteen_writers)
{
    g_setenv("INTRUSION", "touch met.$PPID; until set -- met.*; [ $# = 16 ] || [ -f failed ]; do sleep 0.2; done",
             TRUE);
    write_text("k.launch", SHORT LAUNCH("long", 5000));
    g_auto(Outcome) outcome = run_shell("for i in $(seq 16); do " GPUSIM "k.ptx >/dev/null || touch failed & done\n"
                                        "wait; test ! -f failed; ls met.* | wc -l");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.out, "16\n");
    assert_query("gpusim.db", "PRAGMA integrity_check; PRAGMA foreign_key_check", "ok");
    assert_query("gpusim.db",
                 "SELECT count(*), min(work), max(work) FROM (SELECT sum(warp_instructions) AS work FROM runs "
                 "JOIN launches USING (run_id) WHERE runs.status = 'ok' GROUP BY run_id)",
                 "16|15015|15015");
    assert_query(
        "gpusim.db",
        "SELECT sum(value) = (SELECT sum(issued) FROM samples) FROM metrics WHERE name = 'smsp__inst_executed.sum'",
        "1");
}
END_TEST

/* ---- Files that are not ours to change */

/* Each command must end with status 2 and this message, and leave the folder `kept` as it was. */
static void assert_refused(const char *make, const char *commands, const char *message)
{
    write_text("commands", commands);
    g_autofree char *script =
        g_strdup_printf("mkdir kept; (cd kept; %s) >/dev/null; cp -r kept before\n"
                        "while read -r words; do\n"
                        "    status=0; eval gpusim $words >/dev/null 2>said </dev/null || status=$?\n"
                        "    [ $status = 2 ] && grep -q '%s' said && diff -r before kept || { echo \"$words: $status: "
                        "$(cat said)\"; exit 1; }\n"
                        "done <commands",
                        make, message);
    g_auto(Outcome) outcome = run_shell(script);
    ck_assert_msg(outcome.status == 0, "%.1000s%.500s", outcome.out, outcome.err);
}

#define FORMATS "$SOURCE/tests/release/formats/"
#define OUR_FILE "cat " FORMATS "database.db >x.db"
#define VALIDATE "validate --functional " FORMATS "record_1.launch "

static const struct {
    const char *make, *message;
} strangers[] = {
    { "echo 'Some notes' >x.db", "gpusim database" },
    { "echo >x.db", "gpusim database" },
    { "sqlite3 x.db 'CREATE TABLE runs (x)'", "not a gpusim database" },
    /* Its last changes are still in its log. */
    { "sqlite3 x.db 'PRAGMA journal_mode = WAL' '.dbconfig no_ckpt_on_close on' 'CREATE TABLE t (x)'; test -s x.db-wal",
      "not a gpusim database" },
    { OUR_FILE "; sqlite3 x.db 'PRAGMA user_version = 2'", "its format is version 2" },
};

START_TEST(test_no_command_touches_another_file)
{
    assert_refused(strangers[_i].make,
                   "--db kept/x.db k.ptx\n"
                   "run --db kept/x.db true\n"
                   "sweep --db kept/x.db --vary l1.ways=4 k.ptx\n" VALIDATE "--db kept/x.db\n"
                   "report kept/x.db\n"
                   "graph kept/x.db\n"
                   "trace kept/x.db\n"
                   "export kept/x.db runs\n"
                   "compare kept/x.db kept/x.db\n",
                   strangers[_i].message);
}
END_TEST

START_TEST(test_no_output_replaces_a_database)
{
    assert_refused(OUR_FILE,
                   "--no-db --json-file kept/x.db k.ptx\n"
                   "--no-db --dump y=kept/x.db " FORMATS "record_1.ptx\n"
                   "run --json-file kept/x.db true\n"
                   "init --force -o kept/x.db --plugin mine\n"
                   "sweep --csv kept/x.db --vary l1.ways=4 k.ptx\n" VALIDATE "--junit kept/x.db\n"
                   "report -o kept/x.db before/x.db\n"
                   "trace --timeline -o kept/x.db before/x.db\n"
                   "export -o kept/x.db before/x.db runs\n"
                   "compare --save kept/x.db before/x.db\n",
                   "it is a database, and would be overwritten");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, write_cases, NULL);
    tcase_add_checked_fixture(tests, heed_signals, NULL);
    ADD_TABLE_TEST(tests, test_a_signal_keeps_launches_and_samples, signals);
    tcase_add_test(tests, test_a_signal_ends_a_launch_without_timing);
    tcase_add_test(tests, test_a_later_signal_ends_it_at_once);
    tcase_add_test(tests, test_an_ignored_signal_stays_ignored);
    tcase_add_loop_test(tests, test_an_interrupted_sweep_keeps_all_and_resumes, 0, 2);
    tcase_add_test(tests, test_an_interrupted_validation_leaves_nothing);
    g_autofree char *scenes = build_path("tests/program/scenes");
    if (g_file_test(scenes, G_FILE_TEST_EXISTS)) { /* it needs nvcc */
        ADD_TABLE_TEST(tests, test_an_interrupted_program_keeps_launches_and_samples, programs);
        tcase_add_test(tests, test_a_reader_that_has_gone_leaves_no_folder);
    }
    tcase_add_test(tests, test_a_kill_keeps_the_finished_launches);
    ADD_TABLE_TEST(tests, test_a_write_that_is_cut_short_is_undone, limits);
    tcase_add_test(tests, test_a_kill_while_the_file_is_created);
    tcase_add_test(tests, test_sixteen_writers);
    ADD_TABLE_TEST(tests, test_no_command_touches_another_file, strangers);
    tcase_add_test(tests, test_no_output_replaces_a_database);
}
