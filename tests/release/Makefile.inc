# What a release promises: see docs/install.md.

command_tests += tests/release/test_formats tests/release/test_nothing_lost
if !SANITIZERS
command_tests += tests/release/test_package
endif

check_DATA += tests/release/intruder.so
tests/release/intruder.so: tests/release/intruder.c sim/policy/policy.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE -I$(srcdir) $(WARNINGS) -fPIC -shared $< -o $@
