#include "gpumemtop/ui/prompt.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

struct Prompt {
    const char *label;
    // Returns NULL, or what is wrong with the text.
    const char *(*apply)(Session *session, const char *text);
    bool as_you_type;
};

static const char *apply_filter(Session *session, const char *text)
{
    snprintf(session->settings.view.filter.text, MAX_FILTER_BYTES, "%s", text);
    return NULL;
}

static const char *apply_user(Session *session, const char *text)
{
    snprintf(session->settings.view.filter.user, MAX_FILTER_BYTES, "%s", text);
    return NULL;
}

static const char *apply_gpus(Session *session, const char *text)
{
    if (*text && !gpu_list_is_valid(text))
        return "expected GPU indices or UUIDs, such as 0,2";
    bool known = !*text || (session->snapshot && gpu_list_is_found(text, session->snapshot));
    if (known)
        snprintf(session->settings.view.filter.gpus, MAX_GPU_LIST_BYTES, "%s", text);
    return known ? NULL : "there is no such GPU";
}

static const char *apply_delay(Session *session, const char *text)
{
    return *text ? clock_parse_interval(text, SHORTEST_DELAY_SECONDS, &session->settings.delay_seconds)
                 : NULL;
}

static const char *apply_time(Session *session, const char *text)
{
    static const char *const FORMATS[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%H:%M:%S", "%H:%M"};
    char *end = NULL;
    double percent = strtod(text, &end);
    if (end != text && strcmp(end, "%") == 0 && percent >= 0 && percent <= 100) {
        session->source->ops->replay_command(session->source,
                                             (ReplayCommand){REPLAY_GO_TO_FRACTION, percent / 100});
        return NULL;
    }
    for (size_t i = 0; session->snapshot && i < COUNT_OF(FORMATS); i++) {
        time_t shown = session->snapshot->time_ms / 1000;
        struct tm parts = {0};
        localtime_r(&shown, &parts);
        parts.tm_sec = 0;
        parts.tm_isdst = -1;
        const char *rest = strptime(text, FORMATS[i], &parts);
        if (rest && !*rest) {
            ReplayCommandKind kind = strchr(text, '-') ? REPLAY_GO_TO_TIME : REPLAY_GO_TO_TIME_OF_DAY;
            session->source->ops->replay_command(session->source,
                                                 (ReplayCommand){kind, (double)mktime(&parts) * 1000});
            return NULL;
        }
    }
    return *text ? "expected a time such as 03:00 or 2026-12-25 03:00, or a share such as 50%" : NULL;
}

const Prompt FILTER_PROMPT = {"Filter: ", apply_filter, true};
const Prompt USER_PROMPT = {"User (empty for all): ", apply_user, false};
const Prompt GPU_PROMPT = {"GPUs (empty for all): ", apply_gpus, false};
const Prompt DELAY_PROMPT = {"Delay in seconds: ", apply_delay, false};
const Prompt TIME_PROMPT = {"Go to (03:00 or 50%): ", apply_time, false};

void prompt_open(Session *session, const Prompt *prompt)
{
    session->prompt = prompt;
    snprintf(session->typed, sizeof session->typed, "%s",
             prompt == &FILTER_PROMPT ? session->settings.view.filter.text : "");
}

static void edit(char typed[MAX_FILTER_BYTES], int key)
{
    size_t length = strlen(typed);
    if (key == INPUT_BACKSPACE) {
        while (length && (typed[--length] & 0xc0) == 0x80)
            ;
    } else if (key == INPUT_CLEAR_LINE || key == INPUT_ESCAPE) {
        length = 0;
    } else if (key < INPUT_FIRST_SPECIAL && iswprint((wint_t)key) && length + MB_LEN_MAX < MAX_FILTER_BYTES) {
        size_t added = wcrtomb(typed + length, (wchar_t)key, &(mbstate_t){0});
        length += added <= MB_LEN_MAX ? added : 0;
    }
    typed[length] = '\0';
}

void prompt_handle(Session *session, Input input)
{
    const Prompt *prompt = session->prompt;
    if (prompt->as_you_type && cursor_move(&session->list, input)) {
        session_select_at_cursor(session);
        return;
    }
    edit(session->typed, input.key);
    if (input.key == INPUT_ENTER || input.key == INPUT_ESCAPE)
        session->prompt = NULL;
    if (!prompt->as_you_type && input.key != INPUT_ENTER)
        return;
    const char *problem =
        prompt->apply(session, prompt->as_you_type ? session->typed : text_trim(session->typed));
    if (problem)
        session_say(session, STYLE_BAD, "'%s': %s", session->typed, problem);
    session_view_changed(session);
}

void prompt_draw(Session *session)
{
    Page *page = &session->page;
    page_put(page, STYLE_ACCENT, session->prompt->label);
    const char *shown = session->typed;
    for (int cells = 0; *shown && page_column(page) + text_width(shown) >= page->width;)
        shown += text_character(shown, &cells);
    page_put(page, STYLE_PLAIN, shown);
    page_put(page, STYLE_BOLD, "_");
}
