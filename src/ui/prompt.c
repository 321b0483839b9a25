// Edits and draws the text that the user types into a prompt.
#include "gpumemtop/ui/prompt.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/ui/rows.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void prompt_open(Session *session, const Prompt *prompt, const char *initial_text)
{
    session->prompt = prompt;
    snprintf(session->typed, sizeof session->typed, "%s", initial_text);
}

// In UTF-8, every byte of a character but the first has the form 10xxxxxx.
static bool is_continuation_byte(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void delete_last_character(char *typed)
{
    size_t length = strlen(typed);
    if (length == 0)
        return;
    size_t start = length - 1;
    while (start > 0 && is_continuation_byte(typed[start]))
        start--;
    typed[start] = '\0';
}

// Ignores a key that is no printable character, or that there is no room for.
static void add_character(char typed[MAX_FILTER_BYTES], int key)
{
    size_t length = strlen(typed);
    bool is_printable = key < INPUT_FIRST_SPECIAL && iswprint((wint_t)key);
    bool has_room = length + MB_LEN_MAX < MAX_FILTER_BYTES;
    if (!is_printable || !has_room)
        return;
    size_t added = wcrtomb(typed + length, (wchar_t)key, &(mbstate_t){0});
    if (added != (size_t)-1)
        length += added;
    typed[length] = '\0';
}

static void apply_answer(Session *session, const Prompt *prompt)
{
    // In text that is applied as it is typed, a space at the end may be the start of another word.
    const char *answer = prompt->applies_as_typed ? session->typed : text_trim(session->typed);
    const char *problem = prompt->apply(session, answer);
    if (problem)
        session_say(session, STYLE_BAD, "'%s': %s", session->typed, problem);
    session_settings_changed(session);
}

void prompt_handle(Session *session, Input input)
{
    const Prompt *prompt = session->prompt;
    // The user can move among the matching rows without closing the filter.
    if (prompt->applies_as_typed && session->snapshot && rows_move_selection(session, input))
        return;
    switch (input.key) {
    case INPUT_ENTER:
        session->prompt = NULL;
        break;
    case INPUT_ESCAPE:
        session->prompt = NULL;
        *session->typed = '\0';
        break;
    case INPUT_CTRL_U:
        *session->typed = '\0';
        break;
    case INPUT_BACKSPACE:
        delete_last_character(session->typed);
        break;
    default:
        add_character(session->typed, input.key);
    }
    if (prompt->applies_as_typed || input.key == INPUT_ENTER)
        apply_answer(session, prompt);
}

void prompt_draw(Session *session)
{
    static const char CURSOR[] = "_";
    Page *page = &session->page;
    page_put(page, STYLE_ACCENT, session->prompt->label);
    int room = page->width - page_column(page) - (int)strlen(CURSOR);
    page_put(page, STYLE_PLAIN, text_end_within(session->typed, room));
    page_put(page, STYLE_BOLD, CURSOR);
}
