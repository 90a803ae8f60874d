/* What is installed and shipped, and the rules of the tree. tests/release/check has the slow part. */
#include "tests/support.h"

#include <stdbool.h>

static void assert_script(const char *script)
{
    g_auto(Outcome) outcome = run_shell(script);
    size_t bytes = strlen(outcome.err);
    ck_assert_msg(outcome.status == 0, "%.1000s\n%s", outcome.out, outcome.err + bytes - MIN(bytes, 1000));
}

static void set_up(void)
{
    g_autofree char *build = build_path(".");
    g_setenv("BUILD", build, TRUE);
    g_unsetenv("MAKEFLAGS");
}

/* Every folder is given, so that none that was configured is written to. */
#define MAKE_IN_P                                                                                                      \
    "make -s -C \"$BUILD\" DESTDIR= prefix=$PWD/p bindir=$PWD/p/bin libdir=$PWD/p/lib includedir=$PWD/p/include "      \
    "datadir=$PWD/p/share docdir=$PWD/p/share/doc/gpusim mandir=$PWD/p/share/man "

START_TEST(test_install)
{
    assert_script(MAKE_IN_P "install; \"$SOURCE\"/tests/release/try_installed $PWD/p");
    /* Neither reads the source tree. */
    assert_script(
        "rm p/share/gpusim/configs/hopper.ini\n"
        "./embed 2>&1 | grep 'nor a preset'; p/bin/gpusim --config hopper --print-config 2>&1 | grep 'nor a preset'");
    /* The library exports what its headers declare, and has the soname of this version. */
    assert_script("nm -D --defined-only p/lib/libgpusim.so | awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | "
                  "sort >exported\n"
                  "(cd p/include/gpusim; find isa sim/config sim/device sim/stats -name '*.h' | xargs cat) |\n"
                  "    sed -n '/visibility push/,/visibility pop/p' | sed -nE '/^static/d; s/^[A-Za-z][^(]*[ "
                  "*]([a-z_]+)\\(.*/\\1/p' | sort >declared\n"
                  "grep -x gpu_launch declared; diff declared exported\n"
                  "readelf -d embed | grep -F \"[libgpusim.so.$(gpusim --version | grep -oE '[0-9]+\\.[0-9]+')]\"");
    assert_script("test -f p/share/man/man1/gpusim.1; test -f p/share/bash-completion/completions/gpusim\n" MAKE_IN_P
                  "uninstall; ! find p ! -type d | grep .");
}
END_TEST

START_TEST(test_the_tarball_has_every_tracked_file_and_no_object)
{
    assert_script(
        "make -s -C \"$BUILD\" distdir distdir=$PWD/d top_distdir=$PWD/d\n"
        "git -C \"$SOURCE\" ls-files | grep -vE '^\\.(git|ci/)' | sort >tracked\n"
        "(cd d; find . ! -type d | cut -c 3- | sort) >shipped\n"
        "grep -x bootstrap tracked; if comm -23 tracked shipped | grep . || grep '\\.o$' shipped; then exit 1; fi");
}
END_TEST

START_TEST(test_every_link_in_the_docs_leads_to_a_file)
{
    assert_script("cd \"$SOURCE\"; for page in *.md docs/*.md docs/labs/*.md workloads/*.md; do\n"
                  "for link in $(grep -oE '\\]\\([^):#]+[)#]' $page | tr -d ']()#'); do\n"
                  "test -e $(dirname $page)/$link || { echo $page: $link; exit 1; }; found=$link; done; done\n"
                  "test -n \"$found\"");
}
END_TEST

START_TEST(test_the_package_has_this_version)
{
    assert_script("head -1 \"$SOURCE\"/debian/changelog | grep -F 'gpusim (" PACKAGE_VERSION ")'");
}
END_TEST

#define FOR_COMMANDS                                                                                                   \
    "for command in '' $(gpusim --help | sed -n '/^Commands/,/^$/s/^  gpusim \\([a-z]*\\).*/\\1/p'); do\n"

START_TEST(test_every_help_fits_a_screen_and_starts_with_examples)
{
    assert_script(FOR_COMMANDS "    echo $command; gpusim $command --help >help\n"
                               "    test \"$(head -1 help)\" = Examples:; test $(wc -l <help) -le 24\n"
                               "    test $(gpusim $command --help-all | wc -L) -le 80\n"
                               "done; test $command = export");
}
END_TEST

START_TEST(test_the_man_page_has_every_option)
{
    assert_script("groff -man -ww -Tascii -P-cbou -rLL=200n \"$BUILD\"/gpusim.1 >page 2>warnings; cat warnings; test ! "
                  "-s warnings\n" FOR_COMMANDS
                  "    sed -n \"/^   gpusim ${command:-KERNEL}\\$/,/^   gpusim /p\" page >section; test -s section\n"
                  "    for option in $(gpusim $command --help-all | grep -oE '^  (-., )?--[a-z-]+' | tr -d ,); do\n"
                  "        echo $command $option >&2; grep -qE -e \"^ +(-., )?$option\\b\" section\n"
                  "    done\n"
                  "done; test $option = --version");
}
END_TEST

static const struct {
    const char *line, *choices;
} completions[] = {
    { "gpusim r", "run report record" },
    { "gpusim --sample-s", "--sample-stalls --sample-sms" },
    { "gpusim sweep --va", "--vary" },
    { "gpusim graph --kind m", "memory" },
    { "gpusim --cache=c", "cold" },
    { "gpusim run --config h", "h200 hopper" },
    { "gpusim --set gpu.sm", "gpu.sms=" },
    { "gpusim --set sm.scheduler=lr", "lrr" },
    { "gpusim --db x", "" },
};

START_TEST(test_completion)
{
    write_text("complete.bash", "source /usr/share/bash-completion/bash_completion\n"
                                "source \"$SOURCE\"/sim/cli/completion.bash\n"
                                "COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=(${1//=/ = })\n"
                                "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                                "_gpusim; echo -n \"${COMPREPLY[*]}\"\n");
    /* The presets are found from where the command is. */
    g_autofree char *script =
        g_strdup_printf("mkdir -p bin share/gpusim; cp \"$BUILD\"/gpusim bin; ln -s \"$SOURCE\"/configs share/gpusim\n"
                        "PATH=$PWD/bin:$PATH bash complete.bash '%s'",
                        completions[_i].line);
    g_auto(Outcome) outcome = run_shell(script);
    ck_assert_str_eq(outcome.err, "");
    ck_assert_str_eq(outcome.out, completions[_i].choices);
}
END_TEST

/* Between them: f32 arithmetic, divergence, shared memory, and Tensor Cores. */
static const struct {
    const char *name, *buffer;
} portable_cases[] = { { "speed/mandelbrot", "out" }, { "tensor/gemm_sparse", "c" } };

START_TEST(test_portable_gives_the_same_bytes_and_cycles)
{
    g_autofree char *script = g_strdup_printf(
        "run() { gpusim --no-db --threads 1 --stop-after 200000 --json --config hopper \"$@\" "
        "\"$SOURCE\"/workloads/%s.ptx; }\n"
        "run --dump %s=default.bin >default.json; run --dump %s=portable.bin --portable >portable.json\n"
        "grep -q '\"cycles\": [1-9]' default.json; cmp default.json portable.json; cmp default.bin portable.bin",
        portable_cases[_i].name, portable_cases[_i].buffer, portable_cases[_i].buffer);
    assert_script(script);
}
END_TEST

/* tests/release/check builds and runs them. */
START_TEST(test_each_example_of_extending_is_a_patch_of_two_files)
{
    assert_script("page=$SOURCE/docs/extending.md\n"
                  "test \"$(awk '/^## / && n { printf n; n = 0 } /^\\+\\+\\+ / { n++ }' \"$page\")\" = 2222\n"
                  "(cd \"$SOURCE\"; sed -n 's|^--- a/||p' \"$page\" | sort -u | xargs cp --parents --no-preserve=mode "
                  "-t \"$OLDPWD\")\n"
                  "patch -p1 --fuzz 0 <\"$page\"");
}
END_TEST

/* ---- The table of folders in docs/architecture.md */

/* The paths between backquotes. */
static GStrv quoted_paths(const char *cell)
{
    g_auto(GStrv) parts = g_strsplit(cell, "`", -1);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 1; i < g_strv_length(parts); i += 2)
        g_strv_builder_add(paths, parts[i]);
    return g_strv_builder_end(paths);
}

/* What each may include, by folder. */
static GHashTable *read_rules(void)
{
    GHashTable *rules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    g_auto(Outcome) table = run_shell("sed -n '/^| folder |/,/^$/p' \"$SOURCE\"/docs/architecture.md | grep '^| `'");
    g_auto(GStrv) rows = g_strsplit(g_strchomp(table.out), "\n", -1);
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, "|", -1), folders = quoted_paths(cells[1]);
        g_hash_table_insert(rules, g_strdup(folders[0]), quoted_paths(cells[3]));
    }
    return rules;
}

/* The row that is most specific: a file's own without its extension, or else its nearest folder's. */
static char *row_of(GHashTable *rules, const char *path)
{
    char *name = g_strndup(path, strcspn(path, "."));
    while (!g_hash_table_contains(rules, name) && strchr(name, '/'))
        *strrchr(name, '/') = '\0';
    return name;
}

static bool may_include(GHashTable *rules, const char *file, const char *header)
{
    g_autofree char *own = row_of(rules, file), *other = row_of(rules, header);
    const char *const *allowed = g_hash_table_lookup(rules, own);
    ck_assert_msg(allowed, "docs/architecture.md has no row for the folder of %s", file);
    return g_str_equal(own, other) || g_strv_contains(allowed, other) || g_strv_contains(allowed, header);
}

START_TEST(test_includes_keep_to_the_architecture)
{
    g_autoptr(GHashTable) rules = read_rules();
    ck_assert(!may_include(rules, "isa/exec/warp.c", "sim/config/config.h"));
    ck_assert(!may_include(rules, "sim/sm/issue.c", "isa/exec/state.h"));
    ck_assert(!may_include(rules, "sim/policy/gto.c", "sim/policy/registry.h"));
    ck_assert(!may_include(rules, "sim/cli/main.c", "sim/device/device.h"));
    g_auto(Outcome) found = run_shell("cd \"$SOURCE\"; grep -rE --include='*.[ch]' --include='*.def' '^# *include "
                                      "[\"<](isa|sim|tests|\\.\\.)/' isa sim |\n"
                                      "sed -E 's/:[^\"<]*[\"<]([^\">]*).*/ \\1/'");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(found.out), "\n", -1);
    ck_assert_uint_gt(g_strv_length(lines), 500);
    g_autoptr(GString) breaches = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) pair = g_strsplit(*line, " ", 2);
        if (!may_include(rules, pair[0], pair[1]))
            g_string_append_printf(breaches, "\n%s includes %s", pair[0], pair[1]);
    }
    ck_assert_msg(!breaches->len, "docs/architecture.md does not allow this:%.3000s", breaches->str);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, test_install);
    g_autofree char *repository = source_path(".git"), *in_place = source_path("config.status");
    if (g_file_test(repository, G_FILE_TEST_EXISTS) && !g_file_test(in_place, G_FILE_TEST_EXISTS))
        tcase_add_test(tests, test_the_tarball_has_every_tracked_file_and_no_object);
    tcase_add_test(tests, test_the_package_has_this_version);
    tcase_add_test(tests, test_every_link_in_the_docs_leads_to_a_file);
    tcase_add_test(tests, test_every_help_fits_a_screen_and_starts_with_examples);
    tcase_add_test(tests, test_the_man_page_has_every_option);
    ADD_TABLE_TEST(tests, test_completion, completions);
    ADD_TABLE_TEST(tests, test_portable_gives_the_same_bytes_and_cycles, portable_cases);
    tcase_add_test(tests, test_each_example_of_extending_is_a_patch_of_two_files);
    tcase_add_test(tests, test_includes_keep_to_the_architecture);
}
