# Fuzzing: see docs/limits.md.

fuzz_sources = tests/fuzz/targets.c
fuzz_objects = $(addprefix sim/cli/,arguments.$(OBJEXT) compile.$(OBJEXT) plan.$(OBJEXT))

command_tests += tests/fuzz/test_limits
core_tests += tests/fuzz/test_addresses tests/fuzz/test_configs tests/fuzz/test_seeds
tests_fuzz_test_configs_SOURCES = tests/fuzz/test_configs.c tests/fuzz/random_config.c
tests_fuzz_test_seeds_SOURCES = tests/fuzz/test_seeds.c $(fuzz_sources)
tests_fuzz_test_seeds_LDADD = $(fuzz_objects) $(LDADD)
EXTRA_tests_fuzz_test_seeds_DEPENDENCIES = $(fuzz_objects)

# Only clang can link it, but every build of the tests compiles it.
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzzer.c $(fuzz_sources)
tests_fuzz_fuzzer_LDADD = $(tests_fuzz_test_seeds_LDADD)
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
EXTRA_tests_fuzz_fuzzer_DEPENDENCIES = $(fuzz_objects)
check_DATA += tests/fuzz/fuzzer.$(OBJEXT)

check_DATA += tests/fuzz/seeds/numbers.npy
tests/fuzz/seeds/numbers.npy: $(wildcard $(addprefix $(srcdir)/tests/fuzz/,*.py *.ptx *.launch))
	$(AM_V_GEN)rm -rf $(@D) && python3 -B $(srcdir)/tests/fuzz/seeds.py $(@D)
