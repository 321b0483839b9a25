// Checks the answer to each prompt, and acts on it.
#include "gpumemtop/ui/questions.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/ui/session.h"

#include <stdio.h>
#include <string.h>

static const char *apply_filter(Session *session, const char *text)
{
    Filter *filter = &session->settings.view.filter;
    snprintf(filter->text, sizeof filter->text, "%s", text);
    return NULL;
}

static const char *apply_user(Session *session, const char *text)
{
    Filter *filter = &session->settings.view.filter;
    snprintf(filter->user, sizeof filter->user, "%s", text);
    return NULL;
}

static const char *apply_gpus(Session *session, const char *text)
{
    if (*text) {
        if (!gpu_list_is_valid(text))
            return "expected GPU indices or UUIDs, such as 0,2";
        bool is_found = false;
        FOR_EACH (host, session->hosts.list)
            if (host->snapshot && (host->snapshot == session->snapshot || !session_has_open_host(session)))
                is_found |= gpu_list_is_found(text, host->snapshot);
        if (!is_found)
            return "there is no such GPU";
    }
    Filter *filter = &session->settings.view.filter;
    snprintf(filter->gpus, sizeof filter->gpus, "%s", text);
    return NULL;
}

static const char *apply_delay(Session *session, const char *text)
{
    if (!*text)
        return NULL;
    return clock_parse_interval(text, SHORTEST_DELAY_SECONDS, &session->settings.delay_seconds);
}

// Returns false if the text is not a percentage, such as 50%.
static bool go_to_percentage(Session *session, const char *text)
{
    char *end = NULL;
    double percent = strtod(text, &end);
    bool is_percentage = end != text && strcmp(end, "%") == 0;
    bool is_in_range = percent >= 0 && percent <= 100;
    if (!is_percentage || !is_in_range)
        return false;
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_GO_TO_FRACTION, .amount = percent / 100});
    return true;
}

// Returns false if the text is not a local time. A time without a date gets the date of the sample on the
// screen.
static bool go_to_time(Session *session, const char *text)
{
    static const struct {
        const char *format;
        ReplayCommand command;
    } FORMS[] = {{"%Y-%m-%d %H:%M:%S", {.kind = REPLAY_GO_TO_TIME}},
                 {"%Y-%m-%d %H:%M", {.kind = REPLAY_GO_TO_TIME, .is_whole_minute = true}},
                 {"%m-%d %H:%M", {.kind = REPLAY_GO_TO_TIME, .is_whole_minute = true}},
                 {"%H:%M:%S", {.kind = REPLAY_GO_TO_TIME_OF_DAY}},
                 {"%H:%M", {.kind = REPLAY_GO_TO_TIME_OF_DAY, .is_whole_minute = true}}};
    if (!session_has_started(session))
        return false;
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        struct tm parts = clock_local_date(session->hosts.time_ms);
        parts.tm_sec = 0;
        parts.tm_isdst = -1; // mktime finds out whether it was summer time
        const char *rest = strptime(text, FORMS[i].format, &parts);
        if (rest && !*rest) {
            ReplayCommand command = FORMS[i].command;
            command.amount = (double)mktime(&parts) * 1000;
            session_command_replay(session, command);
            return true;
        }
    }
    return false;
}

// Returns false if the text is not a time as the log has it.
static bool go_to_instant(Session *session, const char *text)
{
    int64_t time_ms = 0;
    if (!clock_iso_parse(text, &time_ms))
        return false;
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_GO_TO_INSTANT, .amount = (double)time_ms});
    return true;
}

static const char *apply_time(Session *session, const char *text)
{
    if (!*text)
        return NULL;
    if (go_to_percentage(session, text) || go_to_time(session, text) || go_to_instant(session, text))
        return NULL;
    return "expected a time such as 03:00 or 2026-12-25 03:00, or a position such as 50%";
}

const Prompt FILTER_PROMPT = {.label = "Filter: ", .apply = apply_filter, .applies_as_typed = true};
const Prompt USER_PROMPT = {.label = "User (empty for all): ", .apply = apply_user};
const Prompt GPU_PROMPT = {.label = "GPUs (empty for all): ", .apply = apply_gpus};
const Prompt DELAY_PROMPT = {.label = "Delay in seconds: ", .apply = apply_delay};
const Prompt TIME_PROMPT = {.label = "Go to (03:00 or 50%): ", .apply = apply_time};
