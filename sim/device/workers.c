#include "sim/device/workers.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { SPINS_BEFORE_YIELD = 2000, YIELDS_BEFORE_SLEEP = 200 };

/* A count that only rises, and that threads wait for. */
typedef struct {
    _Alignas(64) _Atomic uint64_t value;
    atomic_uint sleepers;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} Signal;

typedef struct {
    _Alignas(64) _Atomic uint64_t round; /* the last in which it was taken */
} Share;

typedef struct {
    Workers *workers;
    uint32_t number;
    GThread *thread;
} Worker;

struct Workers {
    Signal started, finished; /* rounds, and shares */
    atomic_bool ends;
    WorkerJob *job;
    void *data;
    uint32_t count, shares_each;
    Share *shares;
    Worker *others;
};

static void signal_raise(Signal *signal, uint64_t amount)
{
    atomic_fetch_add(&signal->value, amount);
    if (!atomic_load(&signal->sleepers))
        return;
    pthread_mutex_lock(&signal->mutex);
    pthread_cond_broadcast(&signal->changed);
    pthread_mutex_unlock(&signal->mutex);
}

static void signal_await(Signal *signal, uint64_t value)
{
    for (uint32_t tries = 0; tries < SPINS_BEFORE_YIELD + YIELDS_BEFORE_SLEEP; tries++) {
        if (atomic_load_explicit(&signal->value, memory_order_acquire) >= value)
            return;
        if (tries >= SPINS_BEFORE_YIELD)
            sched_yield();
    }
    pthread_mutex_lock(&signal->mutex);
    atomic_fetch_add(&signal->sleepers, 1);
    while (atomic_load(&signal->value) < value)
        pthread_cond_wait(&signal->changed, &signal->mutex);
    atomic_fetch_sub(&signal->sleepers, 1);
    pthread_mutex_unlock(&signal->mutex);
}

/* A thread that comes late gets nothing, since every share of a round that is over has been taken in it. */
static bool try_share(Workers *workers, uint32_t share, uint32_t thread, uint64_t round)
{
    _Atomic uint64_t *taken = &workers->shares[share].round;
    uint64_t before = round - 1;
    if (atomic_load(taken) != before || !atomic_compare_exchange_strong(taken, &before, round))
        return false;
    workers->job(workers->data, share, thread);
    return true;
}

/* A thread takes its own shares from the first, and the others' from the last. */
static void take_part(Workers *workers, uint32_t thread, uint64_t round)
{
    uint32_t each = workers->shares_each, done = 0;
    for (uint32_t i = 0; i < each; i++)
        done += try_share(workers, thread * each + i, thread, round);
    for (uint32_t other = 1; other < workers->count; other++)
        for (uint32_t i = each; i-- > 0;)
            done += try_share(workers, (thread + other) % workers->count * each + i, thread, round);
    if (done)
        signal_raise(&workers->finished, done);
}

static void *work(void *data)
{
    const Worker *worker = data;
    Workers *workers = worker->workers;
    for (uint64_t round = 0;;) {
        signal_await(&workers->started, round + 1);
        round = atomic_load(&workers->started.value);
        if (atomic_load(&workers->ends))
            return NULL;
        take_part(workers, worker->number, round);
    }
}

Workers *workers_new(uint32_t threads, uint32_t shares_each)
{
    Workers *workers = g_aligned_alloc0(1, sizeof(Workers), _Alignof(Workers));
    workers->started.mutex = workers->finished.mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    workers->started.changed = workers->finished.changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    workers->count = threads;
    workers->shares_each = shares_each;
    workers->shares = g_aligned_alloc0((size_t)threads * shares_each, sizeof(Share), _Alignof(Share));
    workers->others = g_new(Worker, threads - 1);
    for (uint32_t i = 0; i + 1 < threads; i++) {
        workers->others[i] = (Worker){ workers, i + 1, NULL };
        workers->others[i].thread = g_thread_new("gpusim", work, &workers->others[i]);
    }
    return workers;
}

void workers_free(Workers *workers)
{
    atomic_store(&workers->ends, true);
    signal_raise(&workers->started, 1);
    for (uint32_t i = 0; i + 1 < workers->count; i++)
        g_thread_join(workers->others[i].thread);
    g_free(workers->others);
    g_aligned_free(workers->shares);
    g_aligned_free(workers);
}

void workers_run(Workers *workers, WorkerJob *job, void *data)
{
    workers->job = job;
    workers->data = data;
    signal_raise(&workers->started, 1);
    uint64_t round = atomic_load(&workers->started.value);
    take_part(workers, 0, round);
    signal_await(&workers->finished, round * workers->count * workers->shares_each);
}
