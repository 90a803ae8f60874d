/* Each pass, by the ops that a small kernel ends up with. The counts are those of ptxas 13.0 for sm_90. */
#include "tests/lower/lowering.h"
#include "tests/support.h"

#define INPUTS                                                                                                         \
    "ld.global.v4.b32 {%r1, %r2, %r3, %r4}, [%out]; ld.global.v4.f32 {%f1, %f2, %f3, %f4}, [%out+16]; "                \
    "ld.global.v2.b64 {%d1, %d2}, [%out+32]; mov.b32 %r5, %tid.x; ld.param.u32 %r6, [zero]; setp.lt.u32 %p1, %r5, "    \
    "7;\n"
#define OUT(reg) " st.global.b32 [%out+64], " reg ";"
#define OUT_F OUT("%f0")
#define OUT_R OUT("%r0")
#define OUT_D " st.global.b64 [%out+64], %d3;"
#define FMA "fma.rn.f32 %f1, %f1, %f1, %f2; "
#define FMA4 FMA FMA FMA FMA
#define LOOP(start, body, step, test) start " L: " body step " setp." test "; @%p2 bra L;" OUT("%f1")
#define TF32_PRODUCT(sums, b)                                                                                          \
    "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 " sums ", {%r1, %r2}, {" b "}, " sums ";"
#define SUMS "{%f1, %f2, %f3, %f4}"
#define CARRY(reg) "st.volatile.global.b32 [%d2], " reg "; ld.volatile.global.b32 " reg ", [%d2];"
#define CARRY2(tens, a, b) CARRY("%r" tens a) CARRY("%r" tens b)
#define CARRY8(tens) CARRY2(tens, "0", "1") CARRY2(tens, "2", "3") CARRY2(tens, "4", "5") CARRY2(tens, "6", "7")
#define TILE ".shared .align 16 .b8 tile[4096]; mov.b32 %r7, tile; "
/* A local array with a store to a fixed place, and %d4 pointing at word %r5 of it. */
#define ARRAY(bytes)                                                                                                   \
    ".local .align 16 .b8 array[" bytes "]; st.local.v4.b32 [array], {%r1, %r2, %r3, %r4}; mov.b64 %d4, array; "       \
    "mad.wide.u32 %d4, %r5, 4, %d4; "
#define INDEXED "ld.local.b32 %r0, [%d4];" OUT_R
#define RUNNING_SUM                                                                                                    \
    "ld.global.nc.f32 %f5, [%d1]; add.f32 %f0, %f0, %f5; st.global.f32 [%d2], %f0; mad.wide.s32 %d1, %r5, 4, %d1; "    \
    "mad.wide.s32 %d2, %r5, 8, %d2; "
#define RUNNING_SUM4 RUNNING_SUM RUNNING_SUM RUNNING_SUM RUNNING_SUM
#define FMA16 FMA4 FMA4 FMA4 FMA4

/* How many ops match a regular expression. */
static const struct {
    const char *body, *pattern;
    uint32_t count;
} cases[] = {
    /* contract */
    { "mul.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3;" OUT_F, "ffma", 1 },
    { "mul.rn.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3;" OUT_F, "ffma", 0 },
    { "mul.ftz.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3;" OUT_F, "ffma", 0 },
    { "mul.f32 %f5, %f1, %f2; neg.f32 %f5, %f5; add.f32 %f0, %f5, %f3;" OUT_F, "ffma.* -r|fadd", 1 },
    { "mul.f32 %f5, %f1, %f2; abs.f32 %f5, %f5; add.f32 %f0, %f5, %f3;" OUT_F, "ffma", 0 },
    { "mul.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3; add.f32 %f0, %f5, %f0;" OUT_F, "ffma", 2 },
    { "mul.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3;" OUT("%f5") OUT_F, "ffma", 0 },
    { "mul.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f5;" OUT_F, "ffma", 0 },
    { "mul.f32 %f5, %f1, %f2; bar.sync 0; @%p1 add.f32 %f4, %f5, %f3;" OUT("%f4"), "ffma", 1 },
    { "mul.f32 %f5, %f1, %f2; @%p1 bra L;" OUT("%r1") "L: add.f32 %f0, %f5, %f3;" OUT_F, "ffma", 0 },
    { "mul.f32 %f5, %f1, %r6; @%p1 bra L;" OUT("%r1") "L: add.f32 %f0, %f5, %f3;" OUT_F, "ffma", 1 },
    { "div.approx.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3;" OUT_F, "ffma", 1 },
    { "mov.f32 %f5, 3.0; div.approx.f32 %f0, %f1, %f5;" OUT_F, "mufu", 0 },
    { "mul.f64 %d3, %d1, %d2; sub.f64 %d3, %d1, %d3; st.global.f64 [%out], %d3;", "dfma", 1 },
    /* simplify */
    { "mov.b32 %r0, 6; mul.lo.s32 %r0, %r0, 7;" OUT_R, "<- 0x2a$", 1 },
    { "xor.b32 %r7, %r1, %r2; xor.b32 %r8, %r1, %r2; mul.lo.s32 %r0, %r7, %r8;" OUT_R, "lop3", 1 },
    { "setp.ge.u32 %p2, %r5, 7; @%p1" OUT("%r1") "@%p2" OUT("%r2"), "isetp", 1 },
    { "and.b32 %r0, %r5, 1023;" OUT_R, "lop3", 0 },
    { "setp.lt.u32 %p2, %r5, 1024; @%p2 bra L; trap; L:", "trap|bra", 0 },
    { "div.rn.f32 %f0, %f1, %f2; div.rn.f32 %f5, %f3, %f2;" OUT_F OUT("%f5"), "mufu", 2 },
    { "popc.b32 %r0, %r1;", "popc|ld\\.", 0 },
    { "atom.global.add.u32 %r0, [%out], %r1;", "^atom.global <- ", 1 },
    { TILE "cvta.shared.u64 %d3, tile; ld.b32 %r0, [%d3+8];" OUT_R, "ld.shared", 1 },
    { "cvt.rna.tf32.f32 %r7, %f1;" TF32_PRODUCT(SUMS, "%r7") OUT("%f1"), "0xffffe000", 0 },
    { "cvt.rna.tf32.f32 %r7, %f1;" TF32_PRODUCT(SUMS, "%r7") OUT("%f1") "st.global.b32 [%d1], %r7;", "0xffffe000", 1 },
    /* offsets */
    { "wmma.load.a.sync.aligned.row.m16n16k8.global.tf32 {%r7, %r8, %r9, %r10}, [%d1], %r1; "
      "st.global.v4.b32 [%d2], {%r7, %r8, %r9, %r10};",
      "imad.wide", 4 },
    { "add.s64 %d3, %d1, 16; add.s64 %d3, %d3, 32; ld.global.b32 %r0, [%d3+4];" OUT_R, "iadd|\\(\\+52\\)", 1 },
    { TILE "add.s32 %r8, %r1, 3; shl.b32 %r8, %r8, 2; ld.shared.b32 %r0, [%r8];" OUT_R, "\\(\\+12\\)", 1 },
    /* arrays: 4 words are worth a chain anywhere, and 16 only beside enough other work. */
    { ARRAY("16") INDEXED, "\\.local", 0 },
    { ARRAY("64") INDEXED, "\\.local", 2 },
    { ARRAY("64") INDEXED FMA16 FMA16 FMA16 FMA16 FMA16 FMA16 OUT("%f1"), "\\.local", 0 },
    { ARRAY("16") "ld.local.u8 %r0, [%d4];" OUT_R, "\\.local", 2 },
    { ARRAY("16") INDEXED "cvta.local.u64 %d4, %d4; xor.b64 %d4, %d4, %d1; ld.b32 %r0, [%d4];" OUT_R, "\\.local", 2 },
    { ".local .align 4 .b8 array[16]; mov.b64 %d4, array; mad.wide.u32 %d3, %r1, 4, %d4; st.local.b32 [%d3], %r2; "
      "mad.wide.u32 %d4, %r5, 4, %d4;" INDEXED,
      "\\.local", 2 },
    /* fuse */
    { "add.s32 %r0, %r1, %r2; sub.s32 %r0, %r0, %r3;" OUT_R, "iadd3", 1 },
    { "mul.lo.s32 %r0, %r1, %r2; add.s32 %r0, %r0, %r3;" OUT_R, "imad|iadd", 1 },
    { "shl.b32 %r0, %r1, 3; add.s32 %r0, %r0, %r3;" OUT_R, "shl|iadd", 0 },
    { "mul.wide.s32 %d3, %r1, 12; add.s64 %d3, %d3, %d1; st.global.b32 [%d3], %r2;", "imad.wide|iadd", 1 },
    { "shl.b64 %d3, %d2, 2; add.s64 %d3, %d3, %d1; st.global.b32 [%d3], %r2;", "^(lea|sh|iadd)", 2 },
    { "not.b32 %r0, %r1; and.b32 %r0, %r0, %r2; xor.b32 %r0, %r0, %r3;" OUT_R, "lop3", 1 },
    { "setp.lt.s32 %p2, %r1, %r2; or.pred %p2, %p2, %p1; @%p2" OUT("%r1"), "plop3", 0 },
    { "mov.b32 {%h0, %h1}, %r1; cvt.f32.f16 %f0, %h1;" OUT_F, "prmt", 0 },
    { "shl.b64 %d3, %d1, 24; shr.b64 %d4, %d1, 40; add.u64 %d3, %d3, %d4;" OUT_D, "^(lea|sh|iadd)", 2 },
    { "shl.b32 %r7, %r1, 8; shr.s32 %r8, %r2, 24; add.s32 %r0, %r7, %r8;" OUT_R, "shf", 0 },
    { "ld.global.b64 %d3, [%out+48]; add.s64 %d3, %d3, %d1; add.s64 %d3, %d3, %d2;" OUT_D, "iadd", 2 },
    { "add.s32 %r0, %r1, %r2; max.s32 %r0, %r0, %r3;" OUT_R, "iadd|imnmx", 1 },
    { "min.u32 %r0, %r1, %r2; min.u32 %r0, %r0, %r3;" OUT_R, "imnmx", 1 },
    { "max.u32 %r0, %r1, %r2; min.u32 %r0, %r0, %r3;" OUT_R, "imnmx", 2 },
    /* neighbours: a zero beside a word takes a move, and so does each word that changes its place. */
    { "mov.b64 %d3, {%r1, 0};" OUT_D, "^mov r\\d+ <- 0x0", 1 },
    { "st.global.v2.b32 [%d1], {%r2, %r1};", "iadd3", 2 },
    { "st.global.v2.b32 [%d1], {%r3, %r4};", "iadd3", 0 },
    /* unroll */
    { LOOP("mov.b32 %r7, 0;", FMA, "add.s32 %r7, %r7, 1;", "ne.s32 %p2, %r7, 30"), "ffma", 30 },
    { LOOP("mov.b32 %r7, 0;", FMA, "add.s32 %r7, %r7, 1;", "ne.s32 %p2, %r7, 30"), "bra", 0 },
    { LOOP("mov.b32 %r7, %r6;", FMA, "add.s32 %r7, %r7, -4;", "ne.s32 %p2, %r7, 0"), "ffma", 4 + 2 + 1 },
    { LOOP("mov.b32 %r7, %r6;", ".pragma \"nounroll\"; " FMA, "add.s32 %r7, %r7, -4;", "ne.s32 %p2, %r7, 0"), "ffma",
      1 },
    { LOOP("mov.b32 %r7, 0;", FMA, "add.s32 %r7, %r7, %r5;", "lt.s32 %p2, %r7, %r6"), "ffma", 1 },
    /* The 4 copies of a load from A + C, where C steps by 64, share one sum. */
    { LOOP("mov.b32 %r7, %r6;", "add.s64 %d3, %d1, %d2; ld.global.f32 %f2, [%d3];" FMA "add.s64 %d2, %d2, 64;",
           "add.s32 %r7, %r7, -4;", "ne.s32 %p2, %r7, 0"),
      "ld.global r.*\\(\\+(128|192)\\)", 2 },
    /* widen */
    { TILE "mad.lo.s32 %r7, %r5, 16, %r7; ld.shared.b32 %r8, [%r7+4]; ld.shared.b32 %r9, [%r7]; sub.s32 %r0, %r8, "
           "%r9;" OUT_R,
      "ld.shared.64", 1 },
    { TILE
      "mad.lo.s32 %r7, %r5, 4, %r7; ld.shared.b32 %r8, [%r7+4]; ld.shared.b32 %r9, [%r7]; sub.s32 %r0, %r8, %r9;" OUT_R,
      "ld.shared.64", 0 },
    { TILE "ld.shared.b32 %r8, [%r7]; bar.sync 0; ld.shared.b32 %r9, [%r7+4]; sub.s32 %r0, %r8, %r9;" OUT_R,
      "ld.shared.64", 0 },
    { TILE "st.shared.b32 [%r7], %r1; st.shared.b32 [%r7+4], %r2; st.shared.b64 [%r7+8], %d1;", "st.shared", 1 },
    /* uniform */
    { "mov.b32 %r7, %ctaid.x; shl.b32 %r7, %r7, 5; xor.b32 %r0, %r7, %r1;" OUT_R, "^ushl", 1 },
    { "shl.b32 %r7, %r5, 5; xor.b32 %r0, %r7, %r1;" OUT_R, "^ushl", 0 },
    /* operands */
    { "fma.rn.f32 %f0, %f1, 3.0, 5.0;" OUT_F, "^mov r", 1 },
    /* selects, predicate and converge */
    { "@%p1 bra L;" FMA16 "L: ld.global.f32 %f2, [%d1];" OUT("%f1") OUT("%f2"), "bra", 0 },
    { "@%p1 bra L;" FMA16 "L: ld.shared.f32 %f2, [%r1];" OUT("%f1") OUT("%f2"), "bra", 1 },
    { "rsqrt.approx.f32 %f0, %f1;" OUT_F, "^@.*fmul", 2 },
    { "@%p1 bra L;" FMA4 FMA4 "L:" OUT("%f1"), "^@.*ffma", 8 },
    { "@%p1 bra L;" FMA4 FMA4 FMA "L:" OUT("%f1"), "^@.*ffma", 0 },
    { "setp.eq.u32 %p2, %r6, 5; @%p2 bra L;" FMA4 FMA4 "L:" OUT("%f1"), "^@.*ffma", 0 },
    { "@%p1 bra L;" FMA4 "bra M; L: add.f32 %f1, %f1, %f2; M:" OUT("%f1"), "bra", 0 },
    { "@%p1 bra L;" OUT("%r1") "L: ret;", "^@.*exit", 1 },
    /* One stands for the load of the stack pointer. */
    { "@%p1 bra L;" FMA4 FMA4 FMA "L:" OUT("%f1"), "^nop", 1 + 2 },
    { "setp.eq.u32 %p2, %r6, 5; @%p2 bra L;" FMA4 FMA4 "L:" OUT("%f1"), "^nop", 1 },
};

static Program *lower_body(const char *directives, const char *body, bool optimise)
{
    g_autofree char *whole = g_strconcat(INPUTS, body, NULL);
    g_autofree char *text = kernel_text(NULL, directives, whole);
    LowerOptions options = options_for_sm(90);
    options.optimise = optimise;
    g_autoptr(GError) error = NULL;
    Program *program = lower_text(text, &options, &error);
    assert_no_error(error);
    return program;
}

static char *listing_of(const char *body, bool optimise)
{
    Program *program = lower_body(NULL, body, optimise);
    char *listing = program_listing(program);
    program_free(program);
    return listing;
}

static uint32_t count_lines(const char *listing, const char *pattern)
{
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    uint32_t count = 0;
    for (char **line = lines; *line; line++)
        count += g_regex_match_simple(pattern, *line, 0, 0) != 0;
    return count;
}

START_TEST(test_op_count)
{
    g_autofree char *listing = listing_of(cases[_i].body, true);
    ck_assert_msg(count_lines(listing, cases[_i].pattern) == cases[_i].count, "not %u of /%s/ in:\n%.1500s",
                  cases[_i].count, cases[_i].pattern, listing);
}
END_TEST

/* A pattern over the whole listing. */
static const struct {
    const char *body, *pattern;
} orders[] = {
    /* hoist: the loop, which starts at the load, does not hold the multiply. */
    { "L: ld.volatile.global.b32 %r7, [%d1]; mul.lo.s32 %r8, %r1, %r2; setp.ne.s32 %p2, %r7, %r8; @%p2 bra L;",
      "imad.*ld.global r" },
    /* With 24 values carried, the product still leaves the loop, and the cheaper popc stays. */
    { "L: ld.volatile.global.b32 %r7, [%d1]; mul.lo.s32 %r8, %r1, %r2; popc.b32 %r9, %r3;" CARRY8("2") CARRY8("3")
          CARRY8("4") "add.s32 %r7, %r7, %r9; setp.ne.s32 %p2, %r7, %r8; @%p2 bra L;",
      "imad r\\d+ <- r\\d+, r\\d+, 0x0.*ld.global r.*popc" },
    /* An f32 root or reciprocal takes its Newton steps after the branch round its routine. */
    { "sqrt.rn.f32 %f0, %f1;" OUT_F, "mufu.*bra.*routine.*ffma" },
    { "rcp.rn.f32 %f0, %f1;" OUT_F, "bra.*routine.*mufu" },
    /* schedule: a load goes before the use of an earlier one, and before a store that it cannot overlap. */
    { "ld.global.f32 %f5, [%d1]; add.f32 %f5, %f5, %f5; ld.global.f32 %f6, [%d2]; mul.f32 %f0, %f5, %f6;" OUT_F,
      "ld.global r.*ld.global r.*fadd" },
    { "add.f32 %f1, %f1, %f1; st.global.f32 [%out+64], %f1; ld.global.f32 %f0, [%out+68];" OUT_F,
      "ld.global r.*st.global.*st.global" },
    { "add.f32 %f1, %f1, %f1; st.global.f32 [%d1], %f1; ld.global.f32 %f0, [%out+68];" OUT_F,
      "st.global.*ld.global r" },
    { "st.global.f32 [%d1], %f1; bar.sync 0; ld.global.nc.f32 %f0, [%out+68];" OUT_F, "ld.global r.*bar" },
    { "bar.sync 0; ld.global.f32 %f0, [%out+68];" OUT_F, "bar.*ld.global r" },
    { "mov.b32 %r7, %clock; ex2.approx.ftz.f32 %f0, %f1; mov.b32 %r8, %clock; sub.s32 %r0, %r8, %r7;" OUT_F OUT_R,
      "cs2r.*mufu.*cs2r" },
    /* fuse: halves that are only moved are read where they were. */
    { "prmt.b32 %r7, %r1, 0, 0x3232; prmt.b32 %r8, 0, %r2, 0x5476; fma.rn.f16x2 %r0, %r7, %r8, %r3;" OUT_R,
      "^(?!.*prmt).*hfma2[^\n]*h1h1[^\n]*h1h0" },
    /* Sixteen loads all go before their first use, though the stores' addresses would like their registers. */
    { "mov.f32 %f0, 0.0; mov.b64 %d1, %out; mov.b64 %d2, %out;" RUNNING_SUM4 RUNNING_SUM4 RUNNING_SUM4 RUNNING_SUM4,
      "^(?!.*fadd.*ld.global).*ld.global.*fadd" },
    /* barriers: a warp that has arrived goes on with its arithmetic, up to its next access. */
    { TILE
      "st.shared.f32 [%r7], %f1; bar.sync 0; ld.shared.f32 %f5, [%r7+4]; bar.sync 0; mul.rn.f32 %f0, %f5, %f2;" OUT_F,
      "ld.shared.*fmul.*bar.*st.global" },
};

START_TEST(test_op_order)
{
    g_autofree char *listing = listing_of(orders[_i].body, true);
    ck_assert_msg(g_regex_match_simple(orders[_i].pattern, listing, G_REGEX_DOTALL, 0), "no /%s/ in:\n%.1500s",
                  orders[_i].pattern, listing);
}
END_TEST

/* Thread t adds 100 to word t % 4 of { 1, 2, 3, 4 } three times, and reports that word and the next, cyclically. */
START_TEST(test_array_in_registers_keeps_its_values)
{
    g_autofree char *text = kernel_text(
        NULL, NULL,
        ".local .align 16 .b8 array[16]; st.local.v4.b32 [array], {1, 2, 3, 4}; mov.b32 %r5, %tid.x; mov.b64 %d1, "
        "array; and.b32 %r1, %r5, 3; mad.wide.u32 %d2, %r1, 4, %d1; add.s32 %r1, %r5, 1; and.b32 %r1, %r1, 3; "
        "mad.wide.u32 %d3, %r1, 4, %d1; mov.b32 %r2, 0; L: .pragma \"nounroll\"; ld.local.b32 %r3, [%d2]; add.s32 %r3, "
        "%r3, 100; st.local.b32 [%d2], %r3;" FMA16 "add.s32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 3; @%p1 bra L; "
        "ld.local.b32 %r3, [%d2]; ld.local.b32 %r4, [%d3]; mad.wide.u32 %d4, %r5, 8, %out; "
        "st.global.v2.b32 [%d4], {%r3, %r4}; ld.global.f32 %f2, [%out+512]; add.f32 %f1, %f1, %f2; "
        "st.global.f32 [%out+516], %f1;");
    LowerOptions options = options_for_sm(90);
    Program *program = lower_text(text, &options, NULL);
    ck_assert_uint_eq(program->local_bytes, 0);
    program_free(program);
    KernelRun run;
    ck_assert(run_text(text, "hopper", WARP_SIZE, true, &run, NULL));
    for (size_t thread = 0; thread < WARP_SIZE; thread++) {
        ck_assert_uint_eq(run.words[2 * thread], thread % 4 + 301);
        ck_assert_uint_eq(run.words[2 * thread + 1], (thread + 1) % 4 + 1);
    }
}
END_TEST

START_TEST(test_only_contraction_without_optimising)
{
    g_autofree char *listing = listing_of(
        "mul.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3; add.s32 %r0, %r1, %r2; add.s32 %r0, %r0, %r3;" OUT_F OUT_R,
        false);
    ck_assert_uint_eq(count_lines(listing, "ffma"), 1);
    ck_assert_uint_eq(count_lines(listing, "iadd3"), 2);
}
END_TEST

START_TEST(test_debug_code_is_not_contracted)
{
    g_autofree char *plain = kernel_text(NULL, NULL, INPUTS "mul.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3;" OUT_F);
    g_autoptr(GString) text = g_string_new(plain);
    g_string_replace(text, "sm_90", "sm_90, debug", 1);
    LowerOptions options = options_for_sm(90);
    Program *program = lower_text(text->str, &options, NULL);
    g_autofree char *listing = program_listing(program);
    ck_assert_uint_eq(count_lines(listing, "fmul|fadd"), 2);
    program_free(program);
}
END_TEST

/* With 50 values live at once. 65,536 registers hold 2,048 threads of 32, or 1,536 of 40 in whole granules of 8. */
static const struct {
    const char *directives;
    uint32_t least, most;
    bool spills;
} budgets[] = {
    { NULL, 53, 64, false },
    { ".maxnreg 32", 32, 32, true },
    { ".maxntid 1024", 53, 64, false },
    { ".maxntid 1024 .minnctapersm 2", 32, 32, true },
    { ".reqntid 16, 16 .minnctapersm 6", 40, 40, true },
};

START_TEST(test_register_budget)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (uint32_t i = 0; i < 100; i++)
        g_string_append_printf(
            body, i < 50 ? "ld.volatile.global.b32 %%r%u, [%%out];" : "st.volatile.global.b32 [%%out], %%r%u;",
            10 + i % 50);
    Program *program = lower_body(budgets[_i].directives, body->str, true);
    ck_assert_uint_ge(program->registers_per_thread, budgets[_i].least);
    ck_assert_uint_le(program->registers_per_thread, budgets[_i].most);
    ck_assert(budgets[_i].spills == (program->local_bytes > 0));
    program_free(program);
}
END_TEST

/* Each piece is repeated, with # standing for 10, 11 and so on. 24 registers leave 21 for values; two hold the address,
 * and the spiller keeps back one. */
#define FETCH "ld.volatile.global.b32 %r#, [%d1];"
#define PUT "st.volatile.global.b32 [%d1], %r#;"
static const struct {
    struct {
        const char *text;
        uint32_t count;
    } pieces[6];
    const char *pattern;
    uint32_t least, most;
} spills[] = {
    /* One store and one load for each value too many, however often it is then read. */
    { { { FETCH, 30 }, { PUT PUT PUT, 30 } }, "ld.local", 30 - 19, 30 - 15 + 1 },
    { { { FETCH, 30 }, { PUT PUT PUT, 30 } }, "st.local", 30 - 19, 30 - 15 + 1 },
    /* The two words of an f64 move together. */
    { { { "ld.volatile.global.f64 %w#, [%d1];", 16 }, { "st.volatile.global.f64 [%d1], %w#;", 16 } },
      "local[^.]",
      0,
      0 },
    /* A constant is moved in again, and never stored: only the loaded values could be. */
    { { { "st.volatile.global.b32 [%d1], #;", 30 },
        { FETCH, 22 },
        { PUT, 22 },
        { "st.volatile.global.b32 [%d1], #;", 30 } },
      "st.local",
      22 - 19,
      22 - 15 + 1 },
    /* What a loop does not read is spilled round it, and the reloads then displace others. ptxas stores 18. */
    { { { FETCH, 30 },
        { "L:", 1 },
        { PUT, 5 },
        { "ld.volatile.global.b32 %r7, [%d1]; popc.b32 %r7, %r7;", 1 },
        { "setp.eq.u32 %p2, %r7, 0; @%p2 bra L;", 1 },
        { PUT, 30 } },
      "st.local",
      18 - 2,
      18 + 2 },
};

static Program *lower_spilling(uint32_t row, uint32_t rounds)
{
    g_autoptr(GString) body = g_string_new(".reg .f64 %w<40>;");
    for (size_t i = 0; i < rounds * G_N_ELEMENTS(spills[row].pieces); i++) {
        size_t piece = i % G_N_ELEMENTS(spills[row].pieces);
        for (uint32_t k = 0; k < spills[row].pieces[piece].count; k++) {
            g_autofree char *number = g_strdup_printf("%u", 10 + k);
            g_string_append(body, spills[row].pieces[piece].text);
            g_string_replace(body, "#", number, 0);
        }
    }
    return lower_body(".maxnreg 24", body->str, true);
}

START_TEST(test_spill_count)
{
    Program *program = lower_spilling((uint32_t)_i, 1);
    g_autofree char *listing = program_listing(program);
    ck_assert_uint_gt(program->local_bytes, 0);
    uint32_t count = count_lines(listing, spills[_i].pattern);
    ck_assert_msg(spills[_i].least <= count && count <= spills[_i].most, "%u in:\n%.2500s", count, listing);
    program_free(program);
}
END_TEST

/* Four rounds of spills need the slots of about one. */
START_TEST(test_spill_slots_are_shared)
{
    Program *once = lower_spilling(0, 1), *often = lower_spilling(0, 4);
    ck_assert_uint_lt(often->local_bytes, 2 * once->local_bytes);
    program_free(once);
    program_free(often);
}
END_TEST

START_TEST(test_idle_values_are_spilled_round_a_loop)
{
    Program *program = lower_spilling(G_N_ELEMENTS(spills) - 1, 1);
    uint32_t loops = 0;
    for (uint32_t i = 0; i < program->op_count; i++) {
        if (program->ops[i].opcode != OP_BRANCH || (uint32_t)program->ops[i].immediate > i)
            continue;
        loops++;
        for (uint32_t k = (uint32_t)program->ops[i].immediate; k < i; k++)
            ck_assert_uint_ne(program->ops[k].space, SPACE_LOCAL);
    }
    ck_assert_uint_eq(loops, 1);
    program_free(program);
}
END_TEST

/* A loop multiplies 26 values that it does not change by words of shared memory, with 24 registers. */
static char *list_filter_loop(void)
{
    g_autoptr(GString) body = g_string_new(".shared .align 4 .b8 window[256];");
    for (uint32_t i = 0; i < 26; i++)
        g_string_append_printf(body, "ld.volatile.global.b32 %%r%u, [%%out];", 10 + i);
    g_string_append(body, "L: .pragma \"nounroll\"; bar.sync 0;");
    for (uint32_t i = 0; i < 26; i++)
        g_string_append_printf(body, "ld.shared.f32 %%f5, [window+%u]; fma.rn.f32 %%f1, %%r%u, %%f5, %%f1;", 8 * i,
                               10 + i);
    g_string_append(body, "setp.lt.f32 %p2, %f1, 1.0; @%p2 bra L;" OUT("%f1"));
    Program *program = lower_body(".maxnreg 24", body->str, true);
    char *listing = program_listing(program);
    program_free(program);
    return listing;
}

/* As in ptxas's code for such a loop. */
START_TEST(test_reloads_displace_values_in_a_loop)
{
    g_autofree char *listing = list_filter_loop();
    ck_assert_msg(g_regex_match_simple("bar.*st\\.local.*bra", listing, G_REGEX_DOTALL, 0), "%.3000s", listing);
}
END_TEST

START_TEST(test_shared_loads_wait_in_code_that_spills)
{
    g_autofree char *listing = list_filter_loop();
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    int ahead = 0, most_ahead = 0;
    for (char **line = lines; *line; line++) {
        ahead += g_str_has_prefix(*line, "ld.shared") - g_str_has_prefix(*line, "ffma");
        most_ahead = MAX(most_ahead, ahead);
    }
    ck_assert_msg(most_ahead == 1 || most_ahead == 2, "%d ahead in:\n%.3000s", most_ahead, listing);
}
END_TEST

/* A 4 by 4 outer product can be given registers so that no multiply-add reads three from one bank. */
START_TEST(test_banks)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (uint32_t i = 0; i < 24; i++)
        g_string_append_printf(body, "ld.volatile.global.b32 %%r%u, [%%out];", 10 + i);
    for (uint32_t i = 0; i < 16; i++)
        g_string_append_printf(body, "fma.rn.f32 %%r0, %%r%u, %%r%u, %%r%u; st.global.b32 [%%out], %%r0;", 10 + i / 4,
                               14 + i % 4, 18 + i);
    Program *program = lower_body(NULL, body->str, true);
    uint32_t products = 0;
    for (const Op *op = program->ops; op < program->ops + program->op_count; op++) {
        if (op->opcode != OP_FFMA)
            continue;
        products++;
        ck_assert_uint_ne((op->src[0].index % 2 + op->src[1].index % 2 + op->src[2].index % 2) % 3, 0);
    }
    ck_assert_uint_eq(products, 16);
    program_free(program);
}
END_TEST

START_TEST(test_pipes_are_balanced)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (uint32_t i = 0; i < 20; i++)
        g_string_append(body, "add.s32 %r1, %r1, %r2;" OUT("%r1"));
    Program *program = lower_body(NULL, body->str, true);
    uint32_t on_multiplier = 0;
    for (uint32_t i = 0; i < program->op_count; i++)
        on_multiplier += program->ops[i].pipe == PIPE_IMAD;
    ck_assert_uint_eq(on_multiplier, 10);
    program_free(program);
}
END_TEST

START_TEST(test_every_pass_can_be_dumped)
{
    g_autofree const char **names = lower_pass_names();
    g_autofree char *text = kernel_text(".func f() { ret; }", NULL, INPUTS "call f; @%p1 bra L;" FMA "L:" OUT("%f1"));
    for (const char **name = names; *name; name++) {
        LowerOptions options = options_for_sm(90);
        options.dump_after = *name;
        options.dump = fopen("dump", "w");
        program_free(lower_text(text, &options, NULL));
        ck_assert_int_eq(fclose(options.dump), 0);
        g_autofree char *dump = read_text("dump");
        ck_assert_uint_eq(count_lines(dump, "^[fk]:|ffma|call.* to f"), 4);
    }
}
END_TEST

/* A kernel that is lowered shows in the dump, and `idle` would then be refused too. */
START_TEST(test_only_launched_kernels_are_lowered)
{
    write_text("k.ptx", ".version 8.0 .target sm_70 .address_size 64\n"
                        ".entry before() { ret; } .entry launched() { ret; } .entry idle() { no_such_instruction; }\n");
    write_text("k.launch", "[launch launched]\ngrid = 1\nblock = 32\n");
    g_auto(Outcome) outcome = run_gpusim("k.ptx --dump-ir select");
    assert_status(outcome, 0);
    g_autofree char *output = g_strconcat(outcome.out, outcome.err, NULL);
    ck_assert_uint_eq(count_lines(output, "^launched:$"), 1);
    ck_assert_uint_eq(count_lines(output, "before|idle|no_such_instruction"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_op_count, cases);
    ADD_TABLE_TEST(tests, test_op_order, orders);
    ADD_TABLE_TEST(tests, test_register_budget, budgets);
    tcase_add_test(tests, test_only_contraction_without_optimising);
    tcase_add_test(tests, test_debug_code_is_not_contracted);
    ADD_TABLE_TEST(tests, test_spill_count, spills);
    tcase_add_test(tests, test_spill_slots_are_shared);
    tcase_add_test(tests, test_idle_values_are_spilled_round_a_loop);
    tcase_add_test(tests, test_reloads_displace_values_in_a_loop);
    tcase_add_test(tests, test_shared_loads_wait_in_code_that_spills);
    tcase_add_test(tests, test_array_in_registers_keeps_its_values);
    tcase_add_test(tests, test_banks);
    tcase_add_test(tests, test_pipes_are_balanced);
    tcase_add_test(tests, test_every_pass_can_be_dumped);
    tcase_add_test(tests, test_only_launched_kernels_are_lowered);
}
