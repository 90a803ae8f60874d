#include "sim/host/spool.h"
#include "tests/support.h"

#include <signal.h>
#include <sys/resource.h>

/* A disk that takes everything, one that fills up within the second batch, and one that takes nothing. */
static const rlim_t disk_bytes[] = { 1 << 20, 3000, 0 };

START_TEST(test_every_item_comes_back)
{
    enum { ITEMS = 1000 };
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(Spool) spool = spool_new(sizeof(uint64_t));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ disk_bytes[_i], before.rlim_max });
    for (uint64_t i = 0; i < ITEMS; i++)
        spool_add(spool, &(uint64_t){ i * i });
    setrlimit(RLIMIT_FSIZE, &before);

    uint64_t count = 0;
    for (uint64_t item; spool_read(spool, count, &item); count++)
        ck_assert_uint_eq(item, count * count);
    ck_assert_uint_eq(count, ITEMS);
    ck_assert_uint_eq(spool_length(spool), ITEMS);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, test_every_item_comes_back, disk_bytes);
}
