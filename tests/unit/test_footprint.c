#include "unit.h"

#include "gpumemtop/base/size.h"

#define RANGE(addresses) addresses " ---p 00000000 00:00 0\n"

// 4 GiB of CUDA's, and just above them 8 GiB of another's.
static const char SMAPS[] =
    RANGE("200000000-300000000") "VmFlags: mr\n" RANGE("300000000-500000000") "VmFlags: mr nr\n" CUDA_LINES;

static void expect_after_learning(const char *maps, uint64_t uva_bytes, bool needs_smaps)
{
    Footprint known = footprint_in(SMAPS, true);
    // Twice, since the sampler hands what it learnt on from sample to sample.
    for (int sample = 0; sample < 2; sample++) {
        Footprint later = footprint_in(maps, false);
        footprint_learn(&later, &known);
        assert_int_equal(footprint_uva(&later).bytes, uva_bytes);
        assert_int_equal(footprint_needs_smaps(&later), needs_smaps);
        footprint_free(&known);
        known = later;
    }
    footprint_free(&known);
}

static void an_unread_footprint_is_unknown(void **state)
{
    (void)state;
    assert_false(footprint_uva(&(Footprint){0}).known);
    assert_false(footprint_pinned(&(Footprint){0}).known);
}

static void verdicts_follow_addresses_however_the_lines_are_cut(void **state)
{
    (void)state;
    expect_after_learning(RANGE("200000000-300000000") RANGE("300000000-500000000") CUDA_LINES, 4 * GIB,
                          false);
    expect_after_learning(RANGE("200000000-500000000") CUDA_LINES, 4 * GIB, false);
    expect_after_learning(RANGE("200000000-240000000") RANGE("2c0000000-340000000")
                              RANGE("400000000-440000000") CUDA_LINES,
                          2 * GIB, false);
    expect_after_learning(CUDA_LINES, 0, false);
}

static void a_new_range_counts_at_once_and_asks_for_smaps(void **state)
{
    (void)state;
    expect_after_learning(RANGE("1c0000000-540000000") CUDA_LINES, 6 * GIB, true);
    expect_after_learning(RANGE("200000000-300000000") RANGE("900000000-940000000") CUDA_LINES, 5 * GIB,
                          true);
}

static void a_quarter_of_a_percent_is_not_worth_smaps(void **state)
{
    (void)state;
    expect_after_learning(RANGE("1ff600000-300000000") CUDA_LINES, 4 * GIB + 10 * MIB, false);
    expect_after_learning(RANGE("1ff400000-300000000") CUDA_LINES, 4 * GIB + 12 * MIB, true);
}

static void nothing_is_learnt_across_an_exec(void **state)
{
    (void)state;
    expect_after_learning("1000-2000 r-xp 0 08:01 5 /lib/libcuda.so.1\n" RANGE("200000000-500000000")
                              CUDA_LINES,
                          12 * GIB, true);
}

static void a_freed_range_loses_its_verdict(void **state)
{
    (void)state;
    Footprint first = footprint_in(SMAPS, true);
    Footprint freed = footprint_in(RANGE("200000000-300000000") CUDA_LINES, false);
    Footprint reused = footprint_in(RANGE("200000000-500000000") CUDA_LINES, false);
    footprint_learn(&freed, &first);
    footprint_learn(&reused, &freed);
    assert_int_equal(footprint_uva(&reused).bytes, 12 * GIB);
    assert_true(footprint_needs_smaps(&reused));
    footprint_free(&first);
    footprint_free(&freed);
    footprint_free(&reused);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unread_footprint_is_unknown),
        cmocka_unit_test(verdicts_follow_addresses_however_the_lines_are_cut),
        cmocka_unit_test(a_new_range_counts_at_once_and_asks_for_smaps),
        cmocka_unit_test(a_quarter_of_a_percent_is_not_worth_smaps),
        cmocka_unit_test(nothing_is_learnt_across_an_exec),
        cmocka_unit_test(a_freed_range_loses_its_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
