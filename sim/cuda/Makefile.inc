# The stand-ins for CUDA's libraries: see sim/cuda/api.h.

cuda_driver_sources = \
	sim/cuda/driver/array.c \
	sim/cuda/driver/call.c \
	sim/cuda/driver/capture.c \
	sim/cuda/driver/context.c \
	sim/cuda/driver/copy.c \
	sim/cuda/driver/device.c \
	sim/cuda/driver/entry_points.c \
	sim/cuda/driver/event.c \
	sim/cuda/driver/executable.c \
	sim/cuda/driver/fill.c \
	sim/cuda/driver/function.c \
	sim/cuda/driver/graph.c \
	sim/cuda/driver/launch.c \
	sim/cuda/driver/memory.c \
	sim/cuda/driver/module.c \
	sim/cuda/driver/names.c \
	sim/cuda/driver/node.c \
	sim/cuda/driver/occupancy.c \
	sim/cuda/driver/older.c \
	sim/cuda/driver/pointer.c \
	sim/cuda/driver/pool.c \
	sim/cuda/driver/stream.c \
	sim/cuda/driver/tensor_map.c \
	sim/cuda/driver/texture.c \
	sim/cuda/driver/user_object.c \
	sim/cuda/driver/wait.c \
	sim/cuda/driver/work.c \
	sim/cuda/error_words.c \
	sim/cuda/texel_formats.c \
	$(NULL)

cuda_runtime_sources = \
	sim/cuda/error_words.c \
	sim/cuda/runtime/array.c \
	sim/cuda/runtime/copy.c \
	sim/cuda/runtime/device.c \
	sim/cuda/runtime/errors.c \
	sim/cuda/runtime/graph.c \
	sim/cuda/runtime/launch.c \
	sim/cuda/runtime/library.c \
	sim/cuda/runtime/memory.c \
	sim/cuda/runtime/names.c \
	sim/cuda/runtime/registry.c \
	sim/cuda/runtime/stream.c \
	sim/cuda/runtime/texture.c \
	sim/cuda/texel_formats.c \
	$(NULL)

.PHONY: stand-ins
if HAVE_CUDA
# Without libtool, a shared library is a program that is linked with -shared.
cudaexecdir = $(pkglibdir)
cudaexec_PROGRAMS = sim/cuda/lib/libcuda.so.1 sim/cuda/lib/libcudart.so.12 sim/cuda/lib/libcudart.so.13
stand_in_flags = $(AM_LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,-Bsymbolic-functions -Wl,-z,nodelete \
	-Wl,--exclude-libs,ALL
# The real runtime gives all its symbols its own name as their version.
runtime_flags = $(stand_in_flags) -Wl,--default-symver -Wl,-rpath,'$$ORIGIN'

sim_cuda_lib_libcuda_so_1_SOURCES = $(cuda_driver_sources)
sim_cuda_lib_libcuda_so_1_LDADD = $(GPUSIM_LIBS)
sim_cuda_lib_libcuda_so_1_LDFLAGS = $(stand_in_flags)
sim_cuda_lib_libcudart_so_12_SOURCES = $(cuda_runtime_sources) sim/cuda/runtime/version_12.c
sim_cuda_lib_libcudart_so_12_LDADD = sim/cuda/lib/libcuda.so.1 $(DEPS_LIBS)
sim_cuda_lib_libcudart_so_12_LDFLAGS = $(runtime_flags)
sim_cuda_lib_libcudart_so_13_SOURCES = $(cuda_runtime_sources) sim/cuda/runtime/version_13.c
sim_cuda_lib_libcudart_so_13_LDADD = sim/cuda/lib/libcuda.so.1 $(DEPS_LIBS)
sim_cuda_lib_libcudart_so_13_LDFLAGS = $(runtime_flags)

stand-ins: $(cudaexec_PROGRAMS)

sim/cuda/%.$(OBJEXT) tidy/sim/cuda/%.c: private AM_CPPFLAGS += -I. -isystem $(CUDA_INCLUDE_DIR)

# ---- Tables that are read from the toolkit

cuda_tables = $(addprefix sim/cuda/,driver_names.def driver_errors.def driver_versions.def runtime_names.def \
	runtime_errors.def)
MOSTLYCLEANFILES += $(cuda_tables) sim/cuda/list_errors
$(sim_cuda_lib_libcuda_so_1_OBJECTS) $(sim_cuda_lib_libcudart_so_13_OBJECTS) \
	$(addprefix tidy/,$(cuda_driver_sources) $(cuda_runtime_sources)): | $(cuda_tables)

list_names = $(MKDIR_P) $(@D) && nm -D --defined-only $< | sed -nE 's/^.* T (_*cu[A-Za-z0-9_]*).*/\1/p' | \
	sed -E 's/(.*)(_pt(sz|ds))$$/PER_THREAD(\1, \2)/; t; s/.*/UNSUPPORTED(&)/' >$@
sim/cuda/driver_names.def: $(CUDA_LIB_DIR)/stubs/libcuda.so
	$(AM_V_GEN)$(list_names)
sim/cuda/runtime_names.def: $(CUDA_LIB_DIR)/libcudart.so
	$(AM_V_GEN)$(list_names)
sim/cuda/driver_errors.def: $(CUDA_INCLUDE_DIR)/cuda.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -nE 's/^ *(CUDA_(SUCCESS|ERROR_[A-Z0-9_]*)) *=.*/{ \1, "\1" },/p' $< >$@
sim/cuda/driver_versions.def: $(CUDA_INCLUDE_DIR)/cudaTypedefs.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -nE 's/.*\*PFN_(cu[A-Za-z0-9]*)_v([0-9]+)\).*/{ "\1", \2 },/p' $< | sort -u >$@
sim/cuda/runtime_errors.def: sim/cuda/list_errors.c
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CC) -isystem $(CUDA_INCLUDE_DIR) $< -L$(CUDA_LIB_DIR) -lcudart \
		-o sim/cuda/list_errors && LD_LIBRARY_PATH=$(CUDA_LIB_DIR) sim/cuda/list_errors >$@.new && mv $@.new $@
else
tidy/sim/cuda/%.c:
	@echo "$(@:tidy/%=%) is not checked: configure found no CUDA Toolkit"
endif
