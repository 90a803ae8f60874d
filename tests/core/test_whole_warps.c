/* What a whole warp does by a shorter way: accesses whose addresses have a pattern, and plain arithmetic. An odd _i
 * runs without timing. Each access is made twice, because an op takes the shorter way only once it knows its
 * allocation. */
#include "tests/bench.h"

#include <math.h>

enum { LANES = 32, MOST_WORDS = 4, TABLE_WORDS = 512, RESULTS = 1024 };

static const struct {
    const char *space, *table; /* the suffix of an access, and what puts the table's address into %d0 */
} spaces[] = {
    { ".global", "mov.u64 %d0, %data;" },
    { "", "mov.u64 %d0, %data;" },
    { ".shared", "mov.u64 %d0, shared;" },
    { "", "cvta.shared.u64 %d0, shared;" },
};

static const struct {
    uint32_t words;
    const char *type, *registers;
} widths[] = { { 1, ".u32", "%r4" }, { 2, ".v2.u32", "{ %r4, %r5 }" }, { 4, ".v4.u32", "{ %r4, %r5, %r6, %r7 }" } };

/* Lane t takes element first + t * step, but lane 17 takes the one `stray` beyond that. */
typedef struct {
    int32_t first, step, stray;
} Pattern;
static const Pattern patterns[] = { { 5, 0, 0 },   { 5, 0, 1 }, { 3, 1, 0 }, { 3, 1, 40 },
                                    { 40, -1, 0 }, { 0, 2, 0 }, { 1, 3, 0 } };

static uint32_t element_of(Pattern pattern, int32_t lane)
{
    return (uint32_t)(pattern.first + lane * pattern.step + (lane == 17 ? pattern.stray : 0));
}

typedef struct {
    uint32_t space, width;
    bool is_functional;
} Form;
enum { FORMS = 2 * G_N_ELEMENTS(spaces) * G_N_ELEMENTS(widths) };

static Form form_of(uint32_t number)
{
    return (Form){ number / 2 % G_N_ELEMENTS(spaces), number / 2 / G_N_ELEMENTS(spaces), number % 2 };
}

/* The table holds 1000 + its words' numbers. Between the two turns, the addresses rise by %n bytes. Then the table, and
 * the registers that were loaded, are copied to RESULTS. */
static Bench *access_new(Form form, Pattern pattern, bool stores)
{
    const char *space = spaces[form.space].space, *type = widths[form.width].type;
    const char *registers = widths[form.width].registers;
    g_autoptr(GString) body = g_string_new(spaces[form.space].table);
    g_string_append(body, "mad.wide.u32 %d2, %t, 4, %d0;");
    for (uint32_t word = 0; word < TABLE_WORDS; word += LANES)
        g_string_append_printf(body, "add.u32 %%r1, %%t, %u; st%s.u32 [%%d2+%u], %%r1;", 1000 + word, space, 4 * word);
    g_string_append_printf(body,
                           "bar.sync 0; setp.eq.u32 %%p0, %%t, 17; selp.s32 %%r1, %d, %d, %%p0;"
                           "mad.lo.s32 %%r1, %%t, %d, %%r1; mad.wide.s32 %%d1, %%r1, %u, %%d0; add.u64 %%d1, %%d1, 64;"
                           "shl.b32 %%r4, %%t, 2; add.u32 %%r5, %%r4, 1; add.u32 %%r6, %%r4, 2; add.u32 %%r7, %%r4, 3;"
                           "mov.u32 %%r2, 0; cvt.s64.s32 %%d3, %%n; again: .pragma \"nounroll\";\n",
                           pattern.first + pattern.stray, pattern.first, pattern.step, 4 * widths[form.width].words);
    if (stores)
        g_string_append_printf(body, "st.volatile%s%s [%%d1+-64], %s;\n", space, type, registers);
    else
        g_string_append_printf(body, "ld.volatile%s%s %s, [%%d1+-64];\n", space, type, registers);
    g_string_append(body, "add.u64 %d1, %d1, %d3; add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 2; @%p0 bra again;"
                          "bar.sync 0;");
    for (uint32_t word = 0; word < TABLE_WORDS; word += LANES)
        g_string_append_printf(body, "ld%s.u32 %%r1, [%%d2+%u]; st.global.u32 [%%own+%u], %%r1;", space, 4 * word,
                               4 * (RESULTS + word));
    for (uint32_t word = 0; word < MOST_WORDS; word++)
        g_string_append_printf(body, "st.global.u32 [%%own+%u], %%r%u;", 4 * (RESULTS + TABLE_WORDS + word * LANES),
                               4 + word);
    return bench_new((BenchSetup){ .body = body->str,
                                   .shared_bytes = 8 * RESULTS,
                                   .data_bytes = 8 * RESULTS,
                                   .options.functional = form.is_functional });
}

START_TEST(test_load)
{
    Form form = form_of((uint32_t)_i);
    uint32_t words = widths[form.width].words;
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(Bench) bench = access_new(form, patterns[i], false);
        bench_launch(bench);
        uint32_t expected[MOST_WORDS][LANES];
        for (uint32_t word = 0; word < words; word++)
            for (int32_t lane = 0; lane < LANES; lane++)
                expected[word][lane] = 1000 + element_of(patterns[i], lane) * words + word;
        ck_assert_mem_eq(bench->data + RESULTS + TABLE_WORDS, expected, words * sizeof *expected);
    }
}
END_TEST

/* Of several lanes that store to one element, the last stays. */
START_TEST(test_store)
{
    Form form = form_of((uint32_t)_i);
    uint32_t words = widths[form.width].words;
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(Bench) bench = access_new(form, patterns[i], true);
        bench_launch(bench);
        uint32_t expected[TABLE_WORDS];
        for (uint32_t word = 0; word < TABLE_WORDS; word++)
            expected[word] = 1000 + word;
        for (int32_t lane = 0; lane < LANES; lane++)
            for (uint32_t word = 0; word < words; word++)
                expected[element_of(patterns[i], lane) * words + word] = 4 * (uint32_t)lane + word;
        ck_assert_mem_eq(bench->data + RESULTS, expected, sizeof expected);
    }
}
END_TEST

static void assert_second_turn(Bench *bench, int32_t rise_bytes, const char *pattern)
{
    bench->params.n = (uint32_t)rise_bytes;
    ck_assert_int_eq(bench_try(bench), pattern ? LAUNCH_FAULT : LAUNCH_OK);
    if (pattern)
        ck_assert_msg(g_pattern_match_simple(pattern, bench->error->message), "%s", bench->error->message);
}

START_TEST(test_bounds)
{
    Form form = form_of((uint32_t)_i % FORMS);
    int32_t bytes = 4 * (int32_t)widths[form.width].words;
    for (int32_t step = 0; step <= 2; step++) {
        g_autoptr(Bench) bench = access_new(form, (Pattern){ 0, step, 0 }, _i >= FORMS);
        int32_t to_end = 8 * RESULTS - ((LANES - 1) * step + 1) * bytes;
        assert_second_turn(bench, to_end, NULL);
        assert_second_turn(bench, to_end + bytes, step ? "test.ptx:3: * thread (31,0,0): *" : "test.ptx:3: *");
        assert_second_turn(bench, -bytes, "test.ptx:3: * thread (0,0,0): *");
        assert_second_turn(bench, bytes / 2, "test.ptx:3: * is misaligned");
    }
}
END_TEST

static uint32_t f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7fffffff : bits;
}

/* Bit k of `negated` negates source k. Only the second warp has a NaN. */
START_TEST(test_negated_sources)
{
    enum { THREADS = 2 * LANES, SOURCES = 3 };
    static const float values[] = { 0.0F, -0.0F, 1.5F, -1.5F, 0x1p-140F, 1.0000001F, 3e38F };
    uint32_t negated = (uint32_t)_i / 2;
    g_autoptr(GString) body = g_string_new(NULL);
    for (uint32_t k = 0; k < SOURCES; k++) {
        bool negates = negated >> k & 1;
        g_string_append_printf(body, "ld.global.b32 %%r%u, [%%own+%u]; %s.f32 %%r%u, %%r%u; %s.s32 %%r%u, %%r%u;", k,
                               4 * k * THREADS, negates ? "neg" : "mov", 4 + k, k, negates ? "neg" : "mov", 8 + k, k);
    }
    g_string_append(body, "fma.rn.f32 %r20, %r4, %r5, %r6; add.rn.f32 %r21, %r4, %r5; mul.rn.f32 %r22, %r4, %r5;"
                          "add.s32 %r23, %r8, %r9; add.s32 %r23, %r23, %r10; mad.lo.s32 %r24, %r8, %r9, %r10;");
    for (uint32_t k = 0; k < 5; k++)
        g_string_append_printf(body, "st.global.b32 [%%own+%u], %%r%u;", 4 * (RESULTS + k * THREADS), 20 + k);
    g_autoptr(Bench) bench =
        bench_new((BenchSetup){ .body = body->str, .threads = THREADS, .options.functional = _i % 2 });

    float x[SOURCES][THREADS];
    for (uint32_t t = 0; t < THREADS; t++)
        for (uint32_t k = 0; k < SOURCES; k++)
            x[k][t] = t == THREADS - 1 ? -NAN : values[(t / (1 + 2 * k) + k) % G_N_ELEMENTS(values)];
    memcpy(bench->data, x, sizeof x);
    bench_launch(bench);
    for (uint32_t t = 0; t < THREADS; t++) {
        float f[SOURCES];
        uint32_t n[SOURCES];
        for (uint32_t k = 0; k < SOURCES; k++) {
            f[k] = negated >> k & 1 ? -x[k][t] : x[k][t];
            n[k] = negated >> k & 1 ? 0U - bench->data[k * THREADS + t] : bench->data[k * THREADS + t];
        }
        const uint32_t expected[] = { f32_bits(fmaf(f[0], f[1], f[2])), f32_bits(f[0] + f[1]), f32_bits(f[0] * f[1]),
                                      n[0] + n[1] + n[2], n[0] * n[1] + n[2] };
        for (uint32_t k = 0; k < G_N_ELEMENTS(expected); k++)
            ck_assert_uint_eq(bench->data[RESULTS + k * THREADS + t], expected[k]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_load, 0, FORMS);
    tcase_add_loop_test(tests, test_store, 0, FORMS);
    tcase_add_loop_test(tests, test_bounds, 0, 2 * FORMS);
    tcase_add_loop_test(tests, test_negated_sources, 0, 2 * 8);
}
