/* What nvcc's generated code registers before main: fat binaries, and the kernels and variables in them. A binary is
 * read only when one of those is first used. */
#include "sim/cuda/runtime/runtime.h"

#include <pthread.h>

typedef struct {
    const void *wrapper;
    CUlibrary library; /* NULL until it is used */
} Binary;

typedef enum { ENTRY_KERNEL, ENTRY_VARIABLE, ENTRY_MANAGED } EntryKind;

typedef struct {
    EntryKind kind;
    Binary *binary;
    const char *name;
    CUkernel kernel; /* NULL until it is used */
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *entries; /* by what stands for it in the host: a stub, a variable, or a pointer to a managed one */

static void unlock_entries(G_GNUC_UNUSED const int *status)
{
    pthread_mutex_unlock(&lock);
}

#define LOCK_ENTRIES() G_GNUC_UNUSED __attribute__((cleanup(unlock_entries))) int locked = pthread_mutex_lock(&lock)

static void add(void **handle, const void *key, EntryKind kind, const char *name)
{
    LOCK_ENTRIES();
    Entry entry = { kind, (Binary *)handle, name, NULL };
    g_hash_table_insert(entries, (void *)key, g_memdup2(&entry, sizeof entry));
}

static Entry *find(const void *key)
{
    return entries ? g_hash_table_lookup(entries, key) : NULL;
}

static Status load(Binary *binary)
{
    return binary->library ? CUDA_SUCCESS : gpusim_cuda_load_program(&binary->library, binary->wrapper);
}

EXPORT(void **, __cudaRegisterFatBinary, void *wrapper)
{
    LOCK_ENTRIES();
    if (!entries)
        entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return g_memdup2(&(Binary){ wrapper, NULL }, sizeof(Binary));
}

EXPORT(void, __cudaRegisterFatBinaryEnd, G_GNUC_UNUSED void **handle)
{
}

static gboolean is_of_binary(G_GNUC_UNUSED void *key, void *entry, void *binary)
{
    return ((Entry *)entry)->binary == binary;
}

/* The library stays, as work that is queued may use it. */
EXPORT(void, __cudaUnregisterFatBinary, void **handle)
{
    LOCK_ENTRIES();
    g_hash_table_foreach_remove(entries, is_of_binary, handle);
    g_free(handle);
}

/* These three get more arguments, which the PTX makes needless. */
EXPORT(void, __cudaRegisterFunction, void **handle, const char *stub, G_GNUC_UNUSED char *also_name, const char *name)
{
    add(handle, stub, ENTRY_KERNEL, name);
}

EXPORT(void, __cudaRegisterVar, void **handle, char *variable, G_GNUC_UNUSED char *also_name, const char *name)
{
    add(handle, variable, ENTRY_VARIABLE, name);
}

EXPORT(void, __cudaRegisterManagedVar, void **handle, void **pointer, G_GNUC_UNUSED char *also_name, const char *name)
{
    add(handle, pointer, ENTRY_MANAGED, name);
}

/* From then on, the program names a managed variable by its address. */
static Status point_to_managed(Binary *binary)
{
    LOCK_ENTRIES();
    g_autoptr(GList) keys = g_hash_table_get_keys(entries);
    for (GList *link = keys; link; link = link->next) {
        Entry entry = *find(link->data);
        if (entry.binary != binary || entry.kind != ENTRY_MANAGED)
            continue;
        CUdeviceptr address = 0;
        TRY(load(binary));
        TRY(cuLibraryGetManaged(&address, NULL, binary->library, entry.name));
        *(void **)link->data = as_pointer(address);
        entry.kind = ENTRY_VARIABLE;
        g_hash_table_insert(entries, as_pointer(address), g_memdup2(&entry, sizeof entry));
    }
    return cudaSuccess;
}

/* The host's code calls it before it touches a managed variable. */
EXPORT(char, __cudaInitModule, void **handle)
{
    return (char)(gpusim_cuda_bind() == CUDA_SUCCESS && point_to_managed((Binary *)handle) == cudaSuccess);
}

/* ---- Looking up */

Status find_kernel(const void *function, CUkernel *kernel)
{
    LOCK_ENTRIES();
    Entry *entry = find(function);
    REQUIRE(function, cudaErrorInvalidDeviceFunction);
    if (!entry || entry->kind != ENTRY_KERNEL) {
        const char *name = NULL;
        *kernel = (CUkernel)function;
        return cuKernelGetName(&name, *kernel);
    }
    if (!entry->kernel) {
        TRY(load(entry->binary));
        REQUIRE(!cuLibraryGetKernel(&entry->kernel, entry->binary->library, entry->name),
                cudaErrorInvalidDeviceFunction);
    }
    *kernel = entry->kernel;
    return cudaSuccess;
}

const void *find_host_stub(CUkernel kernel)
{
    LOCK_ENTRIES();
    g_autoptr(GList) keys = entries ? g_hash_table_get_keys(entries) : NULL;
    for (GList *link = keys; link; link = link->next)
        if (find(link->data)->kernel == kernel)
            return link->data;
    return kernel;
}

static Status find_symbol(const void *symbol, CUdeviceptr *address, size_t *bytes)
{
    LOCK_ENTRIES();
    const Entry *entry = find(symbol);
    REQUIRE(entry && entry->kind == ENTRY_VARIABLE, cudaErrorInvalidSymbol);
    TRY(load(entry->binary));
    Status status = cuLibraryGetGlobal(address, bytes, entry->binary->library, entry->name);
    return status == CUDA_ERROR_NOT_FOUND ? cudaErrorInvalidSymbol : status;
}

Status find_symbol_bytes(const void *symbol, size_t offset_bytes, size_t bytes, CUdeviceptr *address)
{
    size_t all_bytes = 0;
    TRY(find_symbol(symbol, address, &all_bytes));
    VALID(bytes <= all_bytes && offset_bytes <= all_bytes - bytes);
    *address += offset_bytes;
    return cudaSuccess;
}

CALL(cudaGetSymbolAddress, (void **devPtr, const void *symbol), find_symbol(symbol, (CUdeviceptr *)devPtr, NULL))
CALL(cudaGetSymbolSize, (size_t * size, const void *symbol), find_symbol(symbol, NULL, size))
