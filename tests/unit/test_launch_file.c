#include "sim/workload/names.h"
#include "sim/workload/workload.h"
#include "tests/support.h"

static const char ptx[] = ".version 8.0\n.target sm_70\n.address_size 64\n"
                          ".const .align 4 .b8 _ZN2ns6filterE[16];\n"
                          ".entry none() { ret; }\n"
                          ".entry k(.param .u32 n, .param .f32 a, .param .u64 p) { ret; }\n"
                          ".entry s(.param .u8 c, .param .align 8 .b8 p[24]) { ret; }\n"
                          ".entry _ZN2ns5scaleIfEEvPT_() { ret; }\n"
                          ".entry _ZN2ns5scaleIdEEvPT_() { ret; }\n"
                          ".entry _Z3addPi() { ret; }\n"
                          ".entry _Z3addPf() { ret; }\n"
                          ".entry _ZN2ns4onlyEv() { ret; }\n";

/* The first 16 digits of the SHA-256 of 1000 elements of a buffer named x, from the formulas in docs/launch-files.md
 * as Python's integers and floats evaluate them. */
static const struct {
    const char *type, *fill, *sha256;
} fills[] = {
    { "u8", "random 0 256", "e81c6b088de36a81" },
    { "s8", "random -128 128", "b8ac2bbf8cae4a3d" },
    { "s16", "random -100 1000", "f1e1b08ce9600a70" },
    { "u32", "random 0 786432", "69c44076c55d1c33" },
    { "u64", "random 0 18446744073709551616", "3f62f1b50a867fc5" },
    { "u64", "random 5 18446744073709551615", "e58ff8070dcb4a3e" },
    { "s64", "random -9223372036854775808 7", "3091526f210a88cb" },
    { "u8", "iota 250 3", "423983bfea441638" },
    { "s32", "iota 5 -2", "d8a333f40a0b4e39" },
    { "s16", "value -2", "ac5c46d88468e5f9" },
    { "f16", "random -4 4", "659e7c9067f80815" },
    { "f16", "random 0 0.0001", "ccc45138d4285de2" },
    { "f16", "iota 2040 0.5", "a7b26156f49190f8" },
    { "bf16", "random -1 1", "74156b12b65ac4fb" },
    { "bf16", "iota 250 0.5", "34844dfb219e5288" },
    { "f32", "random 2.5 3.5", "2fa862b75447bc0c" },
    { "f32", "iota 0.1 0.3", "81bbd8356e0da720" },
    { "f64", "random -0.25 1", "e1fb66ff41a9bb20" },
    { "f16", "value 0.1", "62687c6f90c13d88" },
};

#define NONE "[launch none]\ngrid = 1\nblock = 1\n"
#define X "[buffer x]\ntype = f32\ncount = 4\n"
#define K X "[launch k]\ngrid = 1\nblock = 1\n"
#define S X "[launch s]\ngrid = 1\nblock = 1\n"

static PtxModule *module;

static void parse_module(void)
{
    module = ptx_parse_text("m.ptx", ptx, -1, NULL);
    ck_assert_ptr_nonnull(module);
}

static void free_module(void)
{
    ptx_module_free(module);
}

static Workload *try_read(const char *text, GError **error)
{
    write_text("a.launch", text);
    return workload_read("a.launch", module, error);
}

static Workload *must_read(const char *text)
{
    g_autoptr(GError) error = NULL;
    Workload *workload = try_read(text, &error);
    assert_no_error(error);
    return workload;
}

static void *contents(const BufferSpec *buffer)
{
    void *memory = g_malloc(buffer->bytes);
    buffer_spec_fill(buffer, memory, 1);
    return memory;
}

START_TEST(test_fill)
{
    g_autofree char *text =
        g_strdup_printf(NONE "[buffer x]\ntype = %s\ncount = 1000\nfill = %s\n", fills[_i].type, fills[_i].fill);
    g_autoptr(Workload) workload = must_read(text);
    g_autofree guchar *memory = contents(workload->buffers);
    g_autofree char *sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, memory, workload->buffers->bytes);
    ck_assert_mem_eq(sha256, fills[_i].sha256, 16);
}
END_TEST

/* A count that is no multiple of the threads, and is large enough for three. */
START_TEST(test_fill_on_threads)
{
    g_autoptr(Workload) workload = must_read(NONE "[buffer x]\ntype = u32\ncount = 1700003\nfill = iota 5 3\n");
    g_autofree uint32_t *words = g_malloc0(workload->buffers->bytes + sizeof *words);
    buffer_spec_fill(workload->buffers, words, 3);
    uint32_t right = 0;
    while (words[right] == 5 + 3 * right)
        right++;
    ck_assert_uint_eq(right, 1700003);
}
END_TEST

START_TEST(test_documented_random_values)
{
    g_autoptr(Workload) workload = must_read(NONE "[buffer i]\ntype = s32\ncount = 3\nfill = random 0 1000\nseed = 1\n"
                                                  "[buffer f]\ntype = f32\ncount = 1\nfill = random -1 1\nseed = 1\n");
    g_autofree int32_t *integers = contents(&workload->buffers[0]);
    g_autofree float *real = contents(&workload->buffers[1]);
    ck_assert_mem_eq(integers, ((int32_t[]){ 604, 955, 533 }), 12);
    ck_assert_float_eq_tol(*real, -0.4528432F, 1e-7F);
}
END_TEST

/* With x at 0x1000, as little-endian hex. */
static const struct {
    const char *text, *params;
} arguments[] = {
    { K "args = 5, 2, x", "05000000"
                          "00000040"
                          "0010000000000000" },
    { K "args = -1, -0.5, x+8", "ffffffff"
                                "000000bf"
                                "0810000000000000" },
    { K "args = 0xFFfffffe, inf, 0", "feffffff"
                                     "0000807f"
                                     "0000000000000000" },
    { K "args = f32 1, u32 7, x + 16", "0000803f"
                                       "07000000"
                                       "1010000000000000" },
    { S "args = 1, {x, s32 5, f32 1.5, u8 9}", "0100000000000000"
                                               "0010000000000000"
                                               "050000000000c03f"
                                               "0900000000000000" },
    { S "args = 1, {u8 2, {s16 -1, x+4}}", "0100000000000000"
                                           "0200000000000000"
                                           "ffff000000000000"
                                           "0410000000000000" },
};

START_TEST(test_arguments)
{
    g_autoptr(Workload) workload = must_read(arguments[_i].text);
    g_autofree uint8_t *params = launch_spec_params(workload->launches, (uint64_t[]){ 0x1000 }, NULL);
    g_autoptr(GString) hex = g_string_new(NULL);
    for (uint32_t i = 0; i < workload->launches->kernel->param_bytes; i++)
        g_string_append_printf(hex, "%02x", params[i]);
    ck_assert_str_eq(hex->str, arguments[_i].params);
}
END_TEST

static const struct {
    const char *typed, *found;
} names[] = {
    { "_Z3addPi", "_Z3addPi" },
    { "add(float *)", "_Z3addPf" },
    { "ns::scale<double>", "_ZN2ns5scaleIdEEvPT_" },
    { "scale<float>", "_ZN2ns5scaleIfEEvPT_" },
    { "only", "_ZN2ns4onlyEv" },
    { "add", NULL },
    { "scale", NULL },
    { "nly", NULL },
};

START_TEST(test_kernel_names)
{
    const PtxFunction *kernel = find_kernel(module, names[_i].typed, "here", NULL);
    ck_assert_pstr_eq(kernel ? kernel->name : NULL, names[_i].found);
}
END_TEST

START_TEST(test_symbol_keeps_its_size_and_contents)
{
    g_autoptr(Workload) workload = must_read(NONE "[buffer f]\ntype = u16\nsymbol = filter\n");
    ck_assert_str_eq(workload->buffers->symbol->name, "_ZN2ns6filterE");
    ck_assert_uint_eq(workload->buffers->count, 8);
    ck_assert_int_eq(workload->buffers->fill.kind, FILL_KEEP);
}
END_TEST

static const char *const spellings[] = {
    X "[launch\u00a0k]\ngrid = \"3, 2\"\nblock =\u00a0"
      "32\nargs = '1, 2, x'\n",
    "[launch k]\ngrid = 3, 2\nblock = 32\nargs = 1, 2, x\n" X,
    "\xef\xbb\xbf[Buffer  x ]\r\n  TYPE=F32\r\n\tCount = 0x4 \r\n[LAUNCH\tk] # [main]\r\n  grid=3 ,2,1\r\n  "
    "block=32\r\nargs=1,2,x",
    X "; caf\xe9\n[launch any label]\rkernel = k # the kernel\rgrid: 3, 2 ; blocks\rblock = 32\rargs = 1, 2, x\r",
};

START_TEST(test_spellings)
{
    g_autoptr(Workload) workload = must_read(spellings[_i]);
    ck_assert_uint_eq(workload->buffers->bytes, 16);
    ck_assert_str_eq(workload->launches->kernel->name, "k");
    ck_assert_mem_eq(workload->launches->grid, ((uint32_t[]){ 3, 2, 1 }), 12);
    ck_assert_mem_eq(workload->launches->block, ((uint32_t[]){ 32, 1, 1 }), 12);
}
END_TEST

START_TEST(test_long_lines)
{
    g_autofree char *label = g_strnfill(300, 'a'), *spaces = g_strnfill(5000, ' ');
    g_autofree char *text = g_strdup_printf("[launch %s]\nkernel = none\ngrid = 1,%s7\nblock = 1\n", label, spaces);
    g_autoptr(Workload) workload = must_read(text);
    ck_assert_str_eq(workload->launches->label, label);
    ck_assert_uint_eq(workload->launches->grid[1], 7);

    g_autofree char *too_long = g_strnfill(INI_FILE_MAX_LINE_BYTES, '#');
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_read(too_long, &error));
    assert_contains(error->message, "a.launch:1: the line is longer");
}
END_TEST

static const struct {
    const char *text, *message;
} refusals[] = {
    { "", ":1: there is no [launch" },
    { X "nonsense\n", ":4: expected KEY = VALUE" },
    { X "[buffer x]\n", ":4: [buffer x] is repeated; the first is at a.launch:1" },
    { X "Count = 4\n", ":4: 'Count' is repeated" },
    { X "[launch k\n", ":4: a section's header" },
    { X "[bufer y]\n", ":4: expected [buffer NAME]" },
    { X "fil = zero\n", ":4: unknown key 'fil' in [buffer]; did you mean 'fill'" },
    { X "fill = random 1\n", ":4: fill is 'random 1'" },
    { X "fill = random 1 1\n", ":4: in 'random LO HI'" },
    { X "fill = value 1e39\n", ":4: 1e39 does not fit in f32" },
    { X "fill = value 1,5\n", ":4: '1,5' is not a number" },
    { X "fill = file missing.bin\n", ":4: cannot read missing.bin" },
    { X "symbol = nothing\n", ":4: no .global or .const variable 'nothing'" },
    { "[buffer x]\ntype = u8\ncount = 1\nfill = random 0 257\n", ":4: the range 0 to 257 does not fit in u8" },
    { "[buffer x]\ntype = u8\ncount = 17\nsymbol = filter\n", ":3: the buffer has 17 bytes" },
    { "[buffer x]\ntype = float\n", ":2: unknown type 'float'" },
    { "[buffer x]\ntype = u8\n", ":1: buffer 'x' needs a count" },
    { "[buffer x]\ntype = u8\ncount = 99999999999999999999999\n",
      ":3: count is 99999999999999999999999, which is out" },
    { "[buffer 5]\n", ":1: '5' cannot name a buffer" },
    { "[launch nope]\n", ":1: no kernel 'nope'" },
    { "[launch add]\n", ":1: 'add' is ambiguous; it may be:\n  add(int*)" },
    { "[launch none]\nblock = 1\n", ":1: launch 'none' needs a grid" },
    { "[launch none]\ngrid = 0\n", ":2: grid is 0" },
    { "[launch none]\ngrid = 4,096\n", ":2: grid is '4,096', but a comma separates sizes" },
    { "[launch none]\ngrid = 1, 1, 1, 1\n", ":2: grid takes one to three" },
    { K, ":4: k(u32, f32, u64) takes 3 arguments, but has 0" },
    { K "args = 1, 2, 3,\n", "there is a comma too many" },
    { K "args = 1.5, 2, x\n", ":7: argument 1: '1.5' is not a whole number" },
    { K "args = 4294967296, 2, x\n", ":7: argument 1: 4294967296 does not fit" },
    { K "args = -2147483649, 2, x\n", ":7: argument 1: -2147483649 does not fit" },
    { K "args = x, 2, x\n", ":7: argument 1: 'x' is a buffer, but the parameter is .u32" },
    { K "args = 1, 2, y\n", ":7: argument 3: no buffer 'y'" },
    { K "args = 1, 2, x+17\n", ":7: argument 3: the offset in bytes is 17" },
    { K "args = 1, , x\n", ":7: argument 2: a value is missing" },
    { S "args = 1, {x, 5}\n", ":7: argument 2: this is a struct" },
    { S "args = 1, {x, s32 5}\n", ":7: argument 2: '{x, s32 5}' has 16 bytes, but the parameter has 24" },
    { S "args = 1, {x, s32 5\n", ":7: argument 2: a struct must end" },
    { NONE "[check y]\n", ":4: no buffer 'y'" },
    { NONE X "[check x]\n", ":7: a check needs" },
    { NONE X "[check x]\nsha256 = 12\n", ":8: sha256 must be 64" },
};

START_TEST(test_refusal)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_read(refusals[_i].text, &error));
    ck_assert_int_eq(error->code, GPUSIM_ERROR_INPUT);
    ck_assert(g_str_has_prefix(error->message, "a.launch:"));
    assert_contains(error->message, refusals[_i].message);
}
END_TEST

/* Headers as numpy.save() writes them, over eight bytes. */
static const struct {
    const char *dict, *message;
} npy_files[] = {
    { "{'descr': '<u2', 'fortran_order': False, 'shape': (2, 2), }", NULL },
    { "{'descr': '<f8', 'fortran_order': False, 'shape': (), }", "its dtype is '<f8'" },
    { "{'descr': '>u2', 'fortran_order': False, 'shape': (4,), }", "its dtype is '>u2'" },
    { "{'descr': '<u2', 'fortran_order': True, 'shape': (2, 2), }", "not in C order" },
    { "{'descr': '<u2', 'fortran_order': False, 'shape': (5,), }", "its shape is (5,), but it holds 8 bytes" },
};

START_TEST(test_npy)
{
    char file[136 + 1];
    g_snprintf(file, sizeof file, "\x93NUMPY\x01%cv%c%-117s\nabcdefgh", 0, 0, npy_files[_i].dict);
    ck_assert(g_file_set_contents("my data.npy", file, sizeof file - 1, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(Workload) workload = try_read(NONE "[buffer x]\ntype = u16\nfill = file my data.npy\n", &error);
    if (npy_files[_i].message) {
        assert_contains(error->message, npy_files[_i].message);
        return;
    }
    assert_no_error(error);
    g_autofree char *memory = contents(workload->buffers);
    ck_assert_uint_eq(workload->buffers->count, 4);
    ck_assert_mem_eq(memory, "abcdefgh", 8);

    ck_assert(buffer_spec_save(workload->buffers, memory, "out.npy", NULL));
    g_autofree char *saved = read_text("out.npy");
    g_snprintf(file, sizeof file, "\x93NUMPY\x01%cv%c%-117s\nabcdefgh", 0, 0,
               "{'descr': '<u2', 'fortran_order': False, 'shape': (4,), }");
    ck_assert_mem_eq(saved, file, sizeof file);
}
END_TEST

/* Against 0, 1, 100 and NaN. The hash is that of 16 zero bytes, by sha256sum. */
#define ZEROS "sha256 = 374708FFF7719DD5979EC875D56CD2286F6D3CF7EC317A3B25632AAB28EC37BB"
#define NOT_A_NUMBER __builtin_nanf("")
static const struct {
    const char *check;
    float values[4];
    const char *message;
} checks[] = {
    { "file = want.bin", { -0.0F, 1, 100, -NOT_A_NUMBER }, NULL },
    { "file = want.bin", { 0, 1.5F, 100, NOT_A_NUMBER }, "x[1] is 1.5, not 1; 1 of 4" },
    { "file = want.bin\ntolerance = 0.125", { 0.125F, 1, 112.5F, NOT_A_NUMBER }, NULL },
    { "file = want.bin\ntolerance = 0.125", { 0, 1, 113, NOT_A_NUMBER }, "x[2] is 113" },
    { "file = want.bin\ntolerance = 1e9", { NOT_A_NUMBER, 1, 100, 5 }, "2 of 4" },
    { ZEROS, { 0 }, NULL },
    { ZEROS, { 1 }, "a.launch:7: check failed: the SHA-256 of 'x'" },
};

START_TEST(test_check)
{
    const float wanted[] = { 0, 1, 100, NOT_A_NUMBER };
    ck_assert(g_file_set_contents("want.bin", (const char *)wanted, sizeof wanted, NULL));
    g_autofree char *text = g_strconcat(NONE X "[check x]\n", checks[_i].check, NULL);
    g_autoptr(Workload) workload = must_read(text);
    g_autoptr(GError) error = NULL;
    ck_assert_int_eq(check_spec_verify(workload, workload->checks, checks[_i].values, &error), !checks[_i].message);
    if (checks[_i].message)
        assert_contains(error->message, checks[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, parse_module, free_module);
    ADD_TABLE_TEST(tests, test_fill, fills);
    tcase_add_test(tests, test_fill_on_threads);
    tcase_add_test(tests, test_documented_random_values);
    ADD_TABLE_TEST(tests, test_arguments, arguments);
    ADD_TABLE_TEST(tests, test_kernel_names, names);
    tcase_add_test(tests, test_symbol_keeps_its_size_and_contents);
    ADD_TABLE_TEST(tests, test_spellings, spellings);
    tcase_add_test(tests, test_long_lines);
    ADD_TABLE_TEST(tests, test_refusal, refusals);
    ADD_TABLE_TEST(tests, test_npy, npy_files);
    ADD_TABLE_TEST(tests, test_check, checks);
}
