/* What a record keeps of a buffer, and how another run's buffer is graded against that. */
#ifndef SIM_HARDWARE_OUTPUT_H
#define SIM_HARDWARE_OUTPUT_H

#include "sim/host/json.h"
#include "sim/workload/workload.h"

enum { OUTPUT_SAMPLES = 64 };

/* From best to worst. A case is unchecked if its record holds no buffer that was the same on two runs. */
typedef enum { GRADE_EXACT, GRADE_CLOSE, GRADE_UNCHECKED, GRADE_WRONG, GRADE_FAILED, GRADE_COUNT } Grade;

extern const char *const grade_names[GRADE_COUNT];

/* Which of a buffer's `count` elements a sample is. */
uint64_t output_sample_index(uint64_t sample, uint64_t count);

/* {"type", "sha256", "samples", "abs_sum"} */
json_t *output_describe(const BufferSpec *buffer, const void *memory);

/* Whether the PTX has arithmetic whose bits it leaves open: approximate, contractible, or on the Tensor Cores. */
bool output_may_be_close(const PtxModule *module);

/* Exact, close or wrong. Unless exact, `*difference` is set to a description, which the caller frees. */
Grade output_grade(const BufferSpec *buffer, const void *memory, const json_t *recorded, bool may_be_close,
                   char **difference);

/* Describes the first element that differs from the whole of the hardware's buffer; NULL if none does. */
char *output_first_difference(const BufferSpec *buffer, const void *memory, const void *hardware);

#endif
