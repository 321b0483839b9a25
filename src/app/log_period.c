// Places a time such as 03:00 within the log.
#include "gpumemtop/app/log_period.h"

#include "gpumemtop/app/read_progress.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/log/log_reader.h"

// It takes reading the whole file. What is wrong with that is left for the next reader to say.
static Period period_of_file(LogPart file)
{
    file.track = 0;
    const LogSet set = {.parts = {.items = &file, .count = 1}, .period = ALL_TIME};
    LogReader reader;
    log_reader_open(&reader, &set);
    ReadProgress progress = read_progress_start("seeking the end");
    while (log_reader_skip(&reader))
        if (read_progress_is_due(&progress))
            read_progress_show(&progress, log_reader_progress(&reader), log_reader_position(&reader));
    read_progress_clear(&progress);
    Period period = reader.recorded;
    log_reader_free(&reader);
    return period;
}

static Period period_of_last_files(const LogSet *set)
{
    Period period = NO_TIME;
    for (size_t track = 0; track < log_set_track_count(set); track++) {
        const LogPart *last = &set->parts.items[set->parts.count - 1];
        while (last->track != track)
            last--;
        if (!last->is_stream)
            period = period_union(period, period_of_file(*last));
    }
    return period;
}

// We can't look ahead in a pipe, so it is taken to hold the last day.
static Period recorded_period(const LogSet *set)
{
    int64_t now_ms = clock_calendar_ms();
    Period period = period_of_last_files(set);
    if (period_is_empty(period))
        return (Period){clock_days_later(now_ms, -1), now_ms};
    FOR_EACH (part, set->parts) {
        int64_t first_ms = log_first_time(part->fd);
        if (first_ms != NO_ID)
            return period_with(period, first_ms);
    }
    return period;
}

int log_period_choose(const Options *options, LogSet *set)
{
    bool needs_log = options->since.kind == TIME_OF_DAY ||
                     (options->until.kind == TIME_OF_DAY && options->since.kind == TIME_NOT_GIVEN);
    set->period = period_between(options->since, options->until, needs_log ? recorded_period(set) : ALL_TIME);
    if (!period_is_empty(set->period))
        return STATUS_OK;
    report("--since is %s, which is after --until, %s", clock_local_text(set->period.since_ms, true).text,
           clock_local_text(set->period.until_ms, true).text);
    return STATUS_USAGE;
}
