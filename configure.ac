AC_INIT([gpusim], [0.1.0])
AC_CONFIG_SRCDIR([sim/device/gpusim.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

# Makefile.am picks the optimisation level for each folder; a -O in CFLAGS overrides it.
: ${CFLAGS=-g}
AC_PROG_CC
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.74 sqlite3 >= 3.38 jansson inih libzstd liblz4 libelf])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([without Check, `make check' will not build])])
AC_CHECK_LIB([iberty], [cplus_demangle], [], [AC_MSG_ERROR([libiberty is missing: install libiberty-dev])])
AC_SEARCH_LIBS([fma], [m])
AC_SEARCH_LIBS([dlopen], [dl])

# The libraries' headers are the system's: their warnings are not ours.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g'`

AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR],
    [the CUDA Toolkit, 12.8 or later, for `gpusim run' (default: that of nvcc, or /usr/local/cuda)])])
AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin:$PATH:/usr/local/cuda/bin])
AC_MSG_CHECKING([for the CUDA Toolkit])
AS_CASE([$with_cuda], [no], [cuda_roots=],
        [""|yes], [cuda_roots="`AS_DIRNAME(["$NVCC"])`/.. /usr/local/cuda /usr"], [cuda_roots=$with_cuda])
for root in $cuda_roots; do
    for target in "$root/targets/$host_cpu-linux" "$root"; do
        for lib in lib64 lib "lib/$host_cpu-linux-gnu"; do
            AS_IF([test -z "$CUDA_LIB_DIR" && test -f "$target/$lib/libcudart.so" &&
                   test -f "$target/$lib/stubs/libcuda.so" && test -f "$target/include/crt/host_defines.h" &&
                   grep -qs PFN_cuEventElapsedTime_v12080 "$target/include/cudaTypedefs.h"],
                  [CUDA_INCLUDE_DIR=`cd "$target/include" && pwd` CUDA_LIB_DIR=`cd "$target/$lib" && pwd`])
        done
    done
done
AC_MSG_RESULT([${CUDA_INCLUDE_DIR:-no}])
AS_IF([test -z "$CUDA_LIB_DIR" && test "${with_cuda:-no}" != no], [AC_MSG_ERROR([no CUDA Toolkit 12.8 or later there])])
AC_SUBST([CUDA_INCLUDE_DIR])
AC_SUBST([CUDA_LIB_DIR])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$CUDA_LIB_DIR"])
AM_CONDITIONAL([HAVE_NVCC], [test -n "$CUDA_LIB_DIR" && test -n "$NVCC"])

AC_ARG_ENABLE([avx2], [AS_HELP_STRING([--disable-avx2], [build only the portable code, as for a host that is not x86-64])])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64 && test "$enable_avx2" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
    [build with ASan and UBSan, or with ThreadSanitizer])], [], [enable_sanitizers=no])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" != no])
AS_CASE([$enable_sanitizers], [no], [],
        [yes], [CFLAGS="$CFLAGS -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"],
        [thread], [CFLAGS="$CFLAGS -O1 -fsanitize=thread"],
        [AC_MSG_ERROR([--enable-sanitizers takes no value, or `thread'])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
