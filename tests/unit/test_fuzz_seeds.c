// The fuzzers' seeds, as they are and with random damage. Those named found-* once broke a check.
#include "unit.h"

#include "invariants.h"
#include "seeded.h"

#include <glob.h>

// A round that opens files, or makes a report, takes ten times as long.
enum { ROUNDS = 500, SLOW_ROUNDS = 50 };

static void damage(Random *random, const Buffer *seed, Buffer *text)
{
    size_t at = random_below(random, text->length);
    size_t from = random_below(random, seed->length);
    switch (random_below(random, 4)) {
    case 0:
        text->bytes[at] = (char)random_below(random, 256);
        break;
    case 1:
        text->bytes[at] = seed->bytes[from];
        break;
    case 2:
        buffer_truncate(text, at + 1);
        break;
    default:
        buffer_truncate(text, at);
        buffer_append(text, seed->bytes + from, seed->length - from);
    }
}

static void run_seeds(const char *pattern, int rounds, void (*check)(const char *bytes, size_t length))
{
    glob_t paths;
    assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        Buffer seed = file_text("%s", paths.gl_pathv[i]);
        Random random = {seed.length};
        check(seed.bytes, seed.length);
        for (int round = 0; round < rounds; round++) {
            Buffer text = {0};
            buffer_append(&text, seed.bytes, seed.length);
            do
                damage(&random, &seed, &text);
            while (random_below(&random, 2));
            check(text.bytes, text.length);
            buffer_free(&text);
        }
        buffer_free(&seed);
    }
    globfree(&paths);
}

static void check_any_log(const char *bytes, size_t length)
{
    check_log(bytes, length);
}

static void damaged_mappings_still_add_up(void **state)
{
    (void)state;
    run_seeds("tests/fuzz/seeds/mappings/*", ROUNDS, check_mappings);
}

static void damaged_cgroup_files_give_a_whole_path_or_none(void **state)
{
    (void)state;
    run_seeds("tests/fuzz/seeds/cgroup/*", ROUNDS, check_cgroup);
}

static void damaged_sizes_and_times_are_refused_or_read_back(void **state)
{
    (void)state;
    run_seeds("tests/fuzz/seeds/size/*", ROUNDS, check_size);
}

static void damaged_logs_are_refused_or_read_back(void **state)
{
    (void)state;
    run_seeds("tests/fuzz/seeds/log/*", ROUNDS, check_any_log);
}

static void damaged_boards_are_refused_or_add_up(void **state)
{
    (void)state;
    run_seeds("tests/fuzz/seeds/board/*", ROUNDS, check_board);
}

static void damaged_compressed_logs_read_the_same_in_order_and_by_line(void **state)
{
    (void)state;
    run_seeds("tests/fuzz/seeds/compressed/*", SLOW_ROUNDS, check_compressed);
}

static void check_any_digest(const char *bytes, size_t length)
{
    check_digest(bytes, length);
}

static void the_briefs_of_damaged_logs_survive_encoding(void **state)
{
    (void)state;
    run_seeds("tests/fuzz/seeds/digest/*", SLOW_ROUNDS, check_any_digest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_mappings_still_add_up),
        cmocka_unit_test(damaged_cgroup_files_give_a_whole_path_or_none),
        cmocka_unit_test(damaged_sizes_and_times_are_refused_or_read_back),
        cmocka_unit_test(damaged_logs_are_refused_or_read_back),
        cmocka_unit_test(damaged_boards_are_refused_or_add_up),
        cmocka_unit_test(damaged_compressed_logs_read_the_same_in_order_and_by_line),
        cmocka_unit_test(the_briefs_of_damaged_logs_survive_encoding),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
