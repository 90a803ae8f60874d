/* Bad PTX is refused by line and cause, and no text crashes or hangs the parser. */
#include "isa/ptx/module.h"
#include "tests/support.h"

#include <unistd.h>

#define HEAD ".version 8.0 .target sm_90\n"
/* The statements are on line 3. */
#define BODY(statements)                                                                                               \
    HEAD ".global .u32 g[2]; .entry k() { .reg .b32 r<2>; .reg .pred p; .reg .v2 .b32 v;\n" statements "\n}"

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(ptx_parse_text("bad.ptx", text, -1, &error));
    ck_assert(g_error_matches(error, GPUSIM_ERROR, GPUSIM_ERROR_INPUT));
    ck_assert(g_str_has_prefix(error->message, "bad.ptx:"));
    assert_contains(error->message, message);
}

static const struct {
    const char *text, *message;
} mistakes[] = {
    { "", ":1: expected .version, with which PTX starts, but the file ends" },
    { "\xff\xfe.", ":1: the file is UTF-16" },
    { "\177ELF", ":1: this is a compiled binary" },
    { "#include <stdio.h>", ":1: preprocessor directives are not supported" },
    { ".version 8", ":1: expected a version such as 8.0" },
    { ".version 8.0\n.entry", ":2: expected .target" },
    { ".version 8.0\n.target gfx90a", ":2: PTX has no target 'gfx90a'" },
    { ".version 8.0\n.target debug", ":2: .target names no chip" },
    { HEAD ".address_size 32", ":2: only .address_size 64" },
    { HEAD "/* a\n\n", ":2: this /* comment is never closed" },
    { HEAD ".file 1 \"a\\", ":2: this string is never closed" },
    { HEAD ".section .debug_info { .b8 1", ":2: expected '}', but the file ends" },
    { HEAD ".ENTRY k() {}", ":2: expected .entry, .func or a variable, but found '.ENTRY'" },
    { HEAD ".reg .b32 r;", ":2: a .reg variable must be declared inside a function" },
    { HEAD ".global .u33 x;", ":2: expected a type such as .u32, but found '.u33'" },
    { HEAD ".global .pred x;", ":2: a .pred must be in .reg space" },
    { HEAD ".global .align 3 .u8 x;", ":2: an alignment must be a power of two" },
    { HEAD ".global .u8 x;\n.shared .u8 x;", ":3: 'x' is already declared on line 2" },
    { HEAD ".global .u8 x[-1];", ":2: a dimension of 'x' is not a positive number" },
    { HEAD ".global .u64 x[1 << 33][1 << 33];", ":2: 'x' is larger than the limit" },
    { HEAD ".shared .u8 x[16777217];", ":2: 'x' is larger than the limit of 16777216 bytes in .shared space" },
    { HEAD ".const .u8 a[65536];\n.const .u8 b;", ":3: 'b' takes the .const space past its limit of 65536" },
    { HEAD ".global .u8 x[2] = {1, 2, 3};", ":2: the initialiser of 'x' has more elements" },
    { HEAD ".global .u8 x[2][1 << 30] = {{1}, {2}};", ":2: the initialiser of 'x' takes all initialisers past" },
    { HEAD ".shared .u8 x = 1;", ":2: the initialiser of 'x' is not allowed" },
    { HEAD ".global .u32 x = 1.5;", ":2: the initialiser of 'x' has a floating-point number" },
    { HEAD ".global .f16 x = 1.5;", ":2: the initialiser of 'x' has a floating-point value of a type" },
    { HEAD ".global .u8 x = 0xF0(1);", ":2: the initialiser of 'x' has a mask that is not one whole byte" },
    { HEAD ".global .u16 x = x;", ":2: the initialiser of 'x' has an address" },
    { HEAD ".shared .u8 s; .global .u64 x = s;", ":2: the initialiser of 'x' may hold only addresses of" },
    { HEAD ".global .u64 x = generic(y);", ":2: 'y' is not declared" },
    { HEAD ".global .samplerref s = { filter_mode = nearest };", ":2: the initialiser of 's' sets fields" },
    { HEAD ".entry k(.param .b8 a[32765]) {}", ":2: the parameters of 'k' take 32765 bytes" },
    { HEAD ".entry k(.reg .b32 a) {}", ":2: a kernel's parameter must be in .param space" },
    { HEAD ".entry k() .maxthreads 1 {}", ":2: expected a function's body, or a directive" },
    { HEAD ".entry k() {}\n.entry k() {}", ":3: 'k' is already defined on line 2" },
    { HEAD ".func f();\n.func f(.param .b32 a) {}", ":3: 'f' does not match its declaration on line 2" },
    { HEAD ".func f(); .alias f, h;", ":2: no function 'h' is declared" },
    { HEAD ".entry k() {\nret;\n\n", ":3: expected an instruction or '}', but the file ends" },
    { BODY("mov.b32 r0, r1\n\nret;"), ":3: expected ';', but found 'ret'" },
    { BODY("mov.b32 r2, 0;"), ":3: 'r2' is not declared" },
    { BODY("mov.b32 r01, 0;"), ":3: 'r01' is not declared" },
    { BODY("ld.b32 r0, [r9+4];"), ":3: 'r9' is not declared" },
    { BODY("mov.b32 r0, %envreg32;"), ":3: '%envreg32' is not declared" },
    { BODY("bra inner; { inner: ret; }"), ":3: 'inner' is not declared" },
    { BODY("L: L:"), ":3: 'L' is already declared on line 3" },
    { BODY(".reg .b32 r1;"), ":3: 'r1' is already declared on line 2" },
    { BODY(".reg .b32 many<4194305>;"), ":3: the count in name<N> must be from 0 to 4194304" },
    { BODY("@r0 ret;"), ":3: a guard must be a predicate register" },
    { BODY("not.b32 r0, !r1;"), ":3: '!' goes before a predicate register" },
    { BODY("mov.b32 r0, v.z;"), ":3: 'v' has no component .z" },
    { BODY("mov.b32 r0, r1.x;"), ":3: 'r1' is not a vector" },
    { BODY("ld.b32 r0, [1.5];"), ":3: an address starts with a register" },
    { BODY("ld.b32 r0, g[r1];"), ":3: an array index that is not a constant" },
    { BODY("t: .branchtargets r0;"), ":3: a branch target must be a label" },
    { BODY("t: .branchtargets a, t; a:"), ":3: a branch target must be a label, and 't' is not" },
    { BODY("t: .branchtargets u; u: .branchtargets a; a:"), ":3: a branch target must be a label, and 'u' is not" },
    { BODY("{ t: .branchtargets u; } u: .callprototype _ ();"), ":3: a branch target must be a label, and 'u' is not" },
    { BODY("mov.b32 r0, 1 / 0;"), ":3: division by zero" },
    { BODY("mov.b32 r0, 1.0 << 2;"), ":3: this operator takes only integers" },
    { BODY("mov.b32 r0, 18446744073709551616;"), ":3: '18446744073709551616' is not a number" },
    { BODY("mov.b32 r0, 0f3F80;"), ":3: '0f3F80' is not a number" },
    { BODY("mov.b32 r0, 1.0f;"), ":3: '1.0f' is not a number" },
    { BODY("mov.b32 r0, 09;"), ":3: '09' is not a number" },
    { BODY("mov.b32\xc2\xa0r0, 1;"), ":3: unexpected byte 0xc2" },
};

START_TEST(test_mistakes)
{
    assert_refused(mistakes[_i].text, mistakes[_i].message);
}
END_TEST

static const struct {
    const char *start, *repeated, *message;
} floods[] = {
    { "", "{", "nested deeper" },
    { "mov r, ", "(", "nested deeper" },
    { "mov r, ", "-", "nested deeper" },
    { "mov r, ", "{", "nested deeper" },
    { "mov r, ", "[", "nested deeper" },
    { "mov r, ", "1?1:", "nested deeper" },
    { "mov", ".a", "more than the limit of 32 modifiers" },
    { "mov ", "a", "a token is longer than the limit" },
    { ".local .b8 x", "[1]", "more than 16 dimensions" },
};

START_TEST(test_floods)
{
    g_autoptr(GString) text = g_string_append(g_string_new(HEAD ".entry k() {"), floods[_i].start);
    for (int i = 0; i < 100000; i++)
        g_string_append(text, floods[_i].repeated);
    assert_refused(text->str, floods[_i].message);
}
END_TEST

static const struct {
    const char *path, *message;
} bad_files[] = {
    { "missing.ptx", "missing.ptx: No such file" },
    { ".", ".: Is a directory" },
    { "huge.ptx", "huge.ptx: larger than the limit of 256 MiB" },
};

START_TEST(test_bad_files)
{
    write_text("huge.ptx", "");
    ck_assert_int_eq(truncate("huge.ptx", PTX_MAX_FILE_BYTES + 1), 0);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(ptx_parse_file(bad_files[_i].path, &error));
    assert_contains(error->message, bad_files[_i].message);
}
END_TEST

static void assert_parsed_or_refused(const char *text, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) module = ptx_parse_text("cut.ptx", text, (gssize)length, &error);
    if (!module == !error)
        ck_abort_msg("neither a module nor an error for: %s", text);
}

/* A failure in mid-statement leaves the parser running on to its end, so try one at every place. */
START_TEST(test_damage_anywhere)
{
    static const char sound[] = HEAD
        ".func (.reg .b32 o) f(.param .align 4 .b8 a[8]); .func h() { } .alias f, h; .file 1 \"a\", 1, 2\n"
        ".const .v2 .u64 c[][1] = {{{generic(c)+1, 0xFF(f)}}}; .entry k(.param .u64 .ptr .global a) .maxntid 1, 2 {"
        ".reg .v2 .b32 v<2>; .reg .pred p; .loc 1 2 3, inlined_at 1 2 3\n t: .branchtargets L<1>;"
        "u: .callprototype _ (.reg .b32 _); { @!p tex.2d v0|p, [a+4, {v1.x, -v1.y, %tid.x}], c[1], (1 ? 2. : ~3);"
        "L0: call (v0.x), f, (), u; } L0: .pragma \"x\"; } .section .s { .b8 1 }";
    g_autoptr(PtxModule) module = ptx_parse_text("sound.ptx", sound, -1, NULL);
    ck_assert_ptr_nonnull(module);
    for (size_t at = 0; at < sizeof sound - 1; at++) {
        assert_parsed_or_refused(sound, at);
        for (const char *damage = " x0(}`"; *damage; damage++) {
            g_autofree char *text = g_strdup(sound);
            text[at] = *damage;
            assert_parsed_or_refused(text, sizeof sound - 1);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_mistakes, mistakes);
    ADD_TABLE_TEST(tests, test_floods, floods);
    ADD_TABLE_TEST(tests, test_bad_files, bad_files);
    tcase_add_test(tests, test_damage_anywhere);
}
