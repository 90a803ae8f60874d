#include "sim/config/keys.h"
#include "sim/config/presets.h"
#include "sim/config/wiring.h"
#include "tests/support.h"

#include <glib/gstdio.h>

static Config must_load(const char *name, const char *const *overrides)
{
    g_autoptr(GError) error = NULL;
    Config config;
    config_load(&config, name, overrides, &error);
    assert_no_error(error);
    return config;
}

static void assert_same(const Config *a, const Config *b)
{
    for (const ConfigKey *key = config_keys; key < config_keys + config_key_count; key++) {
        g_autofree char *in_a = config_key_format(a, key), *in_b = config_key_format(b, key);
        ck_assert_msg(g_str_equal(in_a, in_b), "%s: %s and %s", key->name, in_a, in_b);
    }
    ck_assert_mem_eq(a->links, b->links, sizeof a->links);
}

/* NVIDIA's data sheets. */
static const struct {
    const char *name;
    uint32_t compute_capability, sms;
} presets[] = {
    { "volta", 70, 80 }, { "turing.ini", 75, 40 }, { "Ampere", 80, 108 }, { "hopper", 90, 132 }, { "teaching", 70, 4 }
};

START_TEST(test_preset)
{
    Config config = must_load(presets[_i].name, NULL);
    ck_assert_uint_eq(config.gpu.compute_capability, presets[_i].compute_capability);
    ck_assert_uint_eq(config.gpu.sms, presets[_i].sms);
}
END_TEST

START_TEST(test_every_preset_prints_and_reads_back)
{
    g_autofree char *list = preset_list();
    g_auto(GStrv) names = g_strsplit(list, ", ", -1);
    ck_assert_uint_ge(g_strv_length(names), G_N_ELEMENTS(presets));
    for (char **name = names; *name; name++) {
        Config config = must_load(*name, NULL);
        g_autofree char *text = config_format(&config);
        write_text("whole.ini", text);
        Config again = must_load("whole.ini", NULL);
        assert_same(&config, &again);
    }
}
END_TEST

START_TEST(test_later_values_win)
{
    ck_assert_int_eq(g_mkdir("mine", 0755), 0);
    write_text("mine/volta.ini", "inherit = volta\n[sm]\nclock_mhz = 1000\nscheduler = LRR\n[gpu]\nname = A\n");
    write_text("mine/b.ini",
               "\xef\xbb\xbf# b\r\nInherit=volta.ini ; beside it\r\n [ SM ]\r\n  Clock_MHz = 1100 # less\r\n");
    Config config = must_load("mine/b.ini", (const char *[]){ "gpu.name=B", " GPU.name = My GPU", NULL });

    Config expected = must_load("volta", NULL);
    expected.sm.clock_mhz = 1100;
    g_strlcpy(expected.sm.scheduler, "lrr", sizeof expected.sm.scheduler);
    g_strlcpy(expected.gpu.name, "My GPU", sizeof expected.gpu.name);
    assert_same(&config, &expected);
}
END_TEST

/* NVLink does not pass through a GPU, and PCIe joins any two where the config allows it. */
static const struct {
    const char *preset, *override;
    uint32_t gpu, peer, distance;
    bool allows_access;
} pairs[] = {
    { "dgx1v", NULL, 0, 4, 1, true },
    { "dgx1v", NULL, 0, 5, NO_ROUTE, false },
    { "dgx1v", "links.GPU4-gpu0=0", 0, 4, NO_ROUTE, false },
    { "dgx2", NULL, 0, 7, 2, true },
    { "dgx2", NULL, 0, 8, 3, true },
    { "dgx-h100", "system.gpus=2", 1, 0, 2, true },
    { "volta", "system.gpus=2", 1, 0, NO_ROUTE, true },
};

START_TEST(test_pair)
{
    Config config = must_load(pairs[_i].preset, (const char *[]){ pairs[_i].override, NULL });
    ck_assert_uint_eq(wiring_distance(&config, pairs[_i].gpu, pairs[_i].peer), pairs[_i].distance);
    ck_assert(wiring_allows_peer_access(&config, pairs[_i].gpu, pairs[_i].peer) == pairs[_i].allows_access);
}
END_TEST

#define BASE "inherit = volta\n"
#define WIRED BASE "[system]\ngpus = 4\nswitches = 9\n[links]\n"
static const struct {
    const char *text, *override, *message;
} refusals[] = {
    { BASE "[sm]\nclok_mhz = 1\n", NULL, "a.ini:3: unknown key 'sm.clok_mhz'; did you mean 'sm.clock_mhz'?" },
    { BASE "[sm]\nsms = 1\n", NULL, "a.ini:3: unknown key 'sm.sms'; did you mean 'gpu.sms'?" },
    { BASE "[nothing]\n", NULL, "a.ini:2: unknown section [nothing]" },
    { BASE "[gpu]\nsms = 0\n", NULL, "a.ini:3: gpu.sms is 0, which is out of its range, 1 to" },
    { BASE "[gpu]\nsms = 4294967376\n", NULL, "a.ini:3: gpu.sms is 4294967376, which is out" },
    { BASE "[gpu]\nsms = 8.5\n", NULL, "a.ini:3: gpu.sms is '8.5', which is not a whole number" },
    { BASE "[gpu]\nsms = 80\nSMS = 80\n", NULL, "a.ini:4: 'SMS' is repeated; the first is at a.ini:3" },
    { BASE "[gpu]\n[sm]\n[gpu]\n", NULL, "a.ini:4: [gpu] is repeated" },
    { BASE "[gpu]\nname =\n", NULL, "a.ini:3: gpu.name takes" },
    { BASE "[dram]\ntrcd_ns = nan\n", NULL, "a.ini:3: dram.trcd_ns is nan, which is out" },
    { BASE "[dram]\ntrcd_ns = 1,5\n", NULL, "a.ini:3: dram.trcd_ns is '1,5', which is not a number" },
    { BASE "[shared]\ncarveouts_kib = 0, 8,\n", NULL, "a.ini:3: shared.carveouts_kib is ''" },
    { BASE "[shared]\ncarveouts_kib = 4000\n[sm]\nclock_mhz = 1000\n", NULL, "a.ini:3: " },
    { BASE, "shared.carveouts_kib=4000", "--set shared.carveouts_kib=4000: " },
    { BASE, "sm.clock=5", "--set sm.clock=5: unknown key 'sm.clock'; did you mean 'sm.clock_mhz'?" },
    { BASE, "sm.clock_mhz", "--set sm.clock_mhz: expected SECTION.KEY=VALUE" },
    { "[gpu]\nsms = 1\n", NULL, "a.ini:1: gpu.name is missing" },
    { "[gpu]\n" BASE, NULL, "a.ini:2: 'inherit' must come before" },
    { "sms = 1\n", NULL, "a.ini:1: only 'inherit'" },
    { "\ninherit = kepler\n", NULL, "a.ini:2: 'kepler' is neither a file nor a preset; the presets are ampere, " },
    { "inherit = b.ini\n", NULL, "a.ini:1: configs inherit in a circle" },
    { WIRED "gpu0 - gpu4 = 1\n", NULL, "a.ini:6: unknown end 'gpu4': system.gpus is 4" },
    { WIRED "gpu0 - cpu0 = 1\n", NULL, "a.ini:6: unknown end 'cpu0'" },
    { WIRED "gpu0 - switch8 = 1\n", "system.switches=8", "a.ini:6: unknown end 'switch8'" },
    { WIRED "gpu0 - gpu99999999999 = 1\n", NULL, "a.ini:6: unknown end" },
    { WIRED "gpu0 = 1\n", NULL, "a.ini:6: 'gpu0' is not two ends" },
    { WIRED "gpu1 - gpu1 = 1\n", NULL, "a.ini:6: gpu1 cannot be linked to itself" },
    { WIRED "gpu3..1 - gpu0 = 1\n", NULL, "a.ini:6: the range 'gpu3..1' runs backwards" },
    { WIRED "gpu0 - gpu1 = two\n", NULL, "a.ini:6: the number of links is 'two'" },
    { WIRED "gpu0 - gpu1 = 4\ngpu0 - gpu2 = 3\ngpu2 - gpu3 = 1\n", NULL,
      "a.ini:7: gpu0 has 7 links, but nvlink.links_per_gpu is 6" },
    { WIRED "gpu* - switch0 = 5\n", NULL, "a.ini:6: switch0 has 20 links, but nvswitch.ports is 18" },
    { "inherit = dgx1v\n", "links.gpu0-gpu7=1", "--set links.gpu0-gpu7=1: gpu0 has 7 links" },
    { WIRED "gpu0-switch0=1\nswitch0-switch1=1\nswitch1-switch2=1\nswitch2-switch3=1\nswitch3-switch4=1\n"
            "switch4-switch5=1\nswitch5-switch6=1\nswitch6-switch7=1\nswitch7-gpu1=1\n",
      NULL, "a.ini:14: the way from gpu1 to gpu0 takes 9 links" },
    { BASE "[nvlink]\ngeneration = 6\n", NULL, "a.ini:3: nvlink.generation is 6, which is out of its range" },
    { BASE "[nvlink]\nbuffer_bytes = 256\n", NULL, "a.ini:3: the queue cannot hold a packet" },
};

START_TEST(test_refusal)
{
    write_text("a.ini", refusals[_i].text);
    write_text("b.ini", "inherit = a.ini\n");
    g_autoptr(GError) error = NULL;
    Config config;
    ck_assert(!config_load(&config, "a.ini", (const char *[]){ refusals[_i].override, NULL }, &error));
    ck_assert_msg(g_str_has_prefix(error->message, refusals[_i].message), "%s", error->message);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_preset, presets);
    tcase_add_test(tests, test_every_preset_prints_and_reads_back);
    tcase_add_test(tests, test_later_values_win);
    ADD_TABLE_TEST(tests, test_pair, pairs);
    ADD_TABLE_TEST(tests, test_refusal, refusals);
}
