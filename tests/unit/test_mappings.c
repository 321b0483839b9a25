#include "unit.h"

#include "gpumemtop/base/size.h"

#include <stdio.h>
#include <string.h>

static void expect_range(const Mapping *mapping, uint64_t start, uint64_t end)
{
    assert_int_equal(mapping->start, start);
    assert_int_equal(mapping->end, end);
}

static void an_smaps_entry_is_read_whole(void **state)
{
    (void)state;
    MappingList list = mappings_in("7f00a000-7f01a000 rw-s 00000000 00:01 1027       /dev/zero (deleted)\n"
                                   "Size:   64 kB\nRss:   12 kB\nPss:   6 kB\nAnonymous:   1 kB\n"
                                   "Swap:   8 kB\nSwapPss:   4 kB\nVmFlags: rd wr nr sd ");
    assert_int_equal(list.count, 1);
    expect_range(list.items, 0x7f00a000, 0x7f01a000);
    assert_string_equal(list.items->permissions, "rw-s");
    assert_string_equal(list.items->name, "/dev/zero (deleted)");
    assert_int_equal(list.items->rss_bytes, 12 * KIB);
    assert_int_equal(list.items->swap_bytes, 8 * KIB);
    assert_true(list.items->noreserve);
    mappings_free(&list);
}

static void torn_lines_are_counted_once(void **state)
{
    (void)state;
    MappingList list = mappings_in("1000-5000 rw-p 0 00:00 0\nRss: 4 kB\n"
                                   "3000-6000 rw-p 0 00:00 0\nRss: 12 kB\n"
                                   "2000-4000 rw-p 0 00:00 0\nRss: 0 kB\nVmFlags: nr\n"
                                   "8000-9000 rw-p 0 00:00 0\n"
                                   "9000-a0");
    assert_int_equal(list.count, 3);
    expect_range(&list.items[0], 0x1000, 0x5000);
    expect_range(&list.items[1], 0x5000, 0x6000);
    expect_range(&list.items[2], 0x8000, 0x9000);
    // Its RSS is cut to what is left of it, and it takes nothing from the dropped entry after it.
    assert_int_equal(list.items[1].rss_bytes, 4 * KIB);
    assert_false(list.items[1].noreserve);
    mappings_free(&list);
}

static void what_is_not_in_virt_is_left_out(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {
        "",
        "\n\n",
        "Rss: 4 kB\n",
        "2000-1000 rw-p 0 00:00 0\n",
        "1000-2000 rw",
        "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0 [vsyscall]\nRss: 4 kB\n"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        MappingList list = mappings_in(TEXTS[i]);
        assert_int_equal(list.count, 0);
        mappings_free(&list);
    }
}

static void a_name_is_the_rest_of_the_line(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"/a  b ",     "/tmp/\033[2J\xff", "/x\\0121000-2000 ---p 0 00:00 0",
                                        "[anon:a b]", "/VmFlags: nr",     "anon_inode:[io_uring]"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        char text[128];
        snprintf(text, sizeof text, "1000-2000 r--p 00000000 103:02 18446744073709551615   %s\n", NAMES[i]);
        MappingList list = mappings_in(text);
        assert_int_equal(list.count, 1);
        assert_string_equal(list.items->name, NAMES[i]);
        assert_false(list.items->noreserve);
        mappings_free(&list);
    }
}

static void an_endless_name_is_cut_and_the_next_line_is_read(void **state)
{
    (void)state;
    Buffer text = {0};
    buffer_add(&text, "1000-2000 r--p 0 08:01 1 /");
    buffer_repeat(&text, 'x', MIB);
    buffer_add(&text, "\n2000-3000 r--p 0 08:01 2 /next\n");
    MappingList list = mappings_in(text.bytes);
    assert_int_equal(list.count, 2);
    assert_in_range(strlen(list.items[0].name), 16 * KIB, 64 * KIB);
    assert_string_equal(list.items[1].name, "/next");
    mappings_free(&list);
    buffer_free(&text);
}

static void one_mapping_past_the_limit_is_reported(void **state)
{
    (void)state;
    MappingList list = {0};
    for (unsigned i = 0; i <= MAX_MAPPINGS; i++) {
        assert_false(list.too_many);
        char line[32];
        mappings_feed(&list, line, (size_t)snprintf(line, sizeof line, "%x-%x r--p\n", i, i + 1));
    }
    assert_true(list.too_many);
    assert_int_equal(list.count, MAX_MAPPINGS);
    mappings_free(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_smaps_entry_is_read_whole),
        cmocka_unit_test(torn_lines_are_counted_once),
        cmocka_unit_test(what_is_not_in_virt_is_left_out),
        cmocka_unit_test(a_name_is_the_rest_of_the_line),
        cmocka_unit_test(an_endless_name_is_cut_and_the_next_line_is_read),
        cmocka_unit_test(one_mapping_past_the_limit_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
