/* The start and end of the driver and of each call to it, and its handles. */
#include "sim/cuda/driver/driver.h"

#include <pthread.h>
#include <stdatomic.h>

Driver driver;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint threads_seen, threads_at_lock;
static uint64_t calls_begun;

static _Thread_local struct {
    uint32_t number;
    uint32_t depth; /* calls use each other */
    bool is_in_callback;
} this_thread;

/* ---- Calls */

uint32_t thread_number(void)
{
    if (!this_thread.number)
        this_thread.number = ++threads_seen;
    return this_thread.number;
}

static void take_lock(void)
{
    if (this_thread.depth++)
        return;
    threads_at_lock++;
    pthread_mutex_lock(&lock);
    threads_at_lock--;
    calls_begun++;
}

static Call check_needs(Needs needs)
{
    if (this_thread.is_in_callback)
        return (Call){ .status = CUDA_ERROR_NOT_PERMITTED };
    if (driver.is_closed)
        return (Call){ .status = CUDA_ERROR_DEINITIALIZED };
    if (!driver.guest || guest_is_forked(driver.guest))
        return (Call){ .status = CUDA_ERROR_NOT_INITIALIZED };
    CUcontext context = context_current();
    if (needs == NEEDS_INIT)
        return (Call){ CUDA_SUCCESS, context };
    if (!context)
        return (Call){ .status = CUDA_ERROR_INVALID_CONTEXT };
    if (!context->is_active)
        return (Call){ .status = CUDA_ERROR_CONTEXT_IS_DESTROYED };
    return (Call){ needs == NEEDS_WORKING_CONTEXT ? context->sticky_error : CUDA_SUCCESS, context };
}

Call call_begin(Needs needs)
{
    take_lock();
    return check_needs(needs);
}

bool call_try_begin(void)
{
    this_thread.depth = pthread_mutex_trylock(&lock) == 0;
    return this_thread.depth;
}

void call_end(G_GNUC_UNUSED Call *call)
{
    if (--this_thread.depth == 0)
        pthread_mutex_unlock(&lock);
}

uint64_t call_yield(void)
{
    if (threads_at_lock) {
        pthread_mutex_unlock(&lock);
        while (threads_at_lock) /* the mutex is not fair */
            g_thread_yield();
        pthread_mutex_lock(&lock);
    }
    return calls_begun;
}

bool call_has_company(void)
{
    return threads_seen > 1 || threads_at_lock;
}

void call_back(CUhostFn function, void *user)
{
    this_thread.is_in_callback = true;
    function(user);
    this_thread.is_in_callback = false;
}

/* ---- Handles */

void *object_new(size_t bytes, ObjectKind kind, CUcontext context, GDestroyNotify clear)
{
    Object *object = g_malloc0(bytes);
    *object = (Object){ kind, ++driver.last_id, context, clear };
    g_hash_table_add(driver.objects, object);
    return object;
}

void object_destroy(void *object)
{
    Object *self = object;
    g_hash_table_remove(driver.objects, self);
    if (self->clear)
        self->clear(self);
    g_free(self);
}

bool object_is(const void *handle, ObjectKind kind)
{
    return g_hash_table_contains(driver.objects, handle) && ((const Object *)handle)->kind == kind;
}

static int compare_ids(const void *a, const void *b)
{
    const Object *first = a, *second = b;
    return first->id < second->id ? -1 : 1;
}

/* The oldest go first, and take their parts with them. */
void objects_destroy_with(CUcontext context)
{
    g_autoptr(GList) objects = g_list_sort(g_hash_table_get_keys(driver.objects), compare_ids);
    for (GList *link = objects; link; link = link->next)
        if (g_hash_table_contains(driver.objects, link->data) && ((Object *)link->data)->context == context)
            object_destroy(link->data);
}

/* ---- The driver */

static void open_driver(void)
{
    driver.guest = guest_open();
    driver.system = guest_system(driver.guest);
    driver.config = guest_config(driver.guest);
    driver.objects = g_hash_table_new(NULL, NULL);
    driver.contexts = g_ptr_array_new();
    driver.buffers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    driver.registered = g_ptr_array_new();
    driver.captures = g_ptr_array_new();
    driver.devices = g_new0(Device, system_gpu_count(driver.system));
    for (uint32_t i = 0; i < system_gpu_count(driver.system); i++)
        driver.devices[i].primary = context_new((CUdevice)i);
}

CUresult cuInit(unsigned Flags)
{
    VALID(Flags == 0);
    take_lock();
    if (!driver.guest && !driver.is_closed)
        open_driver();
    Call call = check_needs(NEEDS_INIT);
    call_end(&call);
    return call.status;
}

/* What the program has not destroyed is left to the process's end, as another of its threads may be using it. */
__attribute__((destructor)) static void close_driver(void)
{
    if (!driver.guest || guest_is_forked(driver.guest) || this_thread.depth)
        return;
    wait_stop_watching();
    take_lock();
    guest_close(driver.guest);
    driver.guest = NULL;
    driver.is_closed = true;
    call_end(NULL);
}

void gpusim_cuda_refuse(const char *what)
{
    take_lock();
    guest_refuse(driver.guest, "the program uses %s, which gpusim does not support; docs/cuda.md says what it does",
                 what);
}

void gpusim_cuda_refuse_private_call(const void *return_address)
{
    take_lock();
    guest_refuse_private_call(driver.guest, return_address);
}
