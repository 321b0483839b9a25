// How users are told apart: by their colours, and by both ends of their names.
#include "assertions.h"
#include "machine.h"

#include "gpumemtop/present/user_styles.h"

static Description cut_name(const char *name, int width, bool ascii)
{
    Page page = {.width = 80, .ascii = ascii};
    const Line *line = page_line(&page);
    page_put_name(&page, STYLE_PLAIN, name, width);
    assert_true(line->width <= width);
    Description text = {0};
    description_add(&text, "", "%s", buffer_text(&line->text));
    page_free(&page);
    return text;
}

#define assert_cut(name, width, expected) assert_string_equal(cut_name(name, width, false).text, expected)

static void start_job_of(int32_t pid, int64_t uid)
{
    start_gpu_job(pid, 0, GIB);
    give_to_user(pid, uid, "somebody");
}

static Style style_of(int64_t uid)
{
    UserStyles styles = user_styles_of(machine.sample);
    return user_style(&styles, uid);
}

static void a_name_that_does_not_fit_is_cut_in_the_middle(void **state)
{
    (void)state;
    assert_cut("student01", 9, "student01");
    assert_cut("student01", 8, "stu…nt01");
    assert_cut("student01", 5, "st…01");
    assert_cut("student01", 2, "…1");
    assert_cut("student01", 1, "…");
    assert_cut("student01", 0, "");
    assert_string_equal(cut_name("student01", 5, true).text, "st+01");
}

static void a_wide_character_is_never_split(void **state)
{
    (void)state;
    assert_cut("訓練担当者", 5, "訓…者");
    assert_cut("訓練担当者", 6, "訓…者");
}

static void eight_users_get_eight_colours_even_if_their_uids_collide(void **state)
{
    (void)state;
    for (int32_t i = 0; i < USER_STYLE_COUNT; i++)
        start_job_of(100 + i, 1000 + i * USER_STYLE_COUNT);
    take_sample();
    unsigned seen = 0;
    for (int32_t i = 0; i < USER_STYLE_COUNT; i++)
        seen |= 1U << (unsigned)style_of(1000 + i * USER_STYLE_COUNT);
    assert_int_equal(seen, ((1U << USER_STYLE_COUNT) - 1) << STYLE_FIRST_USER);
}

static void a_ninth_user_shares_a_colour(void **state)
{
    (void)state;
    for (int32_t i = 0; i <= USER_STYLE_COUNT; i++)
        start_job_of(100 + i, 1000 + i);
    take_sample();
    assert_in_range(style_of(1000 + USER_STYLE_COUNT), STYLE_FIRST_USER, STYLE_COUNT - 1);
}

static void a_user_keeps_a_colour_while_others_come(void **state)
{
    (void)state;
    start_job_of(200, 1003);
    take_sample();
    Style before = style_of(1003);
    start_job_of(100, 1001);
    take_sample();
    assert_int_equal(style_of(1003), before);
    assert_int_not_equal(style_of(1001), before);
}

static void a_user_without_gpu_memory_or_an_unknown_one_has_no_colour(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_job_of(100, 1003);
    list_pid(0, 200, GIB);
    take_sample();
    assert_int_equal(style_of(OUR_UID), STYLE_PLAIN);
    assert_int_equal(style_of(NO_ID), STYLE_PLAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_name_that_does_not_fit_is_cut_in_the_middle),
        MACHINE_TEST(a_wide_character_is_never_split),
        MACHINE_TEST(eight_users_get_eight_colours_even_if_their_uids_collide),
        MACHINE_TEST(a_ninth_user_shares_a_colour),
        MACHINE_TEST(a_user_keeps_a_colour_while_others_come),
        MACHINE_TEST(a_user_without_gpu_memory_or_an_unknown_one_has_no_colour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
