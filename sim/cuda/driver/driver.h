/* The stand-in for libcuda, as its files see it: calls, handles, contexts, memory and streams. */
#ifndef SIM_CUDA_DRIVER_DRIVER_H
#define SIM_CUDA_DRIVER_DRIVER_H

#include "isa/round.h"
#include "sim/cuda/api.h"
#include "sim/program/guest.h"

#define VALID(condition) REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)

/* ---- Handles. Each points to a struct that starts with an Object, and is checked before it is followed. */

typedef enum {
    OBJECT_CONTEXT,
    OBJECT_STREAM,
    OBJECT_EVENT,
    OBJECT_POOL,
    OBJECT_LIBRARY,
    OBJECT_KERNEL,
    OBJECT_MODULE,
    OBJECT_FUNCTION,
    OBJECT_LINKER,
    OBJECT_GRAPH,
    OBJECT_NODE,
    OBJECT_EXECUTABLE,
    OBJECT_USER,
    OBJECT_ARRAY,
    OBJECT_MIPMAP,
    OBJECT_TEXTURE,
    OBJECT_SURFACE,
} ObjectKind;

typedef struct {
    ObjectKind kind;
    uint64_t id;       /* counts up, over all kinds */
    CUcontext context; /* that it ends with, or NULL */
    GDestroyNotify clear;
} Object;

/* Zeroed. `clear` frees what it holds, but not the struct, and may be NULL. */
void *object_new(size_t bytes, ObjectKind kind, CUcontext context, GDestroyNotify clear);
void object_destroy(void *object);
bool object_is(const void *handle, ObjectKind kind);
void objects_destroy_with(CUcontext context);

#define HANDLE(handle, kind) REQUIRE(object_is(handle, kind), CUDA_ERROR_INVALID_HANDLE)

/* ---- State */

typedef struct {
    CUcontext primary;
    uint32_t primary_references;
    bool is_held_by_runtime; /* which is one of those references */
    bool is_lost;            /* a context ended after a fault, and no other can start in this process */
    CUmemoryPool default_pool, pool;
    uint64_t pool_peers;   /* a bit for each device that a pool or a graph has opened to this one */
    Marker *peer_copy_end; /* of the last copy between devices that all its later work follows, or NULL */
} Device;

/* CUDA's calls have no argument that could lead to this, so it is a global. */
typedef struct {
    Guest *guest;   /* NULL until cuInit */
    bool is_closed; /* the process is ending */
    System *system;
    const Config *config;
    Device *devices;
    GHashTable *objects;
    uint64_t last_id, buffers_made;
    GPtrArray *contexts;
    GHashTable *buffers;   /* by address */
    GPtrArray *registered; /* those of them that are the program's own memory */
    GArray *late_frees;
    GPtrArray *captures;
    GHashTable *textures; /* and surfaces, by handle; NULL until there is one */
    uint64_t steps;       /* how often work was queued or the simulator ran */
    GThread *watcher;
    GAsyncQueue *watcher_stop;
} Driver;

extern Driver driver;

struct CUctx_st {
    Object object;
    CUdevice device;
    Gpu *gpu;
    bool is_active; /* a primary context's handle is valid also while it is not */
    unsigned flags;
    CUresult sticky_error;
    size_t limits[CU_LIMIT_MAX];
    CUfunc_cache cache_preference;
    uint64_t peers; /* a bit for each device that it may access */
    CUstream legacy_stream;
    GHashTable *thread_streams; /* by thread_number() */
    GPtrArray *queues;          /* of its streams, and of destroyed ones that still have work */
};

/* ---- call.c. Every exported function starts with ENTER, which locks the driver until the function returns. */

typedef enum {
    NEEDS_INIT,
    NEEDS_CONTEXT,         /* a current one, which is then call.context */
    NEEDS_WORKING_CONTEXT, /* and no kernel has faulted in it */
} Needs;

typedef struct {
    CUresult status;
    CUcontext context;
} Call;

Call call_begin(Needs needs);
void call_end(Call *call);

#define ENTER(needs)                                                                                                   \
    __attribute__((cleanup(call_end))) Call call = call_begin(needs);                                                  \
    TRY(call.status)

/* For a thread of our own, whose turns do not count as calls. False if a call is under way. */
bool call_try_begin(void);

/* From 1, and never used again. */
uint32_t thread_number(void);

/* Inside a call: lets the other threads' calls go first. Returns how many calls all threads have begun. */
uint64_t call_yield(void);
bool call_has_company(void);

/* Runs a function of the program's, which may not call CUDA. */
void call_back(CUhostFn function, void *user);

/* ---- context.c and device.c */

CUcontext context_current(void);
CUcontext context_new(CUdevice device);
void context_reset_limits(CUcontext context);

#define DEVICE(device) REQUIRE((uint32_t)(device) < system_gpu_count(driver.system), CUDA_ERROR_INVALID_DEVICE)

int device_attribute(CUdevice_attribute attribute, CUdevice device);

/* ---- memory.c and pool.c */

typedef struct {
    bool is_read_mostly;
    CUdevice preferred, prefetched_to;
} Advice;

#define NO_ADVICE ((Advice){ false, CU_DEVICE_INVALID, CU_DEVICE_INVALID })

/* An allocation that the program asked for. A module's variables have none. */
typedef struct {
    uint64_t address, bytes, id;
    MemoryKind kind;
    CUdevice device;
    CUcontext context; /* NULL in a pool, which outlives contexts */
    uint8_t *host;     /* of registered memory */
    unsigned flags;
    CUmemoryPool pool;
    uint32_t graph_holders; /* nodes that allocate or free it, and queued frees: it stays while there is one */
    bool is_freed;          /* but held, or not yet reached in its stream */
    Advice advice;
} Buffer;

/* NULL if there is no room. `call` names it in the messages of faults. */
Buffer *buffer_new(CUcontext context, MemoryKind kind, const char *call, uint64_t bytes, void *registered);
Buffer *buffer_at(uint64_t address);
void buffer_release(Buffer *buffer);
void buffers_release_with(CUcontext context);

/* What a pointer points into, and its address for a kernel; false for the host's pageable memory. */
bool memory_find(uint64_t pointer, MemoryInfo *info, uint64_t *address);

/* The program is done with it; the memory goes once `marker` is reached, or at once for NULL. */
void buffer_free_after(Buffer *buffer, Marker *marker);
void buffers_free_reached(void);
void pools_trim(CUdevice device);

static inline bool is_in_host(MemoryKind kind)
{
    return kind == MEMORY_PINNED || kind == MEMORY_REGISTERED;
}

/* An array is rows of elements in global memory. Its depth counts slices, layers or faces. */
struct CUarray_st {
    Object object;
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    uint32_t element_bytes;
    Box box;
};

/* ---- stream.c, event.c and wait.c */

typedef struct Capture Capture;

/* A stream of the simulator's, and how it is ordered against its context's legacy stream. */
typedef struct {
    Stream *stream; /* NULL once the program has destroyed it */
    Marker *end;    /* of its last work, or NULL */
    bool is_blocking;
    uint64_t work_count;
    Marker *earlier_end; /* from when that was last a multiple of MAX_QUEUED_WORK, or NULL */
} Queue;

struct CUstream_st {
    Object object;
    Queue *queue;
    unsigned flags;
    int priority;
    GHashTable *hints;       /* attributes that are only remembered */
    Capture *capture;        /* that it is part of, or NULL */
    GPtrArray *dependencies; /* there: the nodes that its next one follows */
    CUgraphEdgeData *edges;  /* to go with them, when the program asks */
};

struct CUevent_st {
    Object object;
    unsigned flags;
    Marker *marker;      /* of its last record, or NULL */
    uint64_t capture_id; /* if that was in a capture: then it stands for `nodes` */
    GPtrArray *nodes;
};

/* The stream that a handle means, the default streams' handles included. */
CUresult stream_resolve(CUstream *stream);
CUstream stream_create(CUcontext context, unsigned flags, int priority);
void context_drop_ended_queues(CUcontext context);

#define ENTER_STREAM(stream)                                                                                           \
    ENTER(NEEDS_WORKING_CONTEXT);                                                                                      \
    TRY(stream_resolve(&(stream)))

/* Work goes between the first two, which order it against the legacy stream; the third is both, with no work. The
 * stream owns the marker. */
Stream *stream_begin_work(CUstream stream);
Marker *stream_end_work(CUstream stream);
Marker *stream_mark_work(CUstream stream);

/* For a copy between devices, which goes between these two. It follows all the work of `devices`, which has a bit for
 * each, and all their later work follows it. */
void stream_follow_devices(CUstream stream, uint64_t devices);
void stream_lead_devices(CUstream stream, uint64_t devices);

/* After work is queued: makes the host wait if it is far ahead of the stream. */
CUresult stream_hold_back(CUstream stream);

/* It takes the reference. */
void event_set_marker(CUevent event, Marker *marker);

void hint_get(GHashTable *hints, CUlaunchAttributeID id, CUlaunchAttributeValue *value);
void hint_set(GHashTable **hints, CUlaunchAttributeID id, const CUlaunchAttributeValue *value);
void hints_copy(GHashTable **to, GHashTable *from);

static inline bool is_reached(const Marker *marker)
{
    return !marker || marker_time(marker) != NO_TIME;
}

/* These run the simulator, and give the context's sticky error. A poll runs it briefly, and may give NOT_READY. */
CUresult wait_for_marker(CUcontext context, Marker *marker);
CUresult wait_for_context(CUcontext context);
CUresult wait_poll(CUcontext context, Marker *marker);
CUresult wait_last_fault(void);

/* From now on the program might wait for work without a call: for a callback, or for memory that both sides see. */
void wait_watch_program(void);
void wait_stop_watching(void);

/* ---- capture.c. A call that could synchronise is an error while this or another thread captures. */
CUresult capture_forbid_unsafe_call(void);

#endif
