// The tracer's bookkeeping, without a driver.
#include "unit.h"

#include "seeded.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/trace/ledger.h"

enum { THREAD = 7, OTHER_THREAD = 8 };
static const uint64_t BASE = UINT64_C(1) << 40;
static const char CONTEXT, OTHER_CONTEXT;

// The tracer never frees its ledger. These stay reachable, so that the leak checker does not object.
static Ledger ledgers[16];
static Ledger *ledger = ledgers;
static TraceHead *head;

static int start_ledger(void **state)
{
    (void)state;
    ledger_init(++ledger, alloc_zeroed(1, sizeof(TraceRecord)));
    head = &ledger->record->head;
    return 0;
}

static Request from_stack(uint64_t number)
{
    return (Request){.stack = {.addresses = {number}, .depth = 1}, .context = &CONTEXT};
}

static void add(uint64_t stack, BlockKind kind, uint64_t offset, uint64_t bytes)
{
    Request request = from_stack(stack);
    ledger_add(ledger, &request, kind, BASE + offset, bytes);
}

static uint64_t site_bytes(size_t index)
{
    return ledger->record->sites[index].now.bytes;
}

static uint64_t site_bytes_at_peak(size_t index)
{
    return trace_site_at_peak(&ledger->record->sites[index], &head->gpus[0]).bytes;
}

static void a_page_counts_once_and_until_its_last_block_is_freed(void **state)
{
    (void)state;
    add(1, BLOCK_PAGED, 0, 1);
    add(1, BLOCK_PAGED, MIB, 2 * MIB);
    assert_int_equal(trace_parts_total(&head->gpus[0].now), 4 * MIB);
    ledger_free(ledger, BASE + MIB);
    assert_int_equal(head->gpus[0].now.padding, 2 * MIB - 1);
    ledger_free(ledger, BASE);
    assert_int_equal(trace_parts_total(&head->gpus[0].now), 0);
}

static void a_free_of_an_unknown_or_inner_address_changes_nothing(void **state)
{
    (void)state;
    add(1, BLOCK_PAGED, 0, MIB);
    ledger_free(ledger, 0);
    ledger_free(ledger, BASE + 1);
    ledger_free(ledger, UINT64_MAX);
    assert_int_equal(site_bytes(0), MIB);
}

static void an_address_that_is_handed_out_again_ends_the_old_block(void **state)
{
    (void)state;
    add(1, BLOCK_PAGED, 0, MIB);
    add(2, BLOCK_PAGED, 512, 100);
    assert_int_equal(site_bytes(0), 0);
    assert_int_equal(head->gpus[0].now.allocated, 100);
}

static void created_memory_lives_until_it_is_both_released_and_unmapped(void **state)
{
    (void)state;
    add(1, BLOCK_CREATED, 0, 2 * MIB);
    add(1, BLOCK_CREATED, 1, 2 * MIB);
    ledger_map(ledger, BASE, 0x1000, 2 * MIB);
    ledger_map(ledger, BASE + 1, 0x1000 + 2 * MIB, 2 * MIB);
    ledger_retain(ledger, BASE);
    ledger_release(ledger, BASE);
    ledger_release(ledger, BASE + 1);
    assert_int_equal(site_bytes(0), 4 * MIB);
    ledger_unmap(ledger, 0x1000, 4 * MIB);
    assert_int_equal(site_bytes(0), 2 * MIB);
    ledger_release(ledger, BASE);
    assert_int_equal(site_bytes(0), 0);
}

static void within_a_pool_the_peak_is_where_the_most_was_in_use(void **state)
{
    (void)state;
    ledger_set_reserves(ledger, 0, (Reserves){.pools = 32 * MIB});
    add(1, BLOCK_POOLED, 0, 10 * MIB);
    add(2, BLOCK_POOLED, 10 * MIB, 20 * MIB);
    uint64_t resizes = head->resizes;
    ledger_free(ledger, BASE + 10 * MIB);
    assert_int_equal(head->resizes, resizes);
    assert_int_equal(head->gpus[0].now.pool_idle, 22 * MIB);
    assert_int_equal(head->gpus[0].peak.pool_idle, 2 * MIB);
    assert_int_equal(site_bytes_at_peak(1), 20 * MIB);
}

static void the_end_of_a_context_frees_only_its_own_blocks(void **state)
{
    (void)state;
    add(1, BLOCK_PAGED, 0, 2 * MIB);
    ledger_end_context(ledger, &OTHER_CONTEXT);
    assert_int_equal(site_bytes(0), 2 * MIB);
    ledger_end_context(ledger, &CONTEXT);
    assert_int_equal(site_bytes(0), 0);
    assert_int_equal(ledger->record->sites[0].reset.bytes, 2 * MIB);
}

enum { PLACES = 40, LINES = 5 };

// The test's own account of which line holds how much.
typedef struct {
    uint64_t by_line[LINES], total;
} Account;

static void assert_lines_match(const Account *expected, uint64_t (*bytes_of_site)(size_t))
{
    Account found = {0};
    for (size_t i = 0; i < head->site_count; i++) {
        uint16_t line = ledger->record->sites[i].line;
        if (line == TRACE_NONE)
            assert_int_equal(bytes_of_site(i), 0);
        else
            found.by_line[ledger->record->lines[line].number] += bytes_of_site(i);
    }
    assert_memory_equal(found.by_line, expected->by_line, sizeof found.by_line);
}

// Lines arrive after their blocks, of which some have been freed by then, before or after a peak.
static void random_work_gives_each_line_its_bytes_now_and_at_the_peak(void **state)
{
    (void)state;
    Random random = {1};
    Account now = {0};
    Account peak = {0};
    struct {
        uint64_t bytes, line;
    } places[PLACES] = {{0}};
    for (uint64_t round = 0; round < 3000; round++) {
        uint64_t line = random_below(&random, LINES);
        for (size_t calls = random_below(&random, 30); calls > 0; calls--) {
            size_t at = random_below(&random, PLACES);
            uint64_t bytes = places[at].bytes ? 0 : 2 * MIB * (1 + random_below(&random, 1 + round / 10));
            Request request = from_stack(random_below(&random, 3));
            request.thread = THREAD;
            ledger_free(ledger, BASE + at * GIB);
            ledger_add(ledger, &request, BLOCK_PAGED, BASE + at * GIB, bytes);
            now.by_line[places[at].line] -= places[at].bytes;
            now.by_line[line] += bytes;
            now.total += bytes - places[at].bytes;
            places[at].bytes = bytes;
            places[at].line = line;
            if (now.total > peak.total)
                peak = now;
        }
        ledger_give_line(ledger, OTHER_THREAD, &(TraceLine){.number = 0});
        ledger_give_line(ledger, THREAD, &(TraceLine){.number = (uint32_t)line});
        assert_lines_match(&now, site_bytes);
        assert_lines_match(&peak, site_bytes_at_peak);
    }
    assert_int_equal(trace_parts_total(&head->gpus[0].peak), peak.total);
    assert_true(ledger->entry_count <= PLACES);
}

static void with_full_tables_the_bytes_still_count(void **state)
{
    (void)state;
    enum { BLOCKS = 3 * TRACE_MOST_SITES };
    for (uint32_t i = 0; i < BLOCKS; i++) {
        Request request = from_stack(i);
        request.thread = THREAD;
        request.gpu = i % TRACE_MOST_GPUS;
        ledger_add(ledger, &request, BLOCK_WHOLE, BASE + i, 1);
        ledger_give_line(ledger, THREAD, &(TraceLine){.number = i % 3001});
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < head->site_count; i++)
        bytes += site_bytes(i);
    assert_int_equal(bytes, BLOCKS);
    assert_int_equal(head->stack_count, TRACE_MOST_STACKS);
    assert_int_equal(head->line_count, TRACE_MOST_LINES);
    assert_in_range(head->site_count, TRACE_MOST_SITES - 200, TRACE_MOST_SITES);
    assert_int_not_equal(head->state, TRACE_OVERFLOWED);
}

static void too_many_blocks_mark_the_record(void **state)
{
    (void)state;
    ledger->entry_count = LEDGER_MOST_BLOCKS - 1;
    add(1, BLOCK_PAGED, 0, 1);
    assert_int_not_equal(head->state, TRACE_OVERFLOWED);
    add(1, BLOCK_PAGED, 512, 1);
    assert_int_equal(head->state, TRACE_OVERFLOWED);
    assert_int_equal(site_bytes(0), 1);
}

static void fail_at(int64_t time_ms, uint64_t bytes)
{
    Request request = from_stack(1);
    request.time_ms = time_ms;
    ledger_add_failure(ledger, &request, (TraceFailure){.requested_bytes = bytes});
}

static void attempts_are_one_failure_until_one_succeeds(void **state)
{
    (void)state;
    fail_at(0, GIB);
    fail_at(100, GIB);
    add(1, BLOCK_PAGED, GIB, GIB);
    fail_at(200, GIB);
    fail_at(60000, GIB);
    assert_int_equal(head->failures[1].outcome, OUTCOME_NONE);
    add(1, BLOCK_PAGED, 0, MIB);
    assert_int_equal(head->failures[0].outcome, OUTCOME_RECOVERED);
    assert_int_equal(head->failures[1].outcome, OUTCOME_WENT_ON);
    assert_int_equal(head->failures[0].attempts, 2);
    assert_int_equal(head->failure_count, 3);
}

static void the_first_failures_and_the_last_are_kept(void **state)
{
    (void)state;
    for (uint64_t bytes = 1; bytes <= 100; bytes++)
        fail_at(0, bytes);
    assert_int_equal(head->failure_count, 100);
    assert_int_equal(head->failures[TRACE_MOST_FAILURES - 2].requested_bytes, TRACE_MOST_FAILURES - 1);
    assert_int_equal(head->failures[TRACE_MOST_FAILURES - 1].requested_bytes, 100);
}

#define LEDGER_TEST(test) cmocka_unit_test_setup(test, start_ledger)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LEDGER_TEST(a_page_counts_once_and_until_its_last_block_is_freed),
        LEDGER_TEST(a_free_of_an_unknown_or_inner_address_changes_nothing),
        LEDGER_TEST(an_address_that_is_handed_out_again_ends_the_old_block),
        LEDGER_TEST(created_memory_lives_until_it_is_both_released_and_unmapped),
        LEDGER_TEST(within_a_pool_the_peak_is_where_the_most_was_in_use),
        LEDGER_TEST(the_end_of_a_context_frees_only_its_own_blocks),
        LEDGER_TEST(random_work_gives_each_line_its_bytes_now_and_at_the_peak),
        LEDGER_TEST(with_full_tables_the_bytes_still_count),
        LEDGER_TEST(too_many_blocks_mark_the_record),
        LEDGER_TEST(attempts_are_one_failure_until_one_succeeds),
        LEDGER_TEST(the_first_failures_and_the_last_are_kept),
    };
    _Static_assert(COUNT_OF(tests) < COUNT_OF(ledgers), "each test takes a ledger");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
