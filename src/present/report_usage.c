// Draws a report's tables of users and of jobs.
#include "gpumemtop/present/report_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/model/command.h"
#include "gpumemtop/present/time_plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_JOBS_ON_PAGE = 10, WIDEST_NAME = 16, HOURS_WIDTH = 11, IDLE_HOURS_WIDTH = 16, SHARE_WIDTH = 7 };
enum { LASTED_WIDTH = 8, GAP = 2 };
// A figure is marked as a lower bound if this share of it, or more, may be missing.
static const double NOTABLE_SHARE = 0.02;

static ShortText gib_hours_text(double byte_seconds, bool is_lower_bound)
{
    if (isnan(byte_seconds) || (is_lower_bound && byte_seconds == 0))
        return (ShortText){"?"};
    double hours = gib_hours_of(byte_seconds);
    int decimals = hours >= 100 || hours == 0 ? 0 : 2;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%s%.*f", is_lower_bound ? ">" : "", decimals, hours);
    return result;
}

static bool idle_is_lower_bound(const Use *use)
{
    return use->unsized_seconds > 0 || use->undecided_byte_seconds > NOTABLE_SHARE * use->byte_seconds;
}

static ShortText idle_share_text(const Use *use)
{
    double share = use_idle_byte_seconds(use) / use_byte_seconds(use);
    if (isnan(share) || (idle_is_lower_bound(use) && share == 0))
        return (ShortText){"?"};
    ShortText result;
    snprintf(result.text, sizeof result.text, "%s%.0f%%", idle_is_lower_bound(use) ? ">" : "", 100 * share);
    return result;
}

static void start_row(Page *page, Style style, const char *user, int user_width)
{
    page_line(page);
    page_put_name(page, style, text_or(user, "?"), user_width);
    page_pad_to(page, style, user_width);
}

static void draw_hours(Page *page, const Use *use)
{
    page_put_right(page, STYLE_PLAIN, gib_hours_text(use_byte_seconds(use), use->unsized_seconds > 0).text,
                   HOURS_WIDTH);
}

static void draw_users(Page *page, const Usage *usage, int user_width)
{
    int peak_width = page_size_width(page) + GAP;
    start_row(page, STYLE_BOLD, "USER", user_width);
    page_put_right(page, STYLE_BOLD, "PEAK", peak_width);
    page_put_right(page, STYLE_BOLD, "GiB-HOURS", HOURS_WIDTH);
    page_put_right(page, STYLE_BOLD, "IDLE%", SHARE_WIDTH);
    page_put_right(page, STYLE_BOLD, "IDLE GiB-HOURS", IDLE_HOURS_WIDTH);
    FOR_EACH (user, usage->users) {
        const Use *use = &user->use;
        start_row(page, STYLE_PLAIN, user->user, user_width);
        page_put_right(page, STYLE_PLAIN, page_size(page, use->peak).text, peak_width);
        draw_hours(page, use);
        page_put_right(page, STYLE_PLAIN, idle_share_text(use).text, SHARE_WIDTH);
        page_put_right(page, STYLE_PLAIN,
                       gib_hours_text(use_idle_byte_seconds(use), idle_is_lower_bound(use)).text,
                       IDLE_HOURS_WIDTH);
    }
}

// Without this, a log that was recorded with a filter or in a container would seem to name every user.
static void draw_unattributed(Page *page, const LogReport *report)
{
    double used = 0;
    double unattributed = 0;
    FOR_EACH (gpu, report->timeline->gpus) {
        used += gpu->byte_seconds;
        unattributed += gpu->unattributed_byte_seconds;
    }
    if (unattributed <= NOTABLE_SHARE * used)
        return;
    Buffer text = {0};
    buffer_printf(&text, "%s GiB-hours, %.0f%% of all, are unattributed: the log does not say who held them.",
                  gib_hours_text(unattributed, false).text, 100 * unattributed / used);
    page_paragraph(page, STYLE_PLAIN, GAP, &text);
}

static void draw_job_name(Page *page, const LogReport *report, const JobUse *job)
{
    Buffer text = {0};
    if (report->timeline->host_count > 1)
        buffer_printf(&text, "%s ", text_or(job->hostname, "?"));
    buffer_printf(&text, "%s: ", job->job);
    page_repeat(page, STYLE_PLAIN, " ", GAP);
    const char *others = job->has_other_commands ? " and more" : "";
    int room = page->width - page_column(page) - text_width(others);
    const char *command = text_or(job_use_command(job, report->view), "?");
    if (text_width(text.bytes) + text_width(command) <= room)
        buffer_add(&text, command);
    else
        command_shorten(command, false, SIZE_MAX, &text);
    page_put_within(page, STYLE_PLAIN, text.bytes, room);
    page_put(page, STYLE_PLAIN, others);
    buffer_free(&text);
}

static void draw_jobs(Page *page, const LogReport *report, int user_width)
{
    const Usage *usage = &report->summary->usage;
    Period period = report->timeline->period;
    int peak_width = page_size_width(page) + GAP;
    int time_width = text_width(time_axis_label(period, period.since_ms).text) + GAP;
    start_row(page, STYLE_BOLD, "USER", user_width);
    page_put_right(page, STYLE_BOLD, "PEAK", peak_width);
    page_put_right(page, STYLE_BOLD, "GiB-HOURS", HOURS_WIDTH);
    page_put_right(page, STYLE_BOLD, "IDLE%", SHARE_WIDTH);
    page_put_right(page, STYLE_BOLD, "FROM", time_width);
    page_put_right(page, STYLE_BOLD, "FOR", LASTED_WIDTH);
    page_put(page, STYLE_BOLD, "  LARGEST JOBS");
    size_t shown = report->view->filter.all ? usage->jobs.count : MIN(usage->jobs.count, MOST_JOBS_ON_PAGE);
    for (size_t i = 0; i < shown; i++) {
        const JobUse *job = &usage->jobs.items[i];
        start_row(page, STYLE_PLAIN, job->user, user_width);
        page_put_right(page, STYLE_PLAIN, page_size(page, job->use.peak).text, peak_width);
        draw_hours(page, &job->use);
        page_put_right(page, STYLE_PLAIN, idle_share_text(&job->use).text, SHARE_WIDTH);
        page_put_right(page, STYLE_PLAIN, time_axis_label(period, job->first_ms).text, time_width);
        page_put_right(page, STYLE_PLAIN,
                       clock_duration_text(round((double)(job->last_ms - job->first_ms) / 1000)).text,
                       LASTED_WIDTH);
        draw_job_name(page, report, job);
    }
    uint64_t others = usage->jobs.count - shown + usage->dropped_job_count;
    if (others == 0)
        return;
    page_line(page);
    page_printf(page, STYLE_DIM, "%" PRIu64 " smaller job%s left out.", others, others > 1 ? "s are" : " is");
    if (shown < usage->jobs.count)
        page_put(page, STYLE_DIM, " To see more, add --all.");
}

void report_draw_usage(Page *page, const LogReport *report)
{
    const Usage *usage = &report->summary->usage;
    if (usage->users.count == 0) {
        page_line(page);
        page_put(page, STYLE_PLAIN, "No process was seen to hold GPU memory.");
        draw_unattributed(page, report);
        return;
    }
    int user_width = text_width("USER");
    FOR_EACH (user, usage->users)
        user_width = MAX(user_width, MIN(text_width(text_or(user->user, "?")), WIDEST_NAME));
    draw_users(page, usage, user_width);
    draw_unattributed(page, report);
    page_line(page);
    draw_jobs(page, report, user_width);
}
