/* The fuzz targets still take their seeds, and get far enough with them to be worth fuzzing. */
#include "tests/fuzz/targets.h"
#include "tests/support.h"

/* Many of the kernels want other arguments than the target has to give, and end in a fault or at the cycle limit. */
static const struct {
    const char *target;
    uint32_t stride, least_percent_ended;
} targets[] = { { "ptx", 7, 75 }, { "launch", 1, 50 }, { "fatbin", 1, 100 }, { "npy", 1, 100 }, { "record", 1, 100 } };

static GBytes *read_seed(const char *name)
{
    g_autofree char *relative = g_strconcat("tests/fuzz/seeds/", name, NULL);
    g_autofree char *path = build_path(relative);
    return input_map_file(path, NULL, NULL);
}

START_TEST(test_seeds_parse_and_run)
{
    g_autoptr(Fixtures) fixtures = fixtures_new();
    g_autoptr(GBytes) numbers = read_seed("numbers.npy");
    g_file_set_contents("numbers.npy", g_bytes_get_data(numbers, NULL), (gssize)g_bytes_get_size(numbers), NULL);

    uint32_t count = 0, ended = 0;
    for (;; count++) {
        g_autofree char *name = g_strdup_printf("%s/%04u", targets[_i].target, count * targets[_i].stride);
        g_autoptr(GBytes) seed = read_seed(name);
        if (!seed)
            break;
        Reach reach = fuzz_target_find(targets[_i].target)(fixtures, seed);
        ck_assert_msg(reach != REACH_REFUSED, "%s is refused", name);
        ended += reach == REACH_ENDED;
    }
    ck_assert_uint_gt(count, 0);
    ck_assert_uint_ge(100 * ended / MAX(count, 1), targets[_i].least_percent_ended);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_seeds_parse_and_run, targets);
}
