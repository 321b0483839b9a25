// Goes through a whole log once, a little at a time between the user's commands, to make its timeline.
#pragma once

#include "gpumemtop/log/log_file.h"
#include "gpumemtop/model/timeline.h"

// A zeroed one is at the start. The place of each event is the number of its line.
typedef struct {
    Summary summary;
    size_t next_line;
    // The sample so far in which all GPUs of all hosts together had the most in use.
    Figure peak;
    size_t peak_line;
    bool has_news; // since the last timeline was taken
    double next_timeline_at;
} LogSurvey;

bool log_survey_has_work(const LogSurvey *survey, const LogFile *log);
// Works for about this long, or until it has read all that has been indexed.
void log_survey_advance(LogSurvey *survey, LogFile *log, double seconds);
// These two are about the part that it has read.
bool log_survey_has_several_hosts(const LogSurvey *survey);
double log_survey_longest_delay_seconds(const LogSurvey *survey);
// From 0 to 100.
int log_survey_percent(const LogSurvey *survey, const LogFile *log);
// NULL unless there is news. In the middle of a long log, there is only a few times a second.
Timeline *log_survey_take_timeline(LogSurvey *survey, const LogFile *log, const Filter *filter);
// The line of the nearest event after or before `line`. Returns false if none has been found there so far.
bool log_survey_find_event(const LogSurvey *survey, const Filter *filter, bool backwards, size_t *line);
// Leaves it at the start again.
void log_survey_reset(LogSurvey *survey);
