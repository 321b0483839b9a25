// Feeds a summary from the digests of a log, and from its lines where it has none.
#include "gpumemtop/source/log_survey.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <math.h>
#include <sys/param.h>

static const double TIMELINE_SECONDS = 0.25;

bool log_survey_has_work(const LogSurvey *survey, const LogFile *log)
{
    return survey->next_line < log_file_finished_end(log);
}

bool log_survey_has_several_hosts(const LogSurvey *survey)
{
    return survey->summary.hosts.count > 1;
}

double log_survey_longest_delay_seconds(const LogSurvey *survey)
{
    int64_t longest_ms = 0;
    FOR_EACH (host, survey->summary.hosts)
        longest_ms = MAX(longest_ms, host->latest->delay_ms);
    return (double)longest_ms / 1000;
}

// Of this sample's GPUs, and those of the other hosts whose latest samples are still current.
static Figure peak_of_all_hosts(const Summary *summary, const Brief *brief)
{
    static const Filter ALL_GPUS = {0};
    Figure peak = brief_peak(brief, &ALL_GPUS);
    FOR_EACH (host, summary->hosts) {
        const Brief *latest = host->latest;
        bool is_current = !step_is_gap(llabs(brief->time_ms - latest->time_ms), latest->delay_ms);
        if (is_current && !text_equal(host->hostname, brief->hostname))
            peak.bytes += brief_peak(latest, &ALL_GPUS).bytes;
    }
    return peak;
}

static void add_brief(LogSurvey *survey, const Brief *brief)
{
    Figure peak = peak_of_all_hosts(&survey->summary, brief);
    if (peak.known && (!survey->peak.known || peak.bytes > survey->peak.bytes)) {
        survey->peak = peak;
        survey->peak_line = survey->next_line;
    }
    summary_add(&survey->summary, brief, survey->next_line++);
}

// Of the next line, and of the rest of its block if that has a digest. NULL if the line holds no sample.
static BriefList *next_briefs(const LogSurvey *survey, LogFile *log)
{
    const Block *block = log_blocks_find(&log->blocks, survey->next_line);
    BriefList *list = block->first_line == survey->next_line ? log_blocks_briefs(block) : NULL;
    if (list)
        return list;
    const Snapshot *snapshot = log_file_read(log, survey->next_line).snapshot;
    list = snapshot ? brief_list_of(snapshot) : NULL;
    snapshot_release(snapshot);
    return list;
}

static void read_next(LogSurvey *survey, LogFile *log)
{
    BriefList *list = next_briefs(survey, log);
    if (!list) {
        survey->next_line++;
        return;
    }
    FOR_EACH (brief, list->briefs)
        add_brief(survey, brief);
    brief_list_release(list);
}

void log_survey_advance(LogSurvey *survey, LogFile *log, double seconds)
{
    double deadline = clock_now() + seconds;
    survey->next_line = MAX(survey->next_line, log_file_start(log));
    while (log_survey_has_work(survey, log) && clock_now() < deadline) {
        read_next(survey, log);
        survey->has_news = true;
    }
}

int log_survey_percent(const LogSurvey *survey, const LogFile *log)
{
    if (!log_survey_has_work(survey, log) && (log->at_end || log->is_stream))
        return 100;
    double surveyed = (double)survey->next_line / fmax((double)log_file_end(log), 1);
    return (int)fmin(100 * surveyed * fmin(log_file_progress(log), 1), 99);
}

Timeline *log_survey_take_timeline(LogSurvey *survey, const LogFile *log, const Filter *filter)
{
    bool is_due = !log_survey_has_work(survey, log) || clock_now() >= survey->next_timeline_at;
    if (!survey->has_news || !is_due)
        return NULL;
    survey->has_news = false;
    survey->next_timeline_at = clock_now() + TIMELINE_SECONDS;
    return timeline_of(&survey->summary, filter);
}

bool log_survey_find_event(const LogSurvey *survey, const Filter *filter, bool backwards, size_t *line)
{
    Timeline *timeline = timeline_of(&survey->summary, filter);
    const Event *nearest = NULL;
    FOR_EACH (event, timeline->events) {
        bool is_that_way = backwards ? event->place < *line : event->place > *line;
        if (is_that_way &&
            (!nearest || size_distance(event->place, *line) < size_distance(nearest->place, *line)))
            nearest = event;
    }
    bool is_found = nearest != NULL;
    if (is_found)
        *line = nearest->place;
    timeline_free(timeline);
    return is_found;
}

void log_survey_reset(LogSurvey *survey)
{
    summary_free(&survey->summary);
    *survey = (LogSurvey){.has_news = true};
}
