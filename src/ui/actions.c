// The actions that keys stand for. keys_handle tells the source of any change that they make to the settings.
#include "gpumemtop/ui/actions.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/ui/folding.h"
#include "gpumemtop/ui/questions.h"
#include "gpumemtop/ui/rows.h"
#include "gpumemtop/ui/terminal.h"

#include <string.h>
#include <sys/param.h>

enum { COMMAND_SCROLL_STEP = 16, LONGEST_COMMAND_SCROLL = 128 * 1024, LONG_STEP_SAMPLES = 60 };

void action_quit(Session *session)
{
    session->quit = true;
}

void action_redraw(Session *session)
{
    (void)session;
    terminal_repaint_all();
}

void action_save_settings(Session *session)
{
    Buffer message = {0};
    bool saved = session->save(&session->settings, session->save_context, &message);
    session_say(session, saved ? STYLE_PLAIN : STYLE_BAD, "%s", buffer_text(&message));
    buffer_free(&message);
}

// Each press clears one thing, starting with what the user most likely means. The filters of the overview
// are cleared only there.
void action_clear_one_thing(Session *session)
{
    static const Filter NO_FILTER = {0};
    Filter *filter = &session->settings.view.filter;
    const Filter *lasting = hosts_opened(session) ? &session->hosts.overview_filter : &NO_FILTER;
    session->command_scroll = 0;
    if (strcmp(filter->text, lasting->text) != 0) {
        memcpy(filter->text, lasting->text, sizeof filter->text);
    } else if (strcmp(filter->user, lasting->user) != 0 || strcmp(filter->gpus, lasting->gpus) != 0) {
        memcpy(filter->user, lasting->user, sizeof filter->user);
        memcpy(filter->gpus, lasting->gpus, sizeof filter->gpus);
    } else if (session->tags.count > 0) {
        tags_clear(&session->tags);
    } else if (session->show_deltas) {
        session->show_deltas = false;
    } else if (hosts_opened(session)) {
        hosts_close(session);
    }
}

void action_retry_hosts(Session *session)
{
    if (!session_is_remote(session))
        return;
    session->source->ops->retry_links(session->source);
    session_say(session, STYLE_DIM, "Trying every host that has failed again");
}

void action_open_row(Session *session)
{
    const Row *row = rows_selected(session);
    if (row && row->heads)
        folding_toggle_selected(session);
    else
        explain_screen_open(session);
}

void action_tag(Session *session)
{
    const Row *row = rows_selected(session);
    if (!row || row->ended)
        return;
    tags_toggle_row(&session->tags, session->snapshot, row);
    rows_move_selection(session, (Input){.key = INPUT_DOWN});
}

void action_set_baseline(Session *session)
{
    if (!session->snapshot)
        return;
    history_set_baseline(session->history, session->snapshot);
    session->show_deltas = true;
    session_say(session, STYLE_DIM, "The DELTA columns show the change since %s; Esc hides them",
                clock_local_text(session->snapshot->time_ms, false).text);
}

static void toggle_screen(Session *session, const Screen *screen)
{
    if (session->screen == screen)
        screen_close(session);
    else
        screen_open(session, screen);
}

void action_toggle_help(Session *session)
{
    toggle_screen(session, &HELP_SCREEN);
}

void action_toggle_columns(Session *session)
{
    if (session_has_open_host(session))
        toggle_screen(session, &COLUMNS_SCREEN);
    else
        session_say(session, STYLE_DIM, "Open a host to choose the columns of its processes");
}

void action_toggle_notes(Session *session)
{
    toggle_screen(session, &NOTES_SCREEN);
}

void action_toggle_events(Session *session)
{
    toggle_screen(session, &EVENTS_SCREEN);
    if (session->screen == &EVENTS_SCREEN && session_is_replay(session))
        events_screen_select_shown(session);
}

void action_ask_filter(Session *session)
{
    prompt_open(session, &FILTER_PROMPT, session->settings.view.filter.text);
}

void action_ask_user(Session *session)
{
    prompt_open(session, &USER_PROMPT, "");
}

void action_ask_gpus(Session *session)
{
    prompt_open(session, &GPU_PROMPT, "");
}

void action_ask_delay(Session *session)
{
    prompt_open(session, &DELAY_PROMPT, "");
}

void action_ask_time(Session *session)
{
    prompt_open(session, &TIME_PROMPT, "");
}

static void sort_by(Session *session, const Column *column)
{
    rows_sort_by(session, column, false);
}

void action_sort_by_gpu_memory(Session *session)
{
    sort_by(session, column_named("gpu_mem"));
}

void action_sort_by_idle_memory(Session *session)
{
    sort_by(session, column_named("idle"));
    session_say(session, STYLE_DIM, "The most idle GPU memory comes first");
}

void action_sort_by_rss(Session *session)
{
    sort_by(session, column_named("rss"));
}

void action_sort_by_virt(Session *session)
{
    sort_by(session, column_named("virt"));
}

void action_sort_by_uva(Session *session)
{
    sort_by(session, column_named("uva"));
}

void action_sort_by_pid(Session *session)
{
    sort_by(session, column_named("pid"));
}

// The place of the sort column in the table, or 0 if it is not shown.
static size_t sort_column_position(const Session *session)
{
    for (size_t i = 0; i < session->table.count; i++)
        if (session->table.items[i].column == session->table.sort)
            return i;
    return 0;
}

void action_sort_by_previous_column(Session *session)
{
    const Table *table = &session->table;
    if (table->count == 0)
        return;
    size_t previous = (sort_column_position(session) + table->count - 1) % table->count;
    sort_by(session, table->items[previous].column);
}

void action_sort_by_next_column(Session *session)
{
    const Table *table = &session->table;
    if (table->count == 0)
        return;
    size_t next = (sort_column_position(session) + 1) % table->count;
    sort_by(session, table->items[next].column);
}

void action_reverse_order(Session *session)
{
    const View *view = &session->settings.view;
    rows_sort_by(session, view->sort, !view->reverse);
}

void action_toggle_all(Session *session)
{
    View *view = &session->settings.view;
    if (session->hosts.send_only_gpu_processes)
        session_say(session, STYLE_WARN,
                    "The hosts send only their GPU processes; for the rest, start with --all");
    else
        view->filter.all = !view->filter.all;
}

void action_toggle_tree(Session *session)
{
    View *view = &session->settings.view;
    view->tree = !view->tree;
    if (view->tree && !view->filter.all && !session->hosts.send_only_gpu_processes)
        session_say(session, STYLE_DIM, "Tree on. Press a to add the parents that use no GPU.");
}

void action_toggle_plots(Session *session)
{
    session->settings.no_plots = !session->settings.no_plots;
}

void action_toggle_short_command(Session *session)
{
    View *view = &session->settings.view;
    view->short_command = !view->short_command;
    session->command_scroll = 0;
}

void action_toggle_whole_commands(Session *session)
{
    session->whole_commands = !session->whole_commands && session->command_scroll == 0;
    session->command_scroll = 0;
}

void action_toggle_pause(Session *session)
{
    session_set_paused(session, !session->paused);
}

void action_next_grouping(Session *session)
{
    View *view = &session->settings.view;
    view->group_by = (GroupBy)((view->group_by + 1) % GROUP_BY_COUNT);
    folds_reset(&session->folds);
}

void action_next_units(Session *session)
{
    View *view = &session->settings.view;
    view->units = (Units)((view->units + 1) % UNITS_COUNT);
    session_say(session, STYLE_DIM, "Units: %s", UNITS_NAMES[view->units]);
}

void action_next_screenful(Session *session)
{
    session->screenful++;
}

void action_scroll_left(Session *session)
{
    session->command_scroll = MAX(session->command_scroll - COMMAND_SCROLL_STEP, 0);
}

void action_scroll_right(Session *session)
{
    session->command_scroll = MIN(session->command_scroll + COMMAND_SCROLL_STEP, LONGEST_COMMAND_SCROLL);
}

void action_play_or_pause(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_PLAY_OR_PAUSE});
}

void action_step_back(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_STEP, .amount = -1});
}

void action_step_forward(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_STEP, .amount = 1});
}

void action_long_step_back(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_STEP, .amount = -LONG_STEP_SAMPLES});
}

void action_long_step_forward(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_STEP, .amount = LONG_STEP_SAMPLES});
}

void action_jump_back(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_JUMP, .amount = -1});
}

void action_jump_forward(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_JUMP, .amount = 1});
}

void action_go_to_peak(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_GO_TO_PEAK});
}

void action_go_to_previous_event(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_GO_TO_EVENT, .amount = -1});
}

void action_go_to_next_event(Session *session)
{
    session_command_replay(session, (ReplayCommand){.kind = REPLAY_GO_TO_EVENT, .amount = 1});
}
