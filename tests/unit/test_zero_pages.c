#include "unit.h"

#include "gpumemtop/collect/zero_pages.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STATIC_BYTES = 32 << 20, MARK_EVERY = (1 << 20) + 4095 };

static unsigned char statics[STATIC_BYTES];

static size_t resident_bytes(void)
{
    static unsigned char pages[STATIC_BYTES / 4096];
    size_t page_bytes = (size_t)getpagesize();
    unsigned char *start = statics + (page_bytes - (uintptr_t)statics % page_bytes) % page_bytes;
    assert_int_equal(mincore(start, STATIC_BYTES - page_bytes, pages), 0);
    size_t bytes = 0;
    for (size_t page = 0; page + 1 < STATIC_BYTES / page_bytes; page++)
        bytes += pages[page] & 1 ? page_bytes : 0;
    return bytes;
}

static void zeroes_are_given_back_and_the_rest_stays(void **state)
{
    (void)state;
    explicit_bzero(statics, sizeof statics);
    for (size_t at = 0; at < STATIC_BYTES; at += MARK_EVERY)
        statics[at] = 1;
    assert_true(resident_bytes() > STATIC_BYTES / 2);
    // The program itself is the object without a name.
    zero_pages_give_back("");
    assert_true(resident_bytes() < STATIC_BYTES / 4);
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
