// Finds the peak, or a time, in a log. Its samples may be in any order, and of several hosts.
#pragma once

#include "gpumemtop/source/log_survey.h"
#include "gpumemtop/source/replay_control.h"

typedef struct {
    LogFile *log;
    const LogSurvey *survey;
    // Where the user is.
    size_t line;
    HostLabel host;
} LogSearch;

typedef struct {
    size_t line;   // where the user is, if nothing was found
    Buffer remark; // what the user must know about the result, if anything; the caller frees it
} SearchResult;

// The sample of the user's host in which the GPUs that the filter shows had the most memory in use together.
SearchResult log_search_peak(const LogSearch *search, const Filter *filter);
// The same for all GPUs of all hosts together, as far as the survey has got.
SearchResult log_search_peak_of_all_hosts(const LogSearch *search);
// The first sample at or just after the command's time, of the user's host if that has one. If the log has
// that time more than once, asking again finds the next. If it lacks the time, finds the nearest sample.
SearchResult log_search_time(const LogSearch *search, ReplayCommand command);
