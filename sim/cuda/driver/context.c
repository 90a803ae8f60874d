/* Contexts: the primary one of each device, those that a program creates, and each thread's stack of them. */
#include "sim/cuda/driver/work.h"

enum { MAX_CONTEXT_DEPTH = 64, CONTEXT_API_VERSION = 3020 };

static _Thread_local struct {
    CUcontext contexts[MAX_CONTEXT_DEPTH];
    uint32_t depth;
} stack;

/* A context's struct is never freed, as other threads may have it on their stacks. */
CUcontext context_new(CUdevice device)
{
    CUcontext context = object_new(sizeof *context, OBJECT_CONTEXT, NULL, NULL);
    context->device = device;
    context->thread_streams = g_hash_table_new(NULL, NULL);
    context->queues = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(driver.contexts, context);
    return context;
}

CUcontext context_current(void)
{
    return stack.depth ? stack.contexts[stack.depth - 1] : NULL;
}

static bool is_primary(CUcontext context)
{
    return driver.devices[context->device].primary == context;
}

static CUresult context_start(CUcontext context)
{
    if (context->is_active)
        return CUDA_SUCCESS;
    REQUIRE(!driver.devices[context->device].is_lost, CUDA_ERROR_DEVICE_UNAVAILABLE);
    context->is_active = true;
    context->gpu = system_gpu(driver.system, (uint32_t)context->device);
    context->legacy_stream = stream_create(context, CU_STREAM_DEFAULT, 0);
    context_reset_limits(context);
    return CUDA_SUCCESS;
}

static void forget_peer(CUcontext context, CUdevice peer)
{
    if ((context->peers & ~driver.devices[context->device].pool_peers) >> peer & 1)
        gpu_set_peer_access(context->gpu, (uint32_t)peer, false);
    context->peers &= ~(UINT64_C(1) << peer);
}

static bool has_active_context(CUdevice device)
{
    for (uint32_t i = 0; i < driver.contexts->len; i++) {
        CUcontext context = driver.contexts->pdata[i];
        if (context->device == device && context->is_active)
            return true;
    }
    return false;
}

static void context_end(CUcontext context)
{
    if (!context->is_active)
        return;
    wait_for_context(context);
    objects_destroy_with(context);
    buffers_release_with(context);
    context_drop_ended_queues(context);
    g_hash_table_remove_all(context->thread_streams);
    for (uint32_t i = 0; i < system_gpu_count(driver.system); i++) {
        forget_peer(context, (CUdevice)i);
        if (is_primary(context))
            forget_peer(driver.devices[i].primary, context->device);
    }
    context->is_active = false;
    if (!has_active_context(context->device)) /* they share the heap */
        gpu_reset_heap(context->gpu);
    driver.devices[context->device].is_lost |= context->sticky_error != CUDA_SUCCESS;
    context->sticky_error = CUDA_SUCCESS;
    context->cache_preference = CU_FUNC_CACHE_PREFER_NONE;
    context->flags = 0;
}

static bool are_context_flags(unsigned flags)
{
    unsigned policy = flags & CU_CTX_SCHED_MASK;
    return !(flags & ~CU_CTX_FLAGS_MASK) && !(policy & (policy - 1));
}

#define CONTEXT(context) REQUIRE(object_is(context, OBJECT_CONTEXT), CUDA_ERROR_INVALID_CONTEXT)

/* ---- Primary contexts */

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    ENTER(NEEDS_INIT);
    VALID(pctx);
    DEVICE(dev);
    TRY(context_start(driver.devices[dev].primary));
    driver.devices[dev].primary_references++;
    *pctx = driver.devices[dev].primary;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    ENTER(NEEDS_INIT);
    DEVICE(dev);
    Device *device = &driver.devices[dev];
    REQUIRE(device->primary_references, CUDA_ERROR_INVALID_CONTEXT);
    if (--device->primary_references == 0) {
        device->is_held_by_runtime = false;
        context_end(device->primary);
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    ENTER(NEEDS_INIT);
    DEVICE(dev);
    context_end(driver.devices[dev].primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice dev, unsigned flags)
{
    ENTER(NEEDS_INIT);
    DEVICE(dev);
    VALID(are_context_flags(flags));
    driver.devices[dev].primary->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT);
    DEVICE(dev);
    SET_IF_ASKED(flags, driver.devices[dev].primary->flags);
    SET_IF_ASKED(active, driver.devices[dev].primary->is_active);
    return CUDA_SUCCESS;
}

CUresult gpusim_cuda_set_device(CUdevice device)
{
    TRY(cuInit(0));
    ENTER(NEEDS_INIT);
    DEVICE(device);
    thread_number();
    Device *state = &driver.devices[device];
    state->primary_references += !state->is_held_by_runtime;
    state->is_held_by_runtime = true;
    TRY(context_start(state->primary));
    return cuCtxSetCurrent(state->primary);
}

CUresult gpusim_cuda_bind(void)
{
    TRY(cuInit(0));
    ENTER(NEEDS_INIT);
    if (!call.context)
        return gpusim_cuda_set_device(0);
    if (call.context->is_active)
        return CUDA_SUCCESS;
    return is_primary(call.context) ? gpusim_cuda_set_device(call.context->device) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

/* ---- Other contexts, and the stack */

CUresult cuCtxCreate_v4(CUcontext *pctx, CUctxCreateParams *ctxCreateParams, unsigned flags, CUdevice dev)
{
    ENTER(NEEDS_INIT);
    DEVICE(dev);
    VALID(pctx && are_context_flags(flags));
    if (ctxCreateParams && (ctxCreateParams->execAffinityParams || ctxCreateParams->cigParams))
        gpusim_cuda_refuse("a context with a part of the GPU");
    *pctx = context_new(dev);
    (*pctx)->flags = flags;
    TRY(context_start(*pctx));
    return cuCtxPushCurrent(*pctx);
}

CUresult cuCtxDestroy(CUcontext ctx)
{
    ENTER(NEEDS_INIT);
    VALID(ctx);
    CONTEXT(ctx);
    REQUIRE(!is_primary(ctx) && ctx->is_active, CUDA_ERROR_INVALID_CONTEXT);
    context_end(ctx);
    stack.depth -= ctx == call.context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    ENTER(NEEDS_INIT);
    VALID(ctx);
    CONTEXT(ctx);
    if (stack.depth == MAX_CONTEXT_DEPTH)
        gpusim_cuda_refuse("a stack of over 64 contexts");
    thread_number();
    stack.contexts[stack.depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    ENTER(NEEDS_INIT);
    REQUIRE(stack.depth, CUDA_ERROR_INVALID_CONTEXT);
    SET_IF_ASKED(pctx, call.context);
    stack.depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    ENTER(NEEDS_INIT);
    if (ctx)
        CONTEXT(ctx);
    stack.depth -= stack.depth > 0;
    return ctx ? cuCtxPushCurrent(ctx) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    ENTER(NEEDS_INIT);
    VALID(pctx);
    *pctx = call.context;
    return CUDA_SUCCESS;
}

/* ---- Queries. Those that take a context mean the current one by NULL. */

static CUresult choose_context(CUcontext *context)
{
    if (!*context)
        *context = context_current();
    CONTEXT(*context);
    return CUDA_SUCCESS;
}

EXPORT(CUresult, cuCtxGetDevice_v2, CUdevice *device, CUcontext context)
{
    ENTER(NEEDS_INIT);
    TRY(choose_context(&context));
    VALID(device);
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    return export_cuCtxGetDevice_v2(device, NULL);
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    ENTER(NEEDS_INIT);
    TRY(choose_context(&ctx));
    VALID(ctxId);
    *ctxId = ctx->object.id;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetApiVersion(CUcontext ctx, unsigned *version)
{
    ENTER(NEEDS_INIT);
    TRY(choose_context(&ctx));
    VALID(version);
    *version = CONTEXT_API_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags)
{
    ENTER(NEEDS_CONTEXT);
    VALID(flags);
    *flags = call.context->flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetFlags(unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    VALID(are_context_flags(flags));
    call.context->flags = flags;
    return CUDA_SUCCESS;
}

EXPORT(CUresult, cuCtxSynchronize_v2, CUcontext context)
{
    ENTER(NEEDS_INIT);
    TRY(choose_context(&context));
    REQUIRE(context->is_active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    TRY(capture_forbid_context(context));
    return wait_for_context(context);
}

CUresult cuCtxSynchronize(void)
{
    return export_cuCtxSynchronize_v2(NULL);
}

/* ---- Peers */

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags)
{
    ENTER(NEEDS_WORKING_CONTEXT);
    CONTEXT(peerContext);
    VALID(Flags == 0);
    int can_access = 0;
    TRY(cuDeviceCanAccessPeer(&can_access, call.context->device, peerContext->device));
    REQUIRE(can_access, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    REQUIRE(!(call.context->peers >> peerContext->device & 1), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    call.context->peers |= UINT64_C(1) << peerContext->device;
    gpu_set_peer_access(call.context->gpu, (uint32_t)peerContext->device, true);
    return CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext peerContext)
{
    ENTER(NEEDS_WORKING_CONTEXT);
    CONTEXT(peerContext);
    REQUIRE(call.context->peers >> peerContext->device & 1, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    TRY(wait_for_context(call.context)); /* what is queued may still need it */
    forget_peer(call.context, peerContext->device);
    return CUDA_SUCCESS;
}
