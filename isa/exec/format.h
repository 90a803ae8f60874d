/* Device printf: a format and its packed arguments, both in the simulated memory, become text. */
#ifndef ISA_EXEC_FORMAT_H
#define ISA_EXEC_FORMAT_H

#include "isa/exec/exec.h"

/* Of a format, a string, and what one thread's call prints. CUDA's buffer has this much for a whole launch. */
enum { PRINTF_MAX_BYTES = 1 << 20 };

/* The generic address space as one thread sees it. */
typedef struct {
    const Warp *warp;
    uint32_t lane;
    uint64_t bad_address; /* after a failure */
    bool is_too_long;     /* that was the failure */
} ThreadMemory;

/* Both append to `text`, and fail on an address that does not exist or on too much text. `result` is what printf
 * returns. */
bool format_read_string(ThreadMemory *memory, uint64_t address, GString *text);
bool format_printf(ThreadMemory *memory, uint64_t format, uint64_t arguments, GString *text, int32_t *result);

#endif
