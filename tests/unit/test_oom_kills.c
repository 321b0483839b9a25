// The kernel's count of OOM kills, from files like /proc/vmstat.
#include "assertions.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/host/oom_kills.h"

#include <sys/mman.h>
#include <unistd.h>

// The count in a file that has `lines_before` other lines, and then `text`.
static Figure count_in(int lines_before, const char *text)
{
    Buffer vmstat = {0};
    for (int i = 0; i < lines_before; i++)
        buffer_add(&vmstat, "nr_free_pages 123456789\n");
    buffer_add(&vmstat, text);
    int fd = memfd_create("vmstat", MFD_CLOEXEC);
    assert_int_equal(file_write_all(fd, buffer_text(&vmstat), vmstat.length), 0);
    buffer_free(&vmstat);
    Figure count = oom_kills_read(fd);
    close(fd);
    return count;
}

static void the_line_is_found_by_its_whole_name(void **state)
{
    (void)state;
    assert_size(count_in(1, "memcg_oom_kill 1\noom_kill_group 2\noom_kill 34\npgmigrate_fail 5\n"), 34);
    assert_size(count_in(1, "oom_kill 0\n"), 0);
}

static void the_line_may_come_after_the_first_page(void **state)
{
    (void)state;
    assert_size(count_in(400, "oom_kill 7\n"), 7);
}

static void a_count_that_is_absent_or_cut_short_is_unknown(void **state)
{
    (void)state;
    assert_unknown(oom_kills_read(-1));
    assert_unknown(count_in(0, ""));
    assert_unknown(count_in(4000, ""));
    assert_unknown(count_in(1, "oom_kill \n5\n"));
    assert_unknown(count_in(1, "oom_kill -1\n"));
    assert_unknown(count_in(1, "oom_kill 12"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_line_is_found_by_its_whole_name),
        cmocka_unit_test(the_line_may_come_after_the_first_page),
        cmocka_unit_test(a_count_that_is_absent_or_cut_short_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
