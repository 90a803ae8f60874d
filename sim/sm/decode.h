/* What the config makes of each op of a program, worked out once for a launch. */
#ifndef SIM_SM_DECODE_H
#define SIM_SM_DECODE_H

#include "isa/program.h"
#include "sim/config/config.h"
#include "sim/sm/register_banks.h"
#include "sim/sm/tensor_cost.h"
#include "sim/stats/counters.h"

typedef struct {
    uint32_t latency_cycles, interval_cycles;
    Stall stall; /* of a warp that waits for its result */
} PipeTiming;

PipeTiming pipe_timing(const Config *config, Pipe pipe);

/* What an op needs free in its sub-core to issue: its pipe, or for global and local memory a queue of their own. */
enum { PORT_GLOBAL = PIPE_COUNT, PORT_NONE, PORT_COUNT };

enum { INSTRUCTION_BYTES = 16 };

enum { INLINE_OPERANDS = 5, INLINE_RESULTS = 2, WGMMA_GROUPS = 16 };

/* A scoreboard entry is the cycle at which a register is ready, with the Stall of waiting for it in the low bits, so
 * that the greatest of several gives both. */
enum { STALL_BITS = 5 };

/* Registers and predicates are numbered as places in a warp's scoreboard. Place 0 is always ready, and the one after
 * them is never read: they fill the short lists below, so that most ops need no loop. */
typedef struct {
    uint16_t awaited[INLINE_OPERANDS], results[INLINE_RESULTS]; /* the first few of `places` */
    uint16_t guard;
    uint16_t place_count, result_count;
    uint8_t port;
    uint8_t stall, port_stall; /* of a warp that waits for its result, and for its port */
    bool takes_either_unit;    /* of two for f32 */
    bool is_uniform;           /* a constant load into uniform registers */
    bool has_many_operands;    /* `awaited` and `guard` are not all that it waits for */
    bool awaits_parameters;
    uint32_t index;       /* in the program */
    uint32_t plain_index; /* the same if its issue can be plain (see issue.c), else UINT32_MAX */
    uint32_t latency_cycles, interval_cycles;
    uint32_t hold_cycles[2];     /* before the warp's next instruction, whatever that depends on; [1] after a jump */
    uint32_t guard_delay;        /* added to the guard's scoreboard entry */
    uint32_t constant_address;   /* of an operand among the .const variables, plus one; else 0 */
    uint32_t second_unit_cycles; /* for which its results take the place of the second f32 unit's */
    uint8_t lost_issue_cycles;
    uint8_t weight;
    /* Operands read from all banks, and from each: [1] when the sub-core's last instruction was this warp's last op. */
    uint8_t reads[2];
    uint16_t texture_cycles; /* that the texture unit adds to its latency */
    BankCounts bank_reads[2];
    uint32_t code_line; /* of the instruction cache */
    uint16_t *places;   /* the results, and then the sources */
    const Op *op;
    TensorCost *tensor; /* NULL unless it is a matrix product, or closes a group of them */
} TimedOp;

typedef struct {
    TimedOp *ops;
    uint32_t op_count, code_lines;
    uint32_t scoreboard_places;
    uint32_t wgmma_groups_place; /* the first of WGMMA_GROUPS closed groups, newest first, and then the open one */
} TimedProgram;

TimedProgram *timed_program_new(const Config *config, const Program *program);

/* Once a launch has ended: the counts of an op, and its share of the launch's, that follow from those kept as it ran.
 */
void timed_op_settle(const TimedOp *timed, OpCounters *counters, Counters *total);

void timed_program_free(TimedProgram *timed);

#endif
