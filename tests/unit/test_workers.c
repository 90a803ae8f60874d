/* The host's threads, and how they divide a job. */
#include "sim/device/workers.h"
#include "tests/support.h"

#include <stdatomic.h>

enum { SHARES_EACH = 3, MOST_THREADS = 5 };

typedef struct {
    uint32_t share_count;
    uint32_t times_done[MOST_THREADS * SHARES_EACH]; /* by share */
    uint32_t jobs_done[MOST_THREADS];                /* by thread */
    atomic_uint arrivals;
} Tally;

static void count(void *data, uint32_t share, uint32_t thread)
{
    Tally *tally = data;
    tally->times_done[share]++;
    tally->jobs_done[thread]++;
}

START_TEST(test_each_share_is_done_once)
{
    enum { ROUNDS = 2000 };
    Tally tally = { .share_count = (uint32_t)_i * SHARES_EACH };
    Workers *workers = workers_new((uint32_t)_i, SHARES_EACH);
    uint32_t wrong = 0, jobs_done = 0;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        workers_run(workers, count, &tally);
        for (uint32_t share = 0; share < tally.share_count; share++)
            wrong += tally.times_done[share] != round;
    }
    workers_free(workers);
    for (int thread = 0; thread < _i; thread++)
        jobs_done += tally.jobs_done[thread];
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(jobs_done, ROUNDS * tally.share_count);
}
END_TEST

/* The first share to start lasts until all the others have. */
static void dawdle(void *data, uint32_t share, uint32_t thread)
{
    Tally *tally = data;
    if (atomic_fetch_add(&tally->arrivals, 1) == 0)
        while (atomic_load(&tally->arrivals) < tally->share_count)
            g_thread_yield();
    count(tally, share, thread);
}

START_TEST(test_a_slow_thread_loses_its_shares)
{
    Tally tally = { .share_count = 2 * SHARES_EACH };
    Workers *workers = workers_new(2, SHARES_EACH);
    workers_run(workers, dawdle, &tally);
    workers_free(workers);
    ck_assert_uint_eq(MIN(tally.jobs_done[0], tally.jobs_done[1]), 1);
    ck_assert_uint_eq(MAX(tally.jobs_done[0], tally.jobs_done[1]), tally.share_count - 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_each_share_is_done_once, 1, MOST_THREADS + 1);
    tcase_add_test(tests, test_a_slow_thread_loses_its_shares);
}
