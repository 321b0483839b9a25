// Skims the lines that may be the answer, and reads only the best ones, to make sure that they are samples.
#include "gpumemtop/source/log_search.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/model/history.h"

#include <math.h>
#include <string.h>

enum { MINUTE_SECONDS = 60, DAY_SECONDS = 86400, HOUR_MS = 3600000, MOST_DAYS_AWAY = 31 };

typedef struct {
    size_t line;
    double score;
} Candidate;

typedef ARRAY(Candidate) CandidateList;

static int highest_then_earliest(const void *a, const void *b)
{
    const Candidate *first = a;
    const Candidate *second = b;
    if (first->score != second->score)
        return COMPARE(second->score, first->score);
    return COMPARE(first->line, second->line);
}

// NO_ID if the line holds no sample.
static int64_t time_of_sample(LogFile *log, size_t line)
{
    const Snapshot *snapshot = log_file_read(log, line).snapshot;
    int64_t time_ms = snapshot ? snapshot->time_ms : NO_ID;
    snapshot_release(snapshot);
    return time_ms;
}

// Frees the list. Returns false, and leaves `best` alone, if none of them is a sample.
static bool take_best_sample(LogFile *log, CandidateList *candidates, Candidate *best)
{
    ARRAY_SORT(*candidates, highest_then_earliest);
    bool is_found = false;
    for (size_t i = 0; i < candidates->count && !is_found; i++) {
        is_found = time_of_sample(log, candidates->items[i].line) != NO_ID;
        if (is_found)
            *best = candidates->items[i];
    }
    ARRAY_FREE(*candidates);
    return is_found;
}

// Adds to a remark which lines were searched, unless they are the whole log.
static void add_extent(const LogFile *log, Buffer *remark)
{
    if (log_file_start(log) > 0)
        buffer_printf(remark, " in lines %zu-%zu, the part of the pipe that is kept", log_file_start(log) + 1,
                      log_file_end(log));
    else if (log->is_stream && (!log->at_end || log->storage_has_failed))
        buffer_printf(remark, " in the first %zu lines of the pipe", log_file_end(log));
}

typedef struct {
    const LogSearch *search;
    const Filter *filter;
    Candidate best; // its score is negative until a sample has been found
    bool has_other_hosts;
} PeakSearch;

// Returns false if the block has no briefs, or they lack the MIG instances that the filter may name.
static bool search_briefs_for_peak(PeakSearch *peaks, const Block *block)
{
    BriefList *list = log_blocks_briefs(block);
    if (!list)
        return false;
    bool suffices = true;
    for (size_t i = 0; i < list->briefs.count && suffices; i++) {
        const Brief *brief = &list->briefs.items[i];
        bool is_own = strcmp(text_or(brief->hostname, ""), peaks->search->host.text) == 0;
        peaks->has_other_hosts |= !is_own;
        FOR_EACH (level, brief->gpus)
            suffices &= !level->has_instances || !*peaks->filter->gpus;
        Figure peak = brief_peak(brief, peaks->filter);
        if (is_own && suffices && peak.known && (double)peak.bytes > peaks->best.score)
            peaks->best = (Candidate){block->first_line + i, (double)peak.bytes};
    }
    brief_list_release(list);
    return suffices;
}

static void search_lines_for_peak(PeakSearch *peaks, const Block *block)
{
    LogFile *log = peaks->search->log;
    CandidateList candidates = {0};
    for (size_t line = block->first_line; line < block->first_line + block->line_count; line++) {
        LogStamp stamp = log_file_stamp(log, line);
        if (stamp.time_ms == NO_ID)
            continue;
        if (!host_label_equal(&stamp.host, &peaks->search->host)) {
            peaks->has_other_hosts = true;
            continue;
        }
        Figure peak = log_file_peak(log, line, peaks->filter);
        if (peak.known && (double)peak.bytes > peaks->best.score)
            *ARRAY_PUSH(candidates) = (Candidate){line, (double)peak.bytes};
    }
    take_best_sample(log, &candidates, &peaks->best);
}

// The survey has found the peak of all GPUs in the lines that it has read. Returns how many lines that
// settles.
static size_t take_surveyed_peak(PeakSearch *peaks)
{
    const LogSurvey *survey = peaks->search->survey;
    if (*peaks->filter->gpus || survey->summary.hosts.count != 1 || !survey->peak.known)
        return 0;
    // This also fails for a line of a pipe that has been forgotten.
    LogStamp stamp = log_file_stamp(peaks->search->log, survey->peak_line);
    if (stamp.time_ms == NO_ID || !host_label_equal(&stamp.host, &peaks->search->host))
        return 0;
    peaks->best = (Candidate){survey->peak_line, (double)survey->peak.bytes};
    return survey->next_line;
}

SearchResult log_search_peak(const LogSearch *search, const Filter *filter)
{
    LogFile *log = search->log;
    PeakSearch peaks = {.search = search, .filter = filter, .best = {search->line, -1}};
    size_t settled_lines = take_surveyed_peak(&peaks);
    FOR_EACH (block, log->blocks.list)
        if (block->first_line + block->line_count > settled_lines && !search_briefs_for_peak(&peaks, block))
            search_lines_for_peak(&peaks, block);
    SearchResult result = {.line = peaks.best.line};
    bool is_found = peaks.best.score >= 0;

    Buffer scope = {0};
    if (peaks.has_other_hosts)
        buffer_printf(&scope, " on %s, one of the log's hosts", *search->host.text ? search->host.text : "?");
    add_extent(log, &scope);
    if (!is_found)
        buffer_printf(&result.remark, "No sample has the memory of %s%s",
                      *filter->gpus ? "these GPUs" : "a GPU", buffer_text(&scope));
    else if (scope.length > 0)
        buffer_printf(&result.remark, "The peak%s", scope.bytes);
    buffer_free(&scope);
    return result;
}

SearchResult log_search_peak_of_all_hosts(const LogSearch *search)
{
    const LogSurvey *survey = search->survey;
    SearchResult result = {.line = survey->peak.known ? survey->peak_line : search->line};
    buffer_add(&result.remark,
               survey->peak.known ? "The peak of all hosts together" : "No sample has the memory of a GPU");
    int percent = log_survey_percent(survey, search->log);
    if (percent < 100)
        buffer_printf(&result.remark, " in the first %d%% of the log", percent);
    return result;
}

typedef struct {
    size_t line;
    int64_t time_ms;
    double delay_seconds;
} Moment;

typedef ARRAY(Moment) MomentList;

// Which hosts' samples are looked at.
typedef enum { OWN_HOST, OTHER_HOSTS } Hosts;

static void add_moments(const LogSearch *search, const Block *block, Hosts hosts, MomentList *moments)
{
    for (size_t line = block->first_line; line < block->first_line + block->line_count; line++) {
        LogStamp stamp = log_file_stamp(search->log, line);
        bool is_own = host_label_equal(&stamp.host, &search->host);
        if (stamp.time_ms != NO_ID && is_own == (hosts == OWN_HOST))
            *ARRAY_PUSH(*moments) = (Moment){line, stamp.time_ms, stamp.delay_seconds};
    }
}

// In the log's order, from the blocks that may hold the first sample at or after the time.
static MomentList moments_after(const LogSearch *search, Hosts hosts, int64_t time_ms)
{
    MomentList moments = {0};
    int64_t previous_end_ms = NO_ID;
    FOR_EACH (block, search->log->blocks.list) {
        Period period = block->period;
        if (period_is_empty(period))
            continue;
        bool starts_soon = period.since_ms <= time_ms + (int64_t)MINUTE_SECONDS * 1000;
        bool is_first_after = previous_end_ms < time_ms || previous_end_ms > period.since_ms;
        bool may_be_soon_enough =
            (double)(period.since_ms - time_ms) / 1000 <= history_longest_step_seconds(DAY_SECONDS);
        if (period.until_ms >= time_ms && (starts_soon || (is_first_after && may_be_soon_enough)))
            add_moments(search, block, hosts, &moments);
        previous_end_ms = period.until_ms;
    }
    return moments;
}

// The samples that come soon enough after a time, and are the first to do so since the log last went back.
static MomentList first_samples_after(LogFile *log, const MomentList *moments, int64_t time_ms,
                                      bool is_whole_minute)
{
    MomentList found = {0};
    int64_t previous_ms = NO_ID;
    FOR_EACH (moment, *moments) {
        double late_seconds = (double)(moment->time_ms - time_ms) / 1000;
        bool is_in_minute = is_whole_minute && late_seconds < MINUTE_SECONDS;
        bool is_soon = is_in_minute || late_seconds <= history_longest_step_seconds(moment->delay_seconds);
        bool is_first = previous_ms == NO_ID || previous_ms < time_ms || previous_ms > moment->time_ms;
        if (late_seconds >= 0 && is_soon && is_first) {
            if (time_of_sample(log, moment->line) != moment->time_ms)
                continue;
            *ARRAY_PUSH(found) = *moment;
        }
        previous_ms = moment->time_ms;
    }
    return found;
}

// Drops those that are a whole delay later than the earliest: they only start near the time.
static void keep_earliest(MomentList *moments)
{
    int64_t earliest_ms = INT64_MAX;
    FOR_EACH (moment, *moments)
        if (moment->time_ms < earliest_ms)
            earliest_ms = moment->time_ms;
    size_t kept = 0;
    FOR_EACH (moment, *moments)
        if ((double)(moment->time_ms - earliest_ms) / 1000 < fmax(moment->delay_seconds, 1))
            moments->items[kept++] = *moment;
    moments->count = kept;
}

// When summer time ends, the clock shows the same time again an hour later. This adds the places of both.
static void add_places(const LogSearch *search, Hosts hosts, ReplayCommand command, int64_t time_ms,
                       MomentList *places)
{
    ShortText on_clock = clock_local_text(time_ms, true);
    int most_hours = command.kind == REPLAY_GO_TO_INSTANT ? 0 : 1;
    for (int64_t hours = -most_hours; hours <= most_hours; hours++) {
        int64_t sought_ms = time_ms + hours * HOUR_MS;
        if (!text_equal(clock_local_text(sought_ms, true).text, on_clock.text))
            continue;
        MomentList moments = moments_after(search, hosts, sought_ms);
        MomentList found = first_samples_after(search->log, &moments, sought_ms, command.is_whole_minute);
        ARRAY_FREE(moments);
        keep_earliest(&found);
        FOR_EACH (moment, found)
            *ARRAY_PUSH(*places) = *moment;
        ARRAY_FREE(found);
    }
}

// The places where the log has the command's time, on the nearest day that has any.
static MomentList places_of_time(const LogSearch *search, Hosts hosts, ReplayCommand command)
{
    int most_days = command.kind == REPLAY_GO_TO_TIME_OF_DAY ? MOST_DAYS_AWAY : 0;
    MomentList places = {0};
    // 0, 1, -1, 2, -2 and so on.
    for (int days = 0; days <= most_days && places.count == 0; days = days > 0 ? -days : 1 - days)
        add_places(search, hosts, command, clock_days_later((int64_t)command.amount, days), &places);
    return places;
}

static SearchResult choose_place(const LogSearch *search, const MomentList *places)
{
    size_t chosen = 0;
    for (size_t i = 0; i + 1 < places->count; i++)
        if (places->items[i].line == search->line)
            chosen = i + 1;
    SearchResult result = {.line = places->items[chosen].line};
    if (places->count > 1)
        buffer_printf(&result.remark,
                      "The log goes back in time: this is place %zu of %zu; ask again for the next",
                      chosen + 1, places->count);
    return result;
}

// In a log that runs past midnight, a time of day may be on the other side of midnight.
typedef struct {
    int64_t times_ms[3];
} SoughtTimes;

static double distance_ms(const SoughtTimes *sought, Period period)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(sought->times_ms); i++) {
        int64_t time_ms = sought->times_ms[i];
        least = MIN(least, MAX(0, MAX(period.since_ms - time_ms, time_ms - period.until_ms)));
    }
    return (double)least;
}

// It looks at the nearest blocks first, and stops when the rest are further away than what it has found.
static bool find_nearest(const LogSearch *search, Hosts hosts, const SoughtTimes *sought, size_t *line)
{
    const LogBlocks *blocks = &search->log->blocks;
    CandidateList nearest_blocks = {0};
    FOR_EACH (block, blocks->list)
        if (!period_is_empty(block->period))
            *ARRAY_PUSH(nearest_blocks) = (Candidate){block->first_line, -distance_ms(sought, block->period)};
    ARRAY_SORT(nearest_blocks, highest_then_earliest);
    Candidate best = {*line, -INFINITY};
    for (size_t i = 0; i < nearest_blocks.count && nearest_blocks.items[i].score > best.score; i++) {
        MomentList moments = {0};
        add_moments(search, log_blocks_find(blocks, nearest_blocks.items[i].line), hosts, &moments);
        CandidateList candidates = {0};
        FOR_EACH (moment, moments) {
            double score = -distance_ms(sought, (Period){moment->time_ms, moment->time_ms});
            if (score > best.score)
                *ARRAY_PUSH(candidates) = (Candidate){moment->line, score};
        }
        take_best_sample(search->log, &candidates, &best);
        ARRAY_FREE(moments);
    }
    ARRAY_FREE(nearest_blocks);
    *line = best.line;
    return isfinite(best.score);
}

static SearchResult nearest_sample(const LogSearch *search, ReplayCommand command)
{
    bool has_date = command.kind != REPLAY_GO_TO_TIME_OF_DAY;
    int64_t time_ms = (int64_t)command.amount;
    int days = has_date ? 0 : 1;
    const SoughtTimes sought = {{clock_days_later(time_ms, -days), time_ms, clock_days_later(time_ms, days)}};
    SearchResult result = {.line = search->line};
    bool is_found = find_nearest(search, OWN_HOST, &sought, &result.line) ||
                    find_nearest(search, OTHER_HOSTS, &sought, &result.line);
    buffer_printf(&result.remark, "No sample at %s", clock_local_text(time_ms, has_date).text);
    add_extent(search->log, &result.remark);
    if (is_found)
        buffer_add(&result.remark, "; this is the nearest");
    return result;
}

SearchResult log_search_time(const LogSearch *search, ReplayCommand command)
{
    MomentList places = places_of_time(search, OWN_HOST, command);
    bool is_on_other_host = places.count == 0;
    if (is_on_other_host) {
        ARRAY_FREE(places);
        places = places_of_time(search, OTHER_HOSTS, command);
    }
    SearchResult result = {0};
    if (places.count == 0) {
        result = nearest_sample(search, command);
    } else if (is_on_other_host) {
        result.line = places.items[0].line;
        buffer_add(&result.remark, "Only another host has a sample at that time");
    } else {
        result = choose_place(search, &places);
    }
    ARRAY_FREE(places);
    return result;
}
