// --keep sets a log aside under the time of its last sample, and removes nothing but what it set aside.
#include "unit.h"

#include "sample_logs.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/log/log_rotation.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG "gpu.log.zst"
#define AT_SECOND(second) "gpu.log.19700101T0000" #second "Z.zst"

// Each test runs in a new folder.
static char folder[64];

static int set_up(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "%s/test_log_rotation.XXXXXX", P_tmpdir);
    return !mkdtemp(folder) || chdir(folder) < 0;
}

static int is_not_dots(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

typedef ARRAY(char *) Names;

static Names names_in_folder(void)
{
    struct dirent **entries = NULL;
    int count = scandir(".", &entries, is_not_dots, alphasort);
    Names names = {0};
    for (int i = 0; i < count; i++) {
        *ARRAY_PUSH(names) = alloc_string(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

static void free_names(Names *names)
{
    FOR_EACH (name, *names)
        free(*name);
    ARRAY_FREE(*names);
}

static int tear_down(void **state)
{
    (void)state;
    Names names = names_in_folder();
    FOR_EACH (name, names)
        remove(*name);
    free_names(&names);
    return rmdir(folder);
}

static void assert_folder_has(const char *expected)
{
    Names names = names_in_folder();
    Buffer text = {0};
    FOR_EACH (name, names)
        buffer_printf(&text, "%s%s", text.length > 0 ? " " : "", *name);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    free_names(&names);
}

static int open_file(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    assert_true(fd >= 0);
    return fd;
}

static void record_and_set_aside(const char *path, int first, int last)
{
    int fd = open_file(path);
    ZstdWriter writer = {0};
    record_samples(&writer, fd, first, last);
    assert_int_equal(log_rotation_set_aside(&writer, fd, path), 0);
    zstd_writer_free(&writer);
    close(fd);
}

// Frees the bytes.
static void append_to(const char *path, Buffer bytes)
{
    int fd = open_file(path);
    assert_int_equal(file_write_at(fd, bytes.bytes, bytes.length, lseek(fd, 0, SEEK_END)), 0);
    close(fd);
    buffer_free(&bytes);
}

static void a_file_that_is_set_aside_is_whole_and_named_after_its_last_sample(void **state)
{
    (void)state;
    record_and_set_aside(LOG, 1, 12);
    assert_folder_has(AT_SECOND(12));
    int fd = open_file(AT_SECOND(12));
    assert_string_equal(outline_of_file(fd).text, "1-12");
    Buffer text = unpacked_by_libzstd(fd);
    Buffer expected = plain_log(1, 12);
    assert_string_equal(text.bytes, expected.bytes);
    buffer_free(&expected);
    buffer_free(&text);
    close(fd);
}

static void a_name_that_is_taken_is_not_overwritten(void **state)
{
    (void)state;
    record_and_set_aside(LOG, 10, 10);
    assert_int_equal(symlink("nowhere", AT_SECOND(11)), 0);
    record_and_set_aside(LOG, 9, 10);
    assert_folder_has(AT_SECOND(10) " " AT_SECOND(11) " " AT_SECOND(12));
}

static void a_file_is_removed_once_its_last_second_is_over(void **state)
{
    (void)state;
    record_and_set_aside(LOG, 1, 10);
    record_and_set_aside(LOG, 11, 20);
    append_to(LOG, recorded_log(21, 22));
    log_rotation_remove_old(LOG, 10999);
    assert_folder_has(AT_SECOND(10) " " AT_SECOND(20) " " LOG);
    log_rotation_remove_old(LOG, 11000);
    assert_folder_has(AT_SECOND(20) " " LOG);
    char path[128];
    snprintf(path, sizeof path, "%s/" LOG, folder);
    log_rotation_remove_old(path, INT64_MAX);
    assert_folder_has(LOG);
}

static void what_only_looks_like_its_own_is_not_removed(void **state)
{
    (void)state;
    append_to(AT_SECOND(01), recorded_log(1, 1));
    append_to(AT_SECOND(02), (Buffer){0});
    assert_int_equal(mkdir(AT_SECOND(03), S_IRWXU), 0);
    assert_int_equal(mkfifo(AT_SECOND(04), S_IRWXU), 0);
    log_rotation_remove_old(LOG, INT64_MAX);
    assert_folder_has(AT_SECOND(01) " " AT_SECOND(02) " " AT_SECOND(03) " " AT_SECOND(04));
}

static void a_file_that_was_renamed_linked_to_or_added_to_is_not_removed(void **state)
{
    (void)state;
    record_and_set_aside(LOG, 1, 1);
    assert_int_equal(rename(AT_SECOND(01), AT_SECOND(02)), 0);
    record_and_set_aside(LOG, 3, 3);
    assert_int_equal(rename(AT_SECOND(03), "incident.zst"), 0);
    assert_int_equal(symlink("incident.zst", AT_SECOND(03)), 0);
    record_and_set_aside(LOG, 4, 4);
    append_to(AT_SECOND(04), recorded_log(5, 5));
    log_rotation_remove_old(LOG, INT64_MAX);
    assert_folder_has(AT_SECOND(02) " " AT_SECOND(03) " " AT_SECOND(04) " incident.zst");
}

static void the_files_of_another_log_are_not_removed(void **state)
{
    (void)state;
    record_and_set_aside("gpu.log.2.zst", 1, 1);
    record_and_set_aside("gpu.zst", 1, 1);
    log_rotation_remove_old(LOG, INT64_MAX);
    assert_folder_has("gpu.19700101T000001Z.zst gpu.log.2.19700101T000001Z.zst");
    log_rotation_remove_old("gpu.zst", INT64_MAX);
    assert_folder_has("gpu.log.2.19700101T000001Z.zst");
}

static void a_file_is_written_for_a_tenth_of_the_kept_time_from_a_second_to_a_day(void **state)
{
    (void)state;
    assert_int_equal(log_rotation_interval_ms(3600), 360000);
    assert_int_equal(log_rotation_interval_ms(2), 1000);
    assert_int_equal(log_rotation_interval_ms(30 * 86400), 86400000);
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_file_that_is_set_aside_is_whole_and_named_after_its_last_sample),
        FOLDER_TEST(a_name_that_is_taken_is_not_overwritten),
        FOLDER_TEST(a_file_is_removed_once_its_last_second_is_over),
        FOLDER_TEST(what_only_looks_like_its_own_is_not_removed),
        FOLDER_TEST(a_file_that_was_renamed_linked_to_or_added_to_is_not_removed),
        FOLDER_TEST(the_files_of_another_log_are_not_removed),
        cmocka_unit_test(a_file_is_written_for_a_tenth_of_the_kept_time_from_a_second_to_a_day),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
