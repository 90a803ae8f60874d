# One list of sources for each folder, with one file a line. Headers and tables need no line.
# A first build without ./bootstrap: autoreconf -i && mkdir build && cd build && ../configure && make
NULL =

# ---- Sources

isa_sources = \
	isa/op.c \
	isa/texture.c \
	$(NULL)

ptx_sources = \
	isa/ptx/debug.c \
	isa/ptx/expression.c \
	isa/ptx/function.c \
	isa/ptx/initialiser.c \
	isa/ptx/instruction.c \
	isa/ptx/lexer.c \
	isa/ptx/module.c \
	isa/ptx/parser.c \
	isa/ptx/scope.c \
	isa/ptx/special.c \
	isa/ptx/storage.c \
	isa/ptx/variable.c \
	$(NULL)

lower_sources = \
	isa/lower/ir.c \
	isa/lower/lower.c \
	isa/lower/passes/allocate.c \
	isa/lower/passes/arrays.c \
	isa/lower/passes/balance.c \
	isa/lower/passes/barriers.c \
	isa/lower/passes/bits.c \
	isa/lower/passes/branches.c \
	isa/lower/passes/budget.c \
	isa/lower/passes/calls.c \
	isa/lower/passes/coalesce.c \
	isa/lower/passes/contract.c \
	isa/lower/passes/dead.c \
	isa/lower/passes/divergence.c \
	isa/lower/passes/flow.c \
	isa/lower/passes/fold.c \
	isa/lower/passes/fuse.c \
	isa/lower/passes/fuse_halves.c \
	isa/lower/passes/fuse_logic.c \
	isa/lower/passes/fuse_sums.c \
	isa/lower/passes/hoist.c \
	isa/lower/passes/homes.c \
	isa/lower/passes/link.c \
	isa/lower/passes/liveness.c \
	isa/lower/passes/match.c \
	isa/lower/passes/pressure.c \
	isa/lower/passes/neighbours.c \
	isa/lower/passes/offsets.c \
	isa/lower/passes/operands.c \
	isa/lower/passes/order.c \
	isa/lower/passes/predicate.c \
	isa/lower/passes/ranges.c \
	isa/lower/passes/schedule.c \
	isa/lower/passes/sink.c \
	isa/lower/passes/simplify.c \
	isa/lower/passes/spill.c \
	isa/lower/passes/ssa.c \
	isa/lower/passes/stretches.c \
	isa/lower/passes/uniform.c \
	isa/lower/passes/unroll.c \
	isa/lower/passes/widen.c \
	isa/lower/passes/window.c \
	isa/lower/print.c \
	isa/lower/reach.c \
	isa/lower/select/arith_approximate.c \
	isa/lower/select/arith_bits.c \
	isa/lower/select/arith_compare.c \
	isa/lower/select/arith_convert.c \
	isa/lower/select/arith_divide.c \
	isa/lower/select/arith_float.c \
	isa/lower/select/arith_integer.c \
	isa/lower/select/arith_video.c \
	isa/lower/select/arith_words.c \
	isa/lower/select/async_barrier.c \
	isa/lower/select/async_bulk.c \
	isa/lower/select/async_copy.c \
	isa/lower/select/builder.c \
	isa/lower/select/call.c \
	isa/lower/select/control.c \
	isa/lower/select/direct.c \
	isa/lower/select/matrix_form.c \
	isa/lower/select/matrix_mma.c \
	isa/lower/select/matrix_move.c \
	isa/lower/select/matrix_product.c \
	isa/lower/select/matrix_wmma.c \
	isa/lower/select/memory.c \
	isa/lower/select/modifiers.c \
	isa/lower/select/move.c \
	isa/lower/select/multimem.c \
	isa/lower/select/operands.c \
	isa/lower/select/special.c \
	isa/lower/select/texture.c \
	isa/lower/select/warp.c \
	$(NULL)

# Compiled once.
exec_sources = \
	isa/exec/arith_mufu_tables.c \
	isa/exec/async/bulk.c \
	isa/exec/async/cluster.c \
	isa/exec/async/mbarrier.c \
	isa/exec/async/tensor.c \
	isa/exec/atomic.c \
	isa/exec/barrier.c \
	isa/exec/block.c \
	isa/exec/bounds.c \
	isa/exec/core.c \
	isa/exec/fault.c \
	isa/exec/format.c \
	isa/exec/global_memory.c \
	isa/exec/grid.c \
	isa/exec/heap.c \
	isa/exec/members.c \
	isa/exec/paths.c \
	isa/exec/shortcut.c \
	isa/exec/spin.c \
	isa/exec/store_buffer.c \
	isa/exec/texture/channel.c \
	isa/exec/texture/detail.c \
	isa/exec/texture/fetch.c \
	isa/exec/texture/filter.c \
	isa/exec/texture/footprint.c \
	isa/exec/texture/object.c \
	isa/exec/texture/surface.c \
	isa/exec/warp.c \
	$(NULL)

# The files that define EXEC functions: compiled portable, and again for AVX2.
exec_op_sources = \
	isa/exec/address.c \
	isa/exec/arith_bits.c \
	isa/exec/arith_convert.c \
	isa/exec/arith_f32.c \
	isa/exec/arith_f64.c \
	isa/exec/arith_half.c \
	isa/exec/arith_integer.c \
	isa/exec/arith_mufu.c \
	isa/exec/arith_routine.c \
	isa/exec/arith_video.c \
	isa/exec/async/copy.c \
	isa/exec/async/ops.c \
	isa/exec/collective.c \
	isa/exec/control.c \
	isa/exec/memory.c \
	isa/exec/multimem.c \
	isa/exec/run_loop.c \
	isa/exec/system.c \
	isa/exec/tensor/dmma.c \
	isa/exec/tensor/float_product.c \
	isa/exec/tensor/integer_product.c \
	isa/exec/tensor/mma.c \
	isa/exec/tensor/move.c \
	isa/exec/tensor/quad_pairs.c \
	isa/exec/texture/ops.c \
	$(NULL)

host_sources = \
	sim/host/batch.c \
	sim/host/files.c \
	sim/host/interrupt.c \
	sim/host/json.c \
	sim/host/progress.c \
	sim/host/memory.c \
	sim/host/spool.c \
	$(NULL)

config_sources = \
	sim/config/conflicts.c \
	sim/config/ini_file.c \
	sim/config/input.c \
	sim/config/keys.c \
	sim/config/load.c \
	sim/config/policies.c \
	sim/config/presets.c \
	sim/config/wiring.c \
	$(NULL)

stats_sources = \
	sim/stats/database.c \
	sim/stats/file_tables.c \
	sim/stats/instruction_table.c \
	sim/stats/link_tables.c \
	sim/stats/metrics.c \
	sim/stats/packed_run.c \
	sim/stats/schema.c \
	sim/stats/series.c \
	sim/stats/sql.c \
	sim/stats/trace_table.c \
	sim/stats/traffic.c \
	sim/stats/merge.c \
	sim/stats/quantity.c \
	$(NULL)

sm_sources = \
	sim/hooks/cache_hooks.c \
	sim/hooks/roster.c \
	sim/policy/registry.c \
	sim/sm/async.c \
	sim/sm/blocks.c \
	sim/sm/copy_engine.c \
	sim/sm/decode.c \
	sim/sm/digest.c \
	sim/sm/fetch.c \
	sim/sm/hooks.c \
	sim/sm/hooks_issue.c \
	sim/sm/hooks_l1.c \
	sim/sm/hooks_view.c \
	sim/sm/issue.c \
	sim/sm/lsu.c \
	sim/sm/occupancy.c \
	sim/sm/room.c \
	sim/sm/sm.c \
	sim/sm/stalls.c \
	sim/sm/tenant.c \
	sim/sm/tensor.c \
	sim/sm/tensor_cost.c \
	sim/sm/trace.c \
	sim/sm/warm.c \
	sim/sm/warp_slot.c \
	$(NULL)

memory_sources = \
	sim/memory/cache.c \
	sim/memory/coalescer.c \
	sim/memory/constant_cache.c \
	sim/memory/crossbar.c \
	sim/memory/dram.c \
	sim/memory/l1.c \
	sim/memory/l2.c \
	sim/memory/partition.c \
	sim/memory/shared_banks.c \
	sim/memory/waiting_room.c \
	$(NULL)

fabric_sources = \
	sim/fabric/agenda.c \
	sim/fabric/copies.c \
	sim/fabric/fabric.c \
	sim/fabric/link.c \
	sim/fabric/network.c \
	sim/fabric/remote.c \
	$(NULL)

device_sources = \
	sim/device/chip.c \
	sim/device/copies.c \
	sim/device/deadlock.c \
	sim/device/dispatcher.c \
	sim/device/estimate.c \
	sim/device/extrapolate.c \
	sim/device/functional.c \
	sim/device/launch.c \
	sim/device/memory.c \
	sim/device/module.c \
	sim/device/multicast.c \
	sim/device/picks.c \
	sim/device/placer.c \
	sim/device/repeats.c \
	sim/device/resolve.c \
	sim/device/run.c \
	sim/device/streams.c \
	sim/device/system.c \
	sim/device/timed.c \
	sim/device/wait.c \
	sim/device/windows.c \
	sim/device/workers.c \
	$(NULL)

# Files that register themselves, and that nothing refers to. The registry itself does not belong here.
policy_sources = \
	sim/policy/bypass_range.c \
	sim/policy/cawa.c \
	sim/policy/ccws.c \
	sim/policy/fifo.c \
	sim/policy/gto.c \
	sim/policy/gtob.c \
	sim/policy/gty.c \
	sim/policy/locality.c \
	sim/policy/lrr.c \
	sim/policy/lru.c \
	sim/policy/next_line.c \
	sim/policy/oldest.c \
	sim/policy/random.c \
	sim/policy/round_robin.c \
	sim/policy/rrip.c \
	sim/policy/stride.c \
	sim/policy/swl.c \
	sim/policy/throttle.c \
	sim/policy/two_level.c \
	$(NULL)

workload_sources = \
	sim/workload/arguments.c \
	sim/workload/array_file.c \
	sim/workload/buffer.c \
	sim/workload/check.c \
	sim/workload/dataflow.c \
	sim/workload/draft.c \
	sim/workload/element.c \
	sim/workload/expand.c \
	sim/workload/fill.c \
	sim/workload/guess.c \
	sim/workload/instance.c \
	sim/workload/names.c \
	sim/workload/step.c \
	sim/workload/tensor_map.c \
	sim/workload/texture.c \
	sim/workload/workload.c \
	$(NULL)

program_sources = \
	sim/program/binary.c \
	sim/program/bypass.c \
	sim/program/capture.c \
	sim/program/capture_text.c \
	sim/program/fatbin.c \
	sim/program/guest.c \
	sim/program/image.c \
	sim/program/journal.c \
	sim/program/link.c \
	sim/program/reach.c \
	sim/program/selection.c \
	sim/program/settings.c \
	$(NULL)

hardware_sources = \
	sim/hardware/cases.c \
	sim/hardware/driver.c \
	sim/hardware/execution.c \
	sim/hardware/fixed_memory.c \
	sim/hardware/judge.c \
	sim/hardware/output.c \
	sim/hardware/profiler.c \
	sim/hardware/record.c \
	sim/hardware/record_file.c \
	sim/hardware/recorded_metrics.c \
	sim/hardware/report_data.c \
	sim/hardware/report_page.c \
	sim/hardware/report_plot.c \
	sim/hardware/report_table.c \
	sim/hardware/simulation.c \
	sim/hardware/statistics.c \
	sim/hardware/validate.c \
	sim/hardware/worker.c \
	$(NULL)

compare_sources = \
	sim/compare/compare.c \
	sim/compare/explain.c \
	sim/compare/limit.c \
	sim/compare/match.c \
	sim/compare/output.c \
	sim/compare/snapshot.c \
	sim/compare/snapshot_database.c \
	$(NULL)

format_sources = \
	sim/format/chart.c \
	sim/format/config_json.c \
	sim/format/csv.c \
	sim/format/table.c \
	sim/format/xml.c \
	$(NULL)

sweep_sources = \
	sim/sweep/axes.c \
	sim/sweep/chart.c \
	sim/sweep/fingerprint.c \
	sim/sweep/local.c \
	sim/sweep/results.c \
	sim/sweep/slurm.c \
	sim/sweep/store.c \
	sim/sweep/tables.c \
	sim/sweep/tasks.c \
	$(NULL)

calibrate_sources = \
	sim/calibrate/benchmarks.c \
	sim/calibrate/config_text.c \
	sim/calibrate/measure.c \
	sim/calibrate/real_machine.c \
	sim/calibrate/simulated_machine.c \
	sim/calibrate/solve.c \
	sim/calibrate/survey.c \
	$(NULL)

cli_sources = \
	sim/cli/arguments.c \
	sim/cli/calibrate.c \
	sim/cli/compile.c \
	sim/cli/graph.c \
	sim/cli/init.c \
	sim/cli/json.c \
	sim/cli/main.c \
	sim/cli/nvcc.c \
	sim/cli/options.c \
	sim/cli/plan.c \
	sim/cli/record.c \
	sim/cli/report.c \
	sim/cli/report_input.c \
	sim/cli/run.c \
	sim/cli/run_process.c \
	sim/cli/run_summary.c \
	sim/cli/simulate.c \
	sim/cli/summary.c \
	sim/cli/system_summary.c \
	sim/cli/trace.c \
	sim/cli/validate.c \
	sim/cli/words.c \
	sim/cli/plugin.c \
	sim/cli/plugin_texts.c \
	sim/cli/sweep.c \
	sim/cli/sweep_points.c \
	sim/cli/compare.c \
	sim/cli/export.c \
	$(NULL)

# ---- Tests
# Each is a Check program made from the .c file of its name: see tests/support.h. To build and run one:
#     make tests/unit/test_AREA && tests/unit/test_AREA

unit_tests = \
	tests/fabric/test_links \
	tests/lower/test_passes \
	tests/lower/test_random_programs \
	tests/lower/test_selection \
	tests/unit/test_hardware \
	tests/unit/test_ptx \
	tests/unit/test_ptx_errors \
	tests/unit/test_opcodes \
	tests/unit/test_launch_file \
	tests/unit/test_database \
	tests/unit/test_workers \
	tests/unit/test_spool \
	tests/unit/test_dataflow \
	tests/unit/test_config \
	$(NULL)

# These run a few lines of PTX through the library: see tests/bench.h.
core_tests = \
	tests/core/test_banks \
	tests/core/test_caches \
	tests/core/test_estimates \
	tests/core/test_execution \
	tests/core/test_faults \
	tests/core/test_memory_timing \
	tests/core/test_occupancy \
	tests/core/test_ordering \
	tests/core/test_pipes \
	tests/core/test_schedulers \
	tests/core/test_whole_warps \
	tests/policy/test_policies \
	tests/core/test_statistics \
	tests/core/test_streams \
	tests/core/test_system \
	$(NULL)

# These run the gpusim command.
command_tests = \
	tests/differential/test_arithmetic \
	tests/differential/test_async \
	tests/differential/test_differential \
	tests/command/test_async \
	tests/hardware/test_calibrate \
	tests/hardware/test_record \
	tests/hardware/test_validate \
	tests/command/test_simulate \
	tests/policy/test_plugins \
	tests/command/test_printf \
	tests/report/test_report \
	tests/report/test_trace \
	tests/program/test_images \
	tests/command/test_bare_kernel \
	tests/command/test_tensor_timing \
	tests/command/test_tensor_values \
	tests/texture/test_texture \
	tests/command/test_compare \
	tests/command/test_sweep \
	$(NULL)

# These take minutes under the sanitizers, and are about figures and pages, not about memory.
if !SANITIZERS
command_tests += \
	tests/command/test_pages \
	tests/command/test_slurm \
	tests/differential/test_tensor_rates \
	tests/fabric/test_systems \
	tests/hardware/test_presets \
	$(NULL)
endif

# Helpers that any test may call.
test_support_sources = \
	tests/lower/lowering.c \
	tests/main.c \
	tests/texture/cases.c \
	tests/support.c \
	tests/query.c \
	tests/report/runs.c \
	tests/bench.c \
	$(NULL)

# ---- Flags

AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE $(DEPS_CFLAGS) $(host_cppflags)
WARNINGS = -Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wno-psabi $(WERROR_CFLAGS)
# No contraction anywhere: a result must not depend on whether the host has a fused multiply-add.
AM_CFLAGS = -std=c11 -O2 -pthread -fPIC -fvisibility=hidden -fno-semantic-interposition -ffp-contract=off $(WARNINGS)
EXEC_CFLAGS = $(AM_CFLAGS) -O3 -fno-math-errno
# With any older tuning, gcc copies a register in halves, and the next op's wide read of those stalls the host.
AVX2_CFLAGS = -DEXEC_AVX2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mtune=skylake-avx512
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# Optimising instrumented code takes longer than all that the tests spend in these.
if SANITIZERS
$(addsuffix /%.$(OBJEXT),tests $(addprefix sim/,calibrate cli compare cuda format hardware program report sweep)): CFLAGS += -O0
endif

# Only the files that need to know where things are get told, so that the other objects suit any folder.
PATH_DEFINES = -DSOURCE_DIR='"$(abs_srcdir)"' -DBUILD_DIR='"$(abs_builddir)"' -DDATA_DIR='"$(pkgdatadir)"' \
	-DINCLUDE_DIR='"$(pkgincludedir)"' -DLIB_DIR='"$(pkglibdir)"'
sim/config/presets.$(OBJEXT) tests/support.$(OBJEXT): AM_CPPFLAGS += $(PATH_DEFINES)

# ---- The library and the command

noinst_LIBRARIES = libgpusim.a libgpusim-policies.a
libgpusim_a_SOURCES = $(isa_sources) $(ptx_sources) $(lower_sources) $(exec_sources) $(config_sources) \
	$(stats_sources) $(sm_sources) $(memory_sources) $(device_sources) $(workload_sources) $(hardware_sources) \
	$(calibrate_sources)
libgpusim_a_SOURCES += $(program_sources)
libgpusim_a_SOURCES += $(fabric_sources) $(host_sources)
libgpusim_a_SOURCES += $(compare_sources) $(format_sources) $(sweep_sources)
libgpusim_a_LIBADD = $(libportable_a_OBJECTS)
EXTRA_libgpusim_a_DEPENDENCIES = $(libgpusim_a_LIBADD)
libgpusim_policies_a_SOURCES = $(policy_sources)
libgpusim_policies_a_CPPFLAGS = $(AM_CPPFLAGS) -DPOLICY_IS_SHIPPED

# These two archives are never made: they name the objects of the two builds of the ops.
EXTRA_LIBRARIES = libportable.a libavx2.a
libportable_a_SOURCES = $(exec_op_sources)
libportable_a_CFLAGS = $(EXEC_CFLAGS)
libavx2_a_SOURCES = $(exec_op_sources)
libavx2_a_CFLAGS = $(EXEC_CFLAGS) $(AVX2_CFLAGS)
if X86_64
libgpusim_a_LIBADD += $(libavx2_a_OBJECTS)
host_cppflags = -DHAVE_EXEC_AVX2
endif

# A linker drops the archive members that nothing refers to, so the policies are linked as objects.
GPUSIM_LIBS = $(libgpusim_policies_a_OBJECTS) libgpusim.a $(DEPS_LIBS)

bin_PROGRAMS = gpusim
include sim/report/Makefile.inc
gpusim_SOURCES = $(cli_sources) $(report_sources)
gpusim_LDADD = $(GPUSIM_LIBS)

# Without libtool, a shared library is a program that is linked with -shared. It exports what the public headers mark.
# Their structs are open, and grow with the tables of keys and counters, so each minor version has a soname of its own.
public_headers = sim/device/system.h sim/stats/metrics.h
sharedexecdir = $(libdir)
sharedexec_PROGRAMS = libgpusim.so.0.1
libgpusim_so_0_1_SOURCES = $(ptx_sources) $(config_sources) $(device_sources) sim/stats/metrics.c
libgpusim_so_0_1_LDADD = $(GPUSIM_LIBS)
EXTRA_libgpusim_so_0_1_DEPENDENCIES = sim/libgpusim.map
libgpusim_so_0_1_LDFLAGS = $(AM_LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,-Bsymbolic-functions \
	-Wl,--version-script,$(srcdir)/sim/libgpusim.map

# ---- Installation: see docs/install.md

nodist_man1_MANS = gpusim.1
CLEANFILES = gpusim.1
gpusim.1: docs/manual.sh docs/gpusim.1.in gpusim$(EXEEXT)
	$(AM_V_GEN)$(SHELL) $(srcdir)/docs/manual.sh ./gpusim $(srcdir)/docs/gpusim.1.in >$@.new && mv $@.new $@

completiondir = $(datadir)/bash-completion/completions
pkgconfigdir = $(libdir)/pkgconfig
installed_data = configs/*.ini configs/nvlink/*.ini workloads/demo/* workloads/micro/*
installed_docs = LICENSE *.md docs/*.md docs/*.png docs/*.svg docs/labs/*.md examples/*.c
# Those for plug-ins and for `gpusim nvcc`, and the library's with all that they include.
installed_headers = sim/policy/policy.h sim/program/old_cuda/*.h \
	$$($(CC) -I. $(DEPS_CFLAGS) -MM $(public_headers) | grep -oE '(isa|sim)/[^ ]+')

# $(call install_files,FOLDER,FILES) copies files of the source tree to the same paths under a folder.
install_files = (cd $(srcdir) && ls -d $2) | sort -u | while read -r file; do \
	$(INSTALL_DATA) -D $(srcdir)/$$file "$(DESTDIR)$1/$$file" || exit; done
install-data-local:
	$(AM_V_at)$(call install_files,$(pkgdatadir),$(installed_data))
	$(AM_V_at)$(call install_files,$(docdir),$(installed_docs))
	$(AM_V_at)$(call install_files,$(pkgincludedir),$(installed_headers))
	$(INSTALL_DATA) -D $(srcdir)/sim/cli/completion.bash "$(DESTDIR)$(completiondir)/gpusim"
	printf '%s\n' "includedir=$(pkgincludedir)" "libdir=$(libdir)" "version=$(VERSION)" | cat - $(srcdir)/sim/gpusim.pc.in | \
		$(INSTALL_DATA) -D /dev/stdin "$(DESTDIR)$(pkgconfigdir)/gpusim.pc"
install-exec-hook:
	ln -sf $(sharedexec_PROGRAMS) "$(DESTDIR)$(libdir)/libgpusim.so"
uninstall-local:
	rm -rf "$(DESTDIR)$(pkgdatadir)/configs" "$(DESTDIR)$(pkgdatadir)/workloads" "$(DESTDIR)$(pkgincludedir)/isa" \
		"$(DESTDIR)$(pkgincludedir)/sim" "$(DESTDIR)$(docdir)/docs" "$(DESTDIR)$(docdir)/examples"
	rm -f "$(DESTDIR)$(docdir)/LICENSE" "$(DESTDIR)$(docdir)/README.md" "$(DESTDIR)$(completiondir)/gpusim" \
		"$(DESTDIR)$(pkgconfigdir)/gpusim.pc" "$(DESTDIR)$(libdir)/libgpusim.so"

# Whole folders, so that no header or table can be forgotten. In EXTRA_DIST, their namesakes in the build folder would be
# shipped too, as they are if the build is made in place.
EXTRA_DIST = .clang-format .clang-tidy LICENSE bootstrap
dist-hook:
	@test "$$(cd $(srcdir) && pwd -P)" != "$$(pwd -P)" || { echo "Make the tarball in a build folder of its own"; exit 1; }
	chmod -R u+w "$(distdir)"
	cp -RpL $(addprefix $(srcdir)/,configs debian docs examples isa sim tests workloads) "$(distdir)"
	chmod -R u+w "$(distdir)"
	find "$(distdir)" \( -name __pycache__ -o -name 'gpusim.db*' \) -prune -exec rm -rf {} +

# ---- Generated files that are committed

generated_pages = config-keys instruction-table metrics schema
noinst_PROGRAMS = docs/generate
docs_generate_LDADD = $(GPUSIM_LIBS)

.PHONY: docs check-docs ptx
docs: docs/generate$(EXEEXT)
	$(AM_V_at)for page in $(generated_pages); do docs/generate $$page >$(srcdir)/docs/$$page.md || exit; done
check-docs: docs/generate$(EXEEXT)
	$(AM_V_at)for page in $(generated_pages); do docs/generate $$page | cmp -s - $(srcdir)/docs/$$page.md || \
		{ echo "docs/$$page.md is out of date: run make docs"; exit 1; }; done
ptx:
	$(AM_V_at)cd $(srcdir) && workloads/regenerate workloads/*/*.cu $$(find workloads/labs -name '*.cu' -type f)

# ---- Checks

check_LIBRARIES = tests/libsupport.a
tests_libsupport_a_SOURCES = $(test_support_sources)
check_PROGRAMS = $(unit_tests) $(core_tests) $(command_tests)
LDADD = tests/libsupport.a $(GPUSIM_LIBS) $(CHECK_LIBS)
TESTS = $(unit_tests) $(core_tests) $(command_tests)

# What the tests of `gpusim record` load in place of a GPU's driver.
check_DATA = tests/hardware/mock_driver.so
MOSTLYCLEANFILES = $(check_DATA)
tests/hardware/mock_driver.so: tests/hardware/mock_driver.c sim/hardware/driver_api.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(COMPILE) -fvisibility=default -shared $< -o $@

# The differential cases are generated, and only their records are kept: see docs/instructions.md.
check_DATA += tests/differential/cases/cases.txt
tests/differential/cases/cases.txt: $(wildcard $(srcdir)/tests/differential/*.py) tests/differential/census.txt
	$(AM_V_GEN)rm -rf $(@D) && python3 -B $(srcdir)/tests/differential/generate.py $(@D)
check_DATA += tests/differential/rates/hopper.forms
tests/differential/rates/hopper.forms: $(wildcard $(srcdir)/tests/differential/*.py)
	$(AM_V_GEN)rm -rf $(@D) && python3 -B $(srcdir)/tests/differential/matrix_rates.py $(@D)
clean-local:
	rm -rf tests/differential/cases tests/differential/rates tests/fuzz/seeds

# Built by `make check`, but only run by `make bench`: it times the host.
check_PROGRAMS += tests/benchmark/tensor_rate
tests_benchmark_tensor_rate_LDADD = $(GPUSIM_LIBS)

# The tests that share work among threads, for a build with --enable-sanitizers=thread. GLib's slice allocator hands
# memory from thread to thread under a lock that the sanitizer cannot see, so malloc takes its place.
thread_tests = $(addprefix tests/,core/test_estimates core/test_faults core/test_ordering core/test_statistics \
	core/test_streams core/test_system policy/test_policies policy/test_plugins command/test_async \
	command/test_printf report/test_trace unit/test_launch_file unit/test_workers)
.PHONY: check-threads
check-threads: gpusim$(EXEEXT) $(thread_tests)
	@status=0; for test in $(thread_tests); do \
		G_SLICE=always-malloc TSAN_OPTIONS="halt_on_error=1 $$TSAN_OPTIONS" $$test || status=1; done; exit $$status

.PHONY: bench
bench: gpusim$(EXEEXT) tests/benchmark/tensor_rate$(EXEEXT)
	python3 $(srcdir)/tests/benchmark/speed.py ./gpusim $(srcdir)/workloads
	python3 $(srcdir)/tests/benchmark/modules.py ./gpusim
	tests/benchmark/tensor_rate
	python3 $(srcdir)/tests/benchmark/systems.py ./gpusim $(srcdir)/workloads

# Holds every recorded workload against the hardware. The limits are the figures of docs/accuracy.md, rounded up, so that
# they cannot grow; lower them as the model improves. $(call validate_sets,NAME,MEAN,WORST,SETS) writes NAME.json and .xml.
validate_sets = ./gpusim validate --no-db --json-file $1.json --junit $1.xml --max-mean-error $2 --max-error $3 \
	$(VALIDATE_FLAGS) $(addprefix $(srcdir)/workloads/,$4)
MOSTLYCLEANFILES += validate*.json validate*.xml
.PHONY: validate
validate: gpusim$(EXEEXT)
	$(call validate_sets,validate,6.6,26,apps more pressure shapes speed tensor)
	$(call validate_sets,validate-stress,7.1,35,kernels streams)
	$(call validate_sets,validate-held-out,7.4,26,held-out)

include sim/cuda/Makefile.inc
include tests/cuda/Makefile.inc
include tests/program/Makefile.inc
include tests/release/Makefile.inc
include tests/fuzz/Makefile.inc

c_files = $(shell cd $(srcdir) && find isa sim tests docs examples -name '*.c')
h_files = $(shell cd $(srcdir) && find isa sim tests -name '*.h')
python_files = $(shell cd $(srcdir) && find isa sim tests workloads docs -name '*.py' 2>/dev/null)

# `make tidy/sim/config/load.c` checks one file.
.PHONY: lint check-format check-javascript check-python tidy
lint: check-docs check-format check-javascript check-python tidy
check-format:
	$(AM_V_at)cd $(srcdir) && clang-format --dry-run --Werror $(c_files) $(h_files)
check-python:
	$(AM_V_at)cd $(srcdir) && $(if $(python_files),mypy --strict --cache-dir $(abs_builddir)/mypy $(python_files),true)
tidy: $(addprefix tidy/,$(c_files))
tidy/%.c:
	$(AM_V_GEN)clang-tidy --quiet $(srcdir)/$*.c -- -std=c11 $(DEFS) $(AM_CPPFLAGS) $(PATH_DEFINES) $(WARNINGS) \
		-fno-caret-diagnostics
