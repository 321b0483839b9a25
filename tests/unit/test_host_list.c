// The value of --hosts, and its files.
#include "assertions.h"
#include "sample_logs.h"

#include "gpumemtop/base/file_identity.h"
#include "gpumemtop/remote/host_list.h"

#include <string.h>
#include <unistd.h>

// The names, or else the problem.
static Description hosts_in(const char *list)
{
    Arena arena = {0};
    HostNames names = {0};
    Description result = {""};
    const char *problem = host_list_add(&arena, &names, list);
    if (problem)
        description_add(&result, "", "%s", problem);
    for (size_t i = 0; i < names.count && !problem; i++)
        description_add(&result, " ", "%s", names.items[i]);
    arena_free(&arena);
    return result;
}

// For a list that has `before`, and then a file with this content.
static Description hosts_with_file(const char *before, const char *content, size_t length)
{
    int fd = file_holding(&(Buffer){.bytes = (char *)content, .length = length});
    Buffer list = {0};
    buffer_printf(&list, "%s@%s", before, file_link_of(fd).text);
    Description result = hosts_in(list.bytes);
    buffer_free(&list);
    close(fd);
    return result;
}

#define assert_hosts(list, expected) assert_string_equal(hosts_in(list).text, expected)
#define assert_has(description, words) assert_non_null(strstr((description).text, words))

static void names_are_separated_as_people_type_them_and_count_once(void **state)
{
    (void)state;
    assert_hosts("a,b,me@c", "a b me@c");
    assert_hosts(" a, b\tc\nd,,a,", "a b c d");
    assert_hosts("gpu_1.lab.example,10.0.0.7,::1,ssh://me@d:22",
                 "gpu_1.lab.example 10.0.0.7 ::1 ssh://me@d:22");
    assert_hosts(",", "");
}

static void ranges_are_those_of_slurm(void **state)
{
    (void)state;
    assert_hosts("gpu[08-10,12],n[9-10].lab", "gpu08 gpu09 gpu10 gpu12 n9.lab n10.lab");
    assert_hosts("me@n[1, 3]", "me@n1 me@n3");
    static const char *const WRONG[] = {"n[3-1]", "n[a-c]", "n[]", "n[1-]", "n[1-2-3]"};
    for (size_t i = 0; i < COUNT_OF(WRONG); i++)
        assert_hosts(WRONG[i], "expected a range such as gpu[01-08,12]");
}

static void no_name_can_become_an_option_or_a_command(void **state)
{
    (void)state;
    static const char *const WRONG[] = {"-oProxyCommand=id",
                                        "-v",
                                        "me@-oX",
                                        "ssh://-v",
                                        "-[1-2]",
                                        "a;id",
                                        "$(id)",
                                        "`id`@a",
                                        "a|b",
                                        "a&",
                                        "a>b",
                                        "a'b",
                                        "a\"b",
                                        "a\\b",
                                        "%h",
                                        "a*",
                                        "me@",
                                        "a\x1b",
                                        "n[1",
                                        "a/b",
                                        "nöde"};
    for (size_t i = 0; i < COUNT_OF(WRONG); i++)
        assert_has(hosts_in(WRONG[i]), "is not a host name");
}

static void the_number_and_the_length_of_names_are_limited(void **state)
{
    (void)state;
    assert_has(hosts_in("n[1-4000000000]"), "more than the limit of 256 hosts");
    assert_has(hosts_in("n[1-256],n1,!"), "'!' is not a host name");
    assert_has(hosts_in("n[1-257]"), "more than the limit");
    char name[HOSTNAME_BYTES + 1] = "";
    memset(name, 'a', HOSTNAME_BYTES);
    assert_has(hosts_in(name), "is too long");
}

static void a_file_may_come_from_windows_or_from_mpi(void **state)
{
    (void)state;
    static const char TEXT[] = "\xef\xbb\xbf# the lab\r\na slots=8\r\n\r\n  b,c  # old\r\nn[1-2]";
    assert_string_equal(hosts_with_file("z,", TEXT, strlen(TEXT)).text, "z a b c n1 n2");
}

static void a_wrong_file_is_named_with_its_line(void **state)
{
    (void)state;
    assert_has(hosts_with_file("", "a\n-v\n", 5), ": line 2: '-v' is not a host name");
    assert_has(hosts_with_file("", "@other\n", 7), ": line 1: '@other' is not a host name");
    assert_has(hosts_with_file("", "a\0b\0", 4), "holds NUL bytes");
    assert_hosts("lab.txt", "'lab.txt' looks like a file; write @ before it");
    setenv("HOME", "/no/home", 1);
    assert_hosts("@~/my lab", "cannot read /no/home/my lab: No such file or directory");
}

static void a_port_reaches_ssh_as_a_url(void **state)
{
    (void)state;
    Arena arena = {0};
    assert_string_equal(host_list_destination(&arena, "me@a:2222"), "ssh://me@a:2222");
    assert_string_equal(host_list_destination(&arena, "ssh://a:2222"), "ssh://a:2222");
    assert_string_equal(host_list_destination(&arena, "::1"), "::1");
    assert_string_equal(host_list_destination(&arena, "a"), "a");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_separated_as_people_type_them_and_count_once),
        cmocka_unit_test(ranges_are_those_of_slurm),
        cmocka_unit_test(no_name_can_become_an_option_or_a_command),
        cmocka_unit_test(the_number_and_the_length_of_names_are_limited),
        cmocka_unit_test(a_file_may_come_from_windows_or_from_mpi),
        cmocka_unit_test(a_wrong_file_is_named_with_its_line),
        cmocka_unit_test(a_port_reaches_ssh_as_a_url),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
