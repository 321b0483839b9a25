#include "unit.h"

#include "gpumemtop/collect/procfs.h"
#include "gpumemtop/collect/zero_pages.h"

#include <string.h>
#include <unistd.h>

enum { STATIC_BYTES = 32 << 20, MARK_EVERY = (1 << 20) + 4095 };

static unsigned char statics[STATIC_BYTES];

static uint64_t own_rss(void)
{
    Figure virt;
    Figure rss;
    assert_int_equal(proc_read_statm((ProcId){getpid(), 0}, &virt, &rss), 0);
    return rss.bytes;
}

static void zeroes_are_given_back_and_the_rest_stays(void **state)
{
    (void)state;
    explicit_bzero(statics, sizeof statics);
    for (size_t at = 0; at < STATIC_BYTES; at += MARK_EVERY)
        statics[at] = 1;
    uint64_t before = own_rss();
    // The program itself is the object without a name.
    zero_pages_give_back("");
    assert_true(own_rss() < before - STATIC_BYTES / 2);
    size_t wrong = 0;
    for (size_t at = 0; at < STATIC_BYTES; at++)
        wrong += statics[at] != (at % MARK_EVERY == 0);
    assert_int_equal(wrong, 0);
    statics[1] = 1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(zeroes_are_given_back_and_the_rest_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
