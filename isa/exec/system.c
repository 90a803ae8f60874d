/* What a kernel asks of the system: printf, assert, malloc and free. */
#include "isa/exec/address.h"
#include "isa/exec/format.h"

#include <inttypes.h>

static uint64_t read_pair(const Lanes *lanes, const Op *op, uint32_t first, uint32_t lane)
{
    return (uint64_t)source_row(lanes, op->src[first + 1])->u32[lane] << 32 |
           source_row(lanes, op->src[first])->u32[lane];
}

static void call_vprintf(const Op *op, Lanes *lanes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Row counts = { 0 };
    FOR_ACTIVE_LANES (lane, lanes->mask) {
        ThreadMemory memory = { .warp = lanes->warp, .lane = lane };
        if (!format_printf(&memory, read_pair(lanes, op, 0, lane), read_pair(lanes, op, 2, lane), text,
                           &counts.s32[lane])) {
            if (memory.is_too_long)
                exec_fault(lanes, lane, "printf prints at most %d MiB in one call", PRINTF_MAX_BYTES >> 20);
            else
                warp_fault(lanes, FAULT_ADDRESS, lane,
                           "printf reads address 0x%" PRIx64 ", which is outside every allocation", memory.bad_address);
            return;
        }
    }
    Deferred *deferred = journal_open(lanes, op, lanes->mask, NULL);
    deferred->text = g_string_free(g_steal_pointer(&text), false);
    journal_submit(deferred);
    lanes->warp->stores++;
    if (op->dst_count)
        write_row(lanes, op->dst[0], &counts);
}

/* __assertfail(message, file, line, function, character size) */
static void call_assert_fail(const Op *op, Lanes *lanes)
{
    uint32_t lane = first_lane(lanes->mask);
    ThreadMemory memory = { .warp = lanes->warp, .lane = lane };
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) file = g_string_new(NULL);
    g_autoptr(GString) function = g_string_new(NULL);
    format_read_string(&memory, read_pair(lanes, op, 0, lane), message);
    format_read_string(&memory, read_pair(lanes, op, 2, lane), file);
    format_read_string(&memory, read_pair(lanes, op, 5, lane), function);
    warp_fault(lanes, FAULT_ASSERT, lane, "assertion `%s` failed in %s, %s:%u", message->str, function->str, file->str,
               source_row(lanes, op->src[4])->u32[lane]);
}

static void apply_heap_call(Deferred *deferred)
{
    Warp *warp = deferred->warp;
    Row *low = &deferred->data[0], *high = &deferred->data[1];
    FOR_ACTIVE_LANES (lane, deferred->mask) {
        uint64_t value = (uint64_t)high->u32[lane] << 32 | low->u32[lane];
        if (deferred->op->variant == SYSTEM_MALLOC) {
            value = heap_take(warp->grid->setup.heap, value);
        } else if (value && !heap_give(warp->grid->setup.heap, value)) {
            warp->core->op = deferred->op;
            exec_fault(&warp->lanes, lane, "free of 0x%" PRIx64 ", which malloc did not return or is freed already",
                       value);
        }
        low->u32[lane] = (uint32_t)value;
        high->u32[lane] = (uint32_t)(value >> 32);
    }
    journal_result(deferred, 0, low);
    journal_result(deferred, 1, high);
}

EXEC(system_call)
{
    if (op->variant == SYSTEM_VPRINTF) {
        call_vprintf(op, lanes);
    } else if (op->variant == SYSTEM_ASSERT_FAIL) {
        call_assert_fail(op, lanes);
    } else {
        Deferred *deferred = journal_open(lanes, op, lanes->mask, apply_heap_call);
        deferred->data[0] = *source_row(lanes, op->src[0]);
        deferred->data[1] = *source_row(lanes, op->src[1]);
        journal_submit(deferred);
    }
}
