#include "sim/stats/instruction_table.h"

#include <math.h>
#include <string.h>

enum { MAX_QUOTED_BYTES = 200 }; /* of a PTX line */

typedef struct {
    const char *text;
    const PtxInstruction *instruction; /* or NULL */
} PtxLine;

GArray *instruction_table_index(const PtxModule *module)
{
    GArray *lines = g_array_new(FALSE, TRUE, sizeof(PtxLine));
    g_array_set_size(lines, 1);
    for (const char *text = module->text; *text;) {
        PtxLine line = { .text = text };
        g_array_append_val(lines, line);
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    for (uint32_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = module->functions[i];
        for (uint32_t j = 0; j < function->instruction_count; j++)
            if (function->instructions[j].line < lines->len)
                g_array_index(lines, PtxLine, function->instructions[j].line).instruction = &function->instructions[j];
    }
    return lines;
}

/* The columns text, opcode, access_bytes and target. */
static void bind_op(Sql *sql, const OpResult *op)
{
    sql_text(sql, op->text);
    sql_text(sql, opcode_info[op->opcode].name);
    sql_integer(sql, op->access_bytes);
    sql_real(sql, op->target < 0 ? NAN : (double)op->target);
}

/* The columns ptx_line, ptx, source_file and source_line. */
static void bind_origin(Sql *sql, const PtxModule *module, const GArray *lines, uint32_t ptx_line)
{
    PtxLine line = g_array_index(lines, PtxLine, ptx_line < lines->len ? ptx_line : 0);
    const char *text = line.text ? line.text + strspn(line.text, " \t") : NULL;
    size_t bytes = 0;
    while (text && bytes < MAX_QUOTED_BYTES && !strchr("\r\n", text[bytes]))
        bytes++;
    PtxSource source = line.instruction ? line.instruction->source : (PtxSource){ 0 };

    sql_real(sql, ptx_line ? (double)ptx_line : NAN);
    sql_text_bytes(sql, text, bytes);
    sql_text(sql, source.line ? ptx_source_path(module, source.file) : NULL);
    sql_real(sql, source.line ? (double)source.line : NAN);
}

void instruction_table_add(Sql *sql, int64_t launch_id, const LaunchReport *launch, const GArray *lines)
{
    enum { COLUMNS_BEFORE_STALLS = 17 };
    const LaunchResult *result = &launch->result;
    sql_start_insert(sql, "instructions", COLUMNS_BEFORE_STALLS + STALL_COUNT);
    for (uint32_t op = 0; op < result->op_count; op++) {
        const OpCounters *counts = &result->ops[op].counters;
        uint64_t warp_cycles = 0;
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            warp_cycles += counts->stall_cycles[stall];
        const uint64_t totals[] = { counts->executed,   counts->thread_executed, counts->divergent, counts->sectors,
                                    counts->wavefronts, counts->conflicts,       warp_cycles };

        sql_integer(sql, launch_id);
        sql_integer(sql, op);
        bind_op(sql, &result->ops[op]);
        bind_origin(sql, launch->module, lines, result->ops[op].ptx_line);
        for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
            sql_integer(sql, totals[i]);
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            sql_integer(sql, counts->stall_cycles[stall]);
        sql_step(sql);
    }
}
