/* The simulator as a guest in a CUDA program's process: all that the stand-in libraries need of `gpusim run`.
 *
 * `gpusim run` finds the stand-ins in the build tree's sim/cuda/lib, or in PREFIX/lib/gpusim, and puts that folder
 * first in LD_LIBRARY_PATH. A process has one guest, which all of them share. Whatever happens is passed on at once, so
 * the outcome is known also if the program aborts or calls _exit. As with system.h, one thread calls at a time. */
#ifndef SIM_PROGRAM_GUEST_H
#define SIM_PROGRAM_GUEST_H

#include "sim/device/system.h"

typedef struct Guest Guest;

/* Makes the system that `gpusim run` asked for, and begins a run in its database. Call it at the first use of a GPU,
 * not while the program registers its kernels: a program may fork before that, and each child then opens its own. If it
 * fails, as it does outside `gpusim run`, it says why and ends the process. */
Guest *guest_open(void);

/* Call it from the library's destructor. It runs the work that is still queued, ends the database's run, and frees the
 * system and every module. In a child that was forked after guest_open(), it does nothing. */
void guest_close(Guest *guest);

/* Whether this is such a child, in which CUDA's calls fail. */
bool guest_is_forked(const Guest *guest);

System *guest_system(const Guest *guest);
const Config *guest_config(const Guest *guest);

/* ---- Device code. Reading it takes time, so do that when one of its kernels or variables is first used. */

#define GUEST_SIZE_UNKNOWN SIZE_MAX

/* PTX text, a fat binary, an object file or archive that holds some, or the wrapper that __cudaRegisterFatBinary gets.
 * The wrapper of an -rdc program stands for all its files. */
typedef struct {
    const void *data;
    size_t bytes;     /* or GUEST_SIZE_UNKNOWN, where CUDA's interface gives none */
    const char *name; /* for messages; NULL for that of the file which holds `data` */
} GuestImage;

/* Takes from each image the PTX that suits the config's chip best, and links them. The guest owns the module, and the
 * images are not needed again. Its `text` is itself an image. An error's message has the cause and the remedy, and its
 * code is GUEST_ERROR_*. */
const PtxModule *guest_read_images(Guest *guest, const GuestImage *images, uint32_t count, GError **error);

#define GUEST_ERROR g_quark_from_static_string("gpusim-guest-error")

typedef enum {
    GUEST_ERROR_IMAGE,       /* it is no image, or a damaged one */
    GUEST_ERROR_NO_PTX,      /* it has only machine code, which a real GPU would run: refuse it */
    GUEST_ERROR_PTX,         /* its PTX does not parse or link */
    GUEST_ERROR_UNSUPPORTED, /* its PTX is valid, and uses what gpusim lacks: refuse it */
} GuestError;

/* ---- Work */

/* In place of stream_launch(), for a launch that has been checked: it is timed or captured if the user chose it. */
bool guest_launch(Guest *guest, Stream *stream, const Launch *launch, GError **error);

/* In place of system_wait(). False means that a kernel or a copy faulted: that is reported, and system_last_stop() has
 * the details. A deadlock, --max-cycles, --stop-after and an interrupt end the process. */
bool guest_wait(Guest *guest, const Marker *marker, Picoseconds deadline);

/* ---- Messages */

/* Each different text is shown once. */
void guest_warn(Guest *guest, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For what gpusim cannot do: give the cause and the remedy. It ends the process, because few programs check for errors,
 * and `gpusim run` fails with this message. `guest` may be NULL. */
G_GNUC_NORETURN void guest_refuse(Guest *guest, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For cuGetExportTable, the driver's private interface, which only NVIDIA's own runtime and libraries use. The return
 * address tells which of them is in the program. */
G_GNUC_NORETURN void guest_refuse_private_call(Guest *guest, const void *return_address);

/* Whether that caller is a compiler such as NVRTC, which does without the interface if it gets an error. */
bool guest_caller_is_compiler(const void *return_address);

#endif
