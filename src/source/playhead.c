// Finds samples in a log, skipping its damaged lines, and posts them.
#include "gpumemtop/source/playhead.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/history.h"
#include "gpumemtop/source/log_hosts.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

// How much of the log is parsed before a seek is shown. This takes less than a tenth of a second.
#define PLOT_HISTORY_BYTES (3 * MIB / 2)
#define KEPT_STREAM_BYTES (512 * MIB)

bool playhead_open(Playhead *playhead, LogSet *set, Mailbox *mailbox, Buffer *problem)
{
    *playhead = (Playhead){.mailbox = mailbox, .most_stream_bytes = KEPT_STREAM_BYTES};
    return log_file_open(&playhead->log, set, problem);
}

void playhead_close(Playhead *playhead)
{
    plot_filler_stop(&playhead->filler);
    log_survey_reset(&playhead->survey);
    log_file_close(&playhead->log);
}

void playhead_say(Playhead *playhead, const char *text)
{
    ReplayProblem *problem = &playhead->problem;
    problem->count++;
    snprintf(problem->text, sizeof problem->text, "%s", text);
}

// An unfinished last line is read again and again, in case the file grows. It counts only once.
static void note_problem(Playhead *playhead, const char *text)
{
    if (strcmp(text, playhead->problem.text) != 0)
        playhead_say(playhead, text);
}

bool playhead_is_in_overview(const Playhead *playhead)
{
    return log_survey_has_several_hosts(&playhead->survey) && !*playhead->open_host.text;
}

const HostLabel *playhead_host(const Playhead *playhead)
{
    return *playhead->open_host.text ? &playhead->open_host : &playhead->shown.host;
}

// The overview has no plots.
static void start_filling_plots(Playhead *playhead, size_t first_posted_line)
{
    plot_filler_stop(&playhead->filler);
    if (playhead->next_line > 0 && !playhead_is_in_overview(playhead))
        plot_filler_start(&playhead->filler, playhead_host(playhead), first_posted_line,
                          playhead->next_line - 1);
}

void playhead_open_host(Playhead *playhead, const char *hostname)
{
    text_copy_start(playhead->open_host.text, sizeof playhead->open_host.text, hostname);
    start_filling_plots(playhead, playhead->next_line);
}

void playhead_follow_rewrite(Playhead *playhead)
{
    if (!log_file_restart_if_rewritten(&playhead->log))
        return;
    playhead->next_line = MIN(playhead->next_line, log_file_end(&playhead->log));
    playhead->searched_to = 0;
    plot_filler_stop(&playhead->filler);
    log_survey_reset(&playhead->survey);
    playhead_say(playhead, "The log was truncated; going on with what it holds now");
}

bool playhead_follow_name(Playhead *playhead)
{
    if (!log_file_go_on_if_replaced(&playhead->log))
        return false;
    playhead_say(playhead, "Going on with the log's new file");
    return true;
}

void playhead_index_more(Playhead *playhead)
{
    LogFile *log = &playhead->log;
    Buffer problem = {0};
    if (!log_file_advance(log, &problem)) {
        note_problem(playhead, problem.bytes);
        playhead->problem.is_fatal = !playhead->has_started;
    }
    buffer_free(&problem);
    if (log->is_stream)
        log_blocks_forget(&log->blocks, playhead->most_stream_bytes);
}

// NULL if the line holds no sample.
static const Snapshot *read_sample(Playhead *playhead, size_t line, SkippedLines *skipped)
{
    LogLine parsed = log_file_read(&playhead->log, line);
    const Block *block = log_blocks_find(&playhead->log.blocks, line);
    size_t line_in_file = block->first_line_in_file + (line - block->first_line);
    if (parsed.kind == LINE_TOO_NEW && !playhead->has_started) {
        Buffer text = {0};
        buffer_printf(&text, "line %zu: %s", line_in_file + 1, parsed.problem);
        playhead_say(playhead, text.bytes);
        buffer_free(&text);
        playhead->problem.is_fatal = true;
    }
    skipped_lines_add(skipped, block->file, line_in_file, &parsed);
    return parsed.snapshot;
}

static bool has_line(const LogFile *log, size_t line)
{
    return line >= log_file_start(log) && line < log_file_end(log);
}

static void report_skipped_lines(Playhead *playhead, const SkippedLines *skipped, bool found_sample)
{
    if (skipped->count == 0 || playhead->problem.is_fatal)
        return;
    bool is_other_format = skipped->cause.remedy && !found_sample && !playhead->has_started;
    const LogSet *set = &playhead->log.set;
    const char *name = set->parts.items[skipped->file].name;
    if (is_other_format)
        note_problem(playhead, skipped_lines_why_no_sample(skipped, name).text);
    else
        note_problem(playhead, skipped_lines_message(skipped, set->parts.count > 1 ? name : NULL).text);
}

// Returns the nearest sample in one direction, starting at *line, and sets *line to where it was found.
static const Snapshot *find_sample(Playhead *playhead, size_t *line, bool backwards)
{
    SkippedLines in_this_search = {0};
    SkippedLines *skipped = playhead->has_started ? &in_this_search : &playhead->before_start;
    const Snapshot *snapshot = NULL;
    size_t at = *line;
    while (!snapshot && has_line(&playhead->log, at) && !playhead->problem.is_fatal) {
        snapshot = read_sample(playhead, at, skipped);
        if (snapshot)
            *line = at;
        at = backwards ? at - 1 : at + 1;
    }
    report_skipped_lines(playhead, skipped, snapshot != NULL);
    return snapshot;
}

static void move_to(Playhead *playhead, size_t line)
{
    playhead->has_started = true;
    playhead->next_line = line + 1;
    playhead->shown = log_file_stamp(&playhead->log, line);
}

bool playhead_show_next(Playhead *playhead)
{
    const LogFile *log = &playhead->log;
    size_t line = MAX(playhead->next_line, playhead->searched_to);
    line = MAX(line, log_file_start(log));
    const Snapshot *snapshot = find_sample(playhead, &line, false);
    if (!snapshot) {
        // This leaves out an unfinished last line, which may yet become a sample.
        playhead->searched_to = log_file_finished_end(log);
        return false;
    }
    move_to(playhead, line);
    mailbox_post_next(playhead->mailbox, snapshot);
    return true;
}

// The first of the lines before `line` that are read at once, to start the plots.
static size_t start_of_plot_history(LogFile *log, size_t line)
{
    size_t first = line;
    uint64_t bytes = 0;
    while (first > log_file_start(log) && line - first + 1 < HISTORY_SAMPLES) {
        bytes += log_file_line_bytes(log, first - 1);
        if (bytes > PLOT_HISTORY_BYTES)
            break;
        first--;
    }
    return first;
}

// Posts `target`, which is the sample at `line`, after the samples that lead up to it.
static void post_with_history(Playhead *playhead, size_t line, const Snapshot *target)
{
    size_t first = start_of_plot_history(&playhead->log, line);
    if (log_survey_has_several_hosts(&playhead->survey)) {
        double delay_seconds = log_survey_longest_delay_seconds(&playhead->survey);
        size_t round_start = log_hosts_round_start(&playhead->log, line, delay_seconds);
        first = MIN(first, round_start);
    }
    // After a short move forwards, the screen already has the older part of the history.
    bool continues = playhead->next_line >= first && playhead->next_line <= line;
    if (continues)
        first = playhead->next_line;

    DeliveryList deliveries = {0};
    for (size_t at = first; at < line; at++) {
        const Snapshot *earlier = log_file_read(&playhead->log, at).snapshot;
        if (earlier)
            ARRAY_PUSH(deliveries)->snapshot = earlier;
    }
    ARRAY_PUSH(deliveries)->snapshot = target;
    deliveries.items[0].after_gap = !continues;

    move_to(playhead, line);
    if (!continues)
        start_filling_plots(playhead, first);
    mailbox_post(playhead->mailbox, deliveries.items, deliveries.count);
    ARRAY_FREE(deliveries);
}

void playhead_seek(Playhead *playhead, size_t line, bool backwards)
{
    const LogFile *log = &playhead->log;
    playhead->searched_to = 0;
    line = MIN(line, size_minus(log_file_end(log), 1));
    line = MAX(line, log_file_start(log));
    const Snapshot *target = find_sample(playhead, &line, backwards);
    if (!target)
        target = find_sample(playhead, &line, !backwards);
    if (target)
        post_with_history(playhead, line, target);
}

void playhead_report_no_samples(Playhead *playhead)
{
    Buffer text = {0};
    log_describe_lack(&playhead->log.set, log_file_recorded(&playhead->log), &playhead->before_start, &text);
    playhead_say(playhead, text.bytes);
    buffer_free(&text);
    playhead->problem.is_fatal = true;
}
