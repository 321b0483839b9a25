#include "gpumemtop/ui/keys.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/ui/prompt.h"
#include "gpumemtop/ui/screens.h"

#include <string.h>
#include <sys/param.h>

enum { COMMAND_SCROLL_STEP = 16, LONGEST_COMMAND_SCROLL = 1 << 17, LABEL_WIDTH = 14 };

// Where a key works.
enum { LIVE = 1, REPLAY = 2, BOTH = LIVE | REPLAY, ANY_SCREEN = 4 };

typedef struct {
    int keys[5];
    unsigned where;
    const char *label, *help;
    void (*act)(Session *session, int key); // NULL: a screen sees to it
} Binding;

static View *view_of(Session *session)
{
    return &session->settings.view;
}

static void quit(Session *session, int key)
{
    (void)key;
    session->quit = true;
}

static void open_screen(Session *session, int key)
{
    const Screen *screen = key == 'f' ? &COLUMNS_SCREEN : (key == 'n' ? &NOTES_SCREEN : &HELP_SCREEN);
    session_open(session, session->screen == screen ? &MAIN_SCREEN : screen);
}

static void open_for_selection(Session *session, int key)
{
    if (key == INPUT_ENTER)
        explain_screen_open(session);
    else
        signal_screen_open(session);
}

static void ask(Session *session, int key)
{
    const Prompt *prompt = &FILTER_PROMPT;
    if (key == 'u' || key == 'i')
        prompt = key == 'u' ? &USER_PROMPT : &GPU_PROMPT;
    else if (key == 'd' || key == 'T')
        prompt = key == 'd' ? &DELAY_PROMPT : &TIME_PROMPT;
    prompt_open(session, prompt);
}

// One thing at a time, the likeliest to be meant first.
static void clear(Session *session, int key)
{
    (void)key;
    Filter *filter = &view_of(session)->filter;
    session->command_scroll = 0;
    if (*filter->text)
        *filter->text = '\0';
    else if (*filter->user || *filter->gpus)
        *filter->user = *filter->gpus = '\0';
    else if (session->tags.count)
        tags_clear(&session->tags);
    else
        session->show_deltas = false;
}

static void set_sort(Session *session, const Column *column)
{
    view_of(session)->sort = column;
    view_of(session)->reverse = false;
}

void keys_sort_by(Session *session, const Column *column)
{
    if (view_of(session)->sort == column)
        view_of(session)->reverse ^= true;
    else
        set_sort(session, column);
    session_view_changed(session);
}

static void sort_by_key(Session *session, int key)
{
    static const char KEYS[] = "GMVUN";
    static const char *const NAMES[] = {"gpu_mem", "rss", "virt", "uva", "pid"};
    set_sort(session, column_named(NAMES[strchr(KEYS, key) - KEYS]));
}

static void move_sort(Session *session, int key)
{
    const Table *table = &session->table;
    size_t position = 0;
    while (position < table->count && table->items[position].column != view_of(session)->sort)
        position++;
    if (table->count)
        set_sort(session,
                 table->items[(position + (key == '<' ? table->count - 1 : 1)) % table->count].column);
}

static void toggle(Session *session, int key)
{
    View *view = view_of(session);
    if (key == 'a')
        view->filter.all ^= true;
    else if (key == 'c')
        view->short_command ^= true;
    else if (key == 'p')
        session->settings.no_plots ^= true;
    else if (key == 'R' || key == 'I')
        view->reverse ^= true;
    else
        view->tree ^= true;
}

static void cycle(Session *session, int key)
{
    View *view = view_of(session);
    if (key == 'g') {
        view->group_by = (GroupBy)((view->group_by + 1) % GROUP_BY_COUNT);
    } else if (key == 'e') {
        view->units = (Units)((view->units + 1) % UNITS_COUNT);
        session_say(session, STYLE_DIM, "Units: %s", UNITS_NAMES[view->units]);
    } else {
        session->meter_sheet++;
    }
}

static void scroll_command(Session *session, int key)
{
    int scroll = session->command_scroll + (key == INPUT_LEFT ? -COMMAND_SCROLL_STEP : COMMAND_SCROLL_STEP);
    session->command_scroll = MIN(MAX(scroll, 0), LONGEST_COMMAND_SCROLL);
}

static void set_baseline(Session *session, int key)
{
    (void)key;
    if (!session->snapshot)
        return;
    history_set_baseline(session->history, session->snapshot);
    session->show_deltas = true;
    session_say(session, STYLE_DIM, "Deltas count from %s; Esc hides them",
                clock_local_text(session->snapshot->time_ms, false).text);
}

static void tag(Session *session, int key)
{
    (void)key;
    const Row *row = session_selected_row(session);
    if (!row || row->ended)
        return;
    tags_toggle_row(&session->tags, session->snapshot, row);
    cursor_move(&session->list, (Input){.key = INPUT_DOWN});
    session_select_at_cursor(session);
}

static void toggle_pause(Session *session, int key)
{
    (void)key;
    session_set_paused(session, !session->paused);
}

static void steer(Session *session, int key)
{
    enum { MINUTE_OF_SAMPLES = 60 };
    double direction = strchr(",[{", key) ? -1 : 1;
    ReplayCommand move = {REPLAY_STEP, key == '{' || key == '}' ? direction * MINUTE_OF_SAMPLES : direction};
    if (key == '[' || key == ']')
        move.kind = REPLAY_JUMP;
    else if (key == 'Z' || key == 'P')
        move.kind = key == 'Z' ? REPLAY_PLAY_OR_PAUSE : REPLAY_GO_TO_PEAK;
    session->source->ops->replay_command(session->source, move);
}

static void save(Session *session, int key)
{
    (void)key;
    Buffer message = {0};
    bool saved = session->save(&session->settings, session->save_context, &message);
    session_say(session, saved ? STYLE_PLAIN : STYLE_BAD, "%s", buffer_text(&message));
    buffer_free(&message);
}

static void redraw(Session *session, int key)
{
    (void)session;
    (void)key;
    terminal_repaint_all();
}

static const Binding BINDINGS[] = {
    {{'q', INPUT_F0 + 10}, BOTH | ANY_SCREEN, "q F10", "quit", quit},
    {{'h', '?', INPUT_F0 + 1}, BOTH | ANY_SCREEN, "h ? F1", "this help", open_screen},
    {{INPUT_ESCAPE}, BOTH, "Esc", "back; clear the filters, the tags, the deltas", clear},
    {{0}, BOTH, "Up Down", "move; also PgUp, PgDn, Home, End, wheel and click", NULL},
    {{INPUT_LEFT, INPUT_RIGHT}, BOTH, "Left Right", "scroll the command", scroll_command},
    {{INPUT_ENTER}, BOTH, "Enter", "explain the selected process, with its history", open_for_selection},
    {{'G', 'M', 'V', 'U', 'N'}, BOTH, "G M V U N", "sort by GPU memory, RSS, VIRT, UVA, PID", sort_by_key},
    {{'<', '>', INPUT_F0 + 6}, BOTH, "< > F6", "change the sort column; or click a heading", move_sort},
    {{'R', 'I'}, BOTH, "R I", "reverse the order", toggle},
    {{'/', '\\', INPUT_F0 + 4}, BOTH, "/ \\ F4", "filter as you type; Enter keeps it", ask},
    {{'u', 'i'}, BOTH, "u i", "filter by user, by GPU", ask},
    {{'a'}, BOTH, "a", "all processes, or only those that use a GPU", toggle},
    {{'t', INPUT_F0 + 5}, BOTH, "t F5", "tree", toggle},
    {{'g'}, BOTH, "g", "group by job, user, container, nothing", cycle},
    {{'0'}, BOTH, "0", "set the baseline and show the deltas", set_baseline},
    {{'p'}, BOTH | ANY_SCREEN, "p", "plots on or off", toggle},
    {{' '}, LIVE, "Space", "tag a row, a group's members or a dead process's holders", tag},
    {{'k', INPUT_F0 + 9},
     BOTH,
     "k F9",
     "signal the tagged rows, or the selected one; it asks first",
     open_for_selection},
    {{'Z'}, LIVE | ANY_SCREEN, "Z", "pause", toggle_pause},
    {{'Z'}, REPLAY | ANY_SCREEN, "Z", "play or pause", steer},
    {{',', '.'}, REPLAY | ANY_SCREEN, ", .", "step one sample", steer},
    {{'{', '}'}, REPLAY | ANY_SCREEN, "{ }", "step 60 samples", steer},
    {{'[', ']'}, REPLAY | ANY_SCREEN, "[ ]", "jump a twentieth of the log", steer},
    {{'P'}, REPLAY | ANY_SCREEN, "P", "go to the peak of GPU memory", steer},
    {{'T'}, REPLAY | ANY_SCREEN, "T", "go to a time", ask},
    {{'d'}, BOTH, "d", "set the delay", ask},
    {{'e'}, BOTH | ANY_SCREEN, "e", "units", cycle},
    {{'c'}, BOTH | ANY_SCREEN, "c", "names instead of command lines", toggle},
    {{'f'}, BOTH | ANY_SCREEN, "f", "choose columns", open_screen},
    {{'n'}, BOTH | ANY_SCREEN, "n", "all the notes", open_screen},
    {{INPUT_TAB}, BOTH, "Tab", "the next bars and plots, where they don't all fit", cycle},
    {{'W'}, LIVE | ANY_SCREEN, "W", "save the settings", save},
    {{INPUT_REDRAW}, BOTH | ANY_SCREEN, "Ctrl-L", "redraw", redraw},
};

static const struct {
    const Binding *items;
    size_t count;
} KEY_TABLE = {BINDINGS, COUNT_OF(BINDINGS)};

void keys_handle(Session *session, Input input)
{
    unsigned needed =
        (session_is_replay(session) ? REPLAY : LIVE) | (session->screen == &MAIN_SCREEN ? 0 : ANY_SCREEN);
    FOR_EACH (binding, KEY_TABLE) {
        for (size_t i = 0; i < COUNT_OF(binding->keys) && binding->keys[i]; i++) {
            if (binding->keys[i] == input.key && (binding->where & needed) == needed) {
                binding->act(session, input.key);
                session_view_changed(session);
                return;
            }
        }
    }
}

void keys_draw_help(Page *page, bool replay)
{
    FOR_EACH (binding, KEY_TABLE) {
        if (!(binding->where & (replay ? REPLAY : LIVE)) || (replay && binding->keys[0] == 'k'))
            continue;
        page_line(page);
        page_printf(page, STYLE_ACCENT, "  %-*s", LABEL_WIDTH - 2, binding->label);
        page_wrap(page, STYLE_PLAIN, LABEL_WIDTH, binding->help);
    }
}

void ui_list_keys(Buffer *out)
{
    FOR_EACH (binding, KEY_TABLE)
        buffer_printf(out, "%s\t%s%s\n", binding->label,
                      binding->where & LIVE ? "" : "in replay: ", binding->help);
}
