// Binds each key to its action and its line of help.
#include "gpumemtop/ui/keys.h"

#include "gpumemtop/ui/actions.h"
#include "gpumemtop/ui/folding.h"

// A line of help must fit a terminal of 80 columns, after its label.
// clang-format off
static const KeyGroup GROUPS[] = {
    {"q F10", "quit", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'q', action_quit}, {INPUT_F(10), action_quit}}},
    {"h ? F1", "show this help", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'h', action_toggle_help}, {'?', action_toggle_help}, {INPUT_F(1), action_toggle_help}}},
    {"Esc", "go back; or clear the filters, then the tags, then the deltas",
     LIVE_AND_REPLAY, MAIN_AND_OVERVIEW,
     {{INPUT_ESCAPE, action_clear_one_thing}}},
    {"Up Down", "move the selection; also PgUp, PgDn, Home, End and the mouse",
     LIVE_AND_REPLAY, MAIN_AND_OVERVIEW,
     {{0}}},
    {"Enter", "open the selected host; Esc comes back", LIVE_AND_REPLAY, OVERVIEW_ONLY,
     {{INPUT_ENTER, overview_open_selected}}},
    {"F G L N", "sort by free memory, the best GPU, idle memory or name", LIVE_AND_REPLAY, OVERVIEW_ONLY,
     {{'F', overview_sort_by_free}, {'G', overview_sort_by_best_gpu}, {'L', overview_sort_by_idle},
      {'N', overview_sort_by_name}}},
    {"R I", "reverse the sort order", LIVE_AND_REPLAY, OVERVIEW_ONLY,
     {{'R', overview_reverse_order}, {'I', overview_reverse_order}}},
    {"r", "try the hosts that have failed again now", LIVE_ONLY, OVERVIEW_ONLY,
     {{'r', action_retry_hosts}}},
    // Whoever reads on a host's own screen why it has failed may want the same.
    {NULL, NULL, LIVE_ONLY, MAIN_SCREEN_ONLY,
     {{'r', action_retry_hosts}}},
    {"Left Right", "scroll the command lines sideways", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{INPUT_LEFT, action_scroll_left}, {INPUT_RIGHT, action_scroll_right}}},
    {"+ - *", "open or fold the selected row, or all (*); or click its command",
     LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'+', folding_open_selected}, {'=', folding_open_selected}, {'-', folding_fold_selected},
      {'*', folding_toggle_all}}},
    {"Enter", "explain the selected process; or open or fold a group",
     LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{INPUT_ENTER, action_open_row}}},
    {"G M V U N", "sort by GPU memory, RSS, VIRT, UVA or PID", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'G', action_sort_by_gpu_memory}, {'M', action_sort_by_rss}, {'V', action_sort_by_virt},
      {'U', action_sort_by_uva}, {'N', action_sort_by_pid}}},
    {"L", "sort by idle memory", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'L', action_sort_by_idle_memory}}},
    {"< > F6", "sort by the previous or the next column; or click a heading",
     LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'<', action_sort_by_previous_column}, {'>', action_sort_by_next_column},
      {INPUT_F(6), action_sort_by_next_column}}},
    {"R I", "reverse the sort order", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'R', action_reverse_order}, {'I', action_reverse_order}}},
    {"/ \\ F4", "filter by text as you type; Enter keeps the filter", LIVE_AND_REPLAY, MAIN_AND_OVERVIEW,
     {{'/', action_ask_filter}, {'\\', action_ask_filter}, {INPUT_F(4), action_ask_filter}}},
    {"u i", "filter by user (u) or by GPU (i)", LIVE_AND_REPLAY, MAIN_AND_OVERVIEW,
     {{'u', action_ask_user}, {'i', action_ask_gpus}}},
    {"a", "show all processes, or only those that use a GPU", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'a', action_toggle_all}}},
    {"t F5", "turn the tree view on or off", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'t', action_toggle_tree}, {INPUT_F(5), action_toggle_tree}}},
    {"g", "group by job, by user, by container, or not at all", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'g', action_next_grouping}}},
    {"0", "show the deltas: how much memory has changed since this moment", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{'0', action_set_baseline}}},
    {"p", "turn the plots on or off", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'p', action_toggle_plots}}},
    {"Space", "tag a process, a group's members or a dead process's holders", LIVE_ONLY, MAIN_SCREEN_ONLY,
     {{' ', action_tag}}},
    {"k F9", "signal the tagged processes, or the selected row; it asks first", LIVE_ONLY, MAIN_SCREEN_ONLY,
     {{'k', signal_screen_open}, {INPUT_F(9), signal_screen_open}}},
    // In the overview and in a replay, these keys only say that signals are off.
    {NULL, NULL, LIVE_AND_REPLAY, MAIN_AND_OVERVIEW,
     {{'k', signal_screen_open}, {INPUT_F(9), signal_screen_open}}},
    {"Z", "pause or resume", LIVE_ONLY, ANY_SCREEN,
     {{'Z', action_toggle_pause}}},
    {"Z", "play or pause", REPLAY_ONLY, ANY_SCREEN,
     {{'Z', action_play_or_pause}}},
    {", .", "go back or forward by one sample", REPLAY_ONLY, ANY_SCREEN,
     {{',', action_step_back}, {'.', action_step_forward}}},
    {"{ }", "go back or forward by 60 samples", REPLAY_ONLY, ANY_SCREEN,
     {{'{', action_long_step_back}, {'}', action_long_step_forward}}},
    {"[ ]", "go back or forward by a twentieth of the log", REPLAY_ONLY, ANY_SCREEN,
     {{'[', action_jump_back}, {']', action_jump_forward}}},
    {"( )", "go to the previous or the next event; or click the timeline", REPLAY_ONLY, ANY_SCREEN,
     {{'(', action_go_to_previous_event}, {')', action_go_to_next_event}}},
    {"P", "go to the peak of GPU memory", REPLAY_ONLY, ANY_SCREEN,
     {{'P', action_go_to_peak}}},
    {"T", "go to a time, or to a position such as 50%", REPLAY_ONLY, ANY_SCREEN,
     {{'T', action_ask_time}}},
    {"d", "set the delay between samples", LIVE_AND_REPLAY, MAIN_AND_OVERVIEW,
     {{'d', action_ask_delay}}},
    {"e", "change the unit of sizes", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'e', action_next_units}}},
    {"w", "switch between shortened and whole command lines", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'w', action_toggle_whole_commands}}},
    {"c", "switch between command lines and process names", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'c', action_toggle_short_command}}},
    {"f", "choose the columns", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'f', action_toggle_columns}}},
    {"n", "show all the notes", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'n', action_toggle_notes}}},
    {"E", "list the events: a full GPU, a job that ended there, a leak", LIVE_AND_REPLAY, ANY_SCREEN,
     {{'E', action_toggle_events}}},
    {"Tab", "show the next bars and plots, if they do not all fit", LIVE_AND_REPLAY, MAIN_SCREEN_ONLY,
     {{INPUT_TAB, action_next_screenful}}},
    {"W", "save the settings", LIVE_ONLY, ANY_SCREEN,
     {{'W', action_save_settings}}},
    {"Ctrl-L", "redraw the screen", LIVE_AND_REPLAY, ANY_SCREEN,
     {{INPUT_CTRL_L, action_redraw}}},
};
// clang-format on

const KeyTable KEY_TABLE = {GROUPS, COUNT_OF(GROUPS)};

static bool fits_screen(KeyScreens screens, const Screen *screen)
{
    if (screen == &MAIN_SCREEN)
        return screens != OVERVIEW_ONLY;
    if (screen == &OVERVIEW_SCREEN)
        return screens != MAIN_SCREEN_ONLY;
    return screens == ANY_SCREEN;
}

bool key_group_works_on(const KeyGroup *group, const Session *session, const Screen *screen)
{
    KeyModes own_mode = session_is_replay(session) ? REPLAY_ONLY : LIVE_ONLY;
    return (group->modes == LIVE_AND_REPLAY || group->modes == own_mode) &&
           fits_screen(group->screens, screen);
}

static const KeyBinding *find_binding(const Session *session, int key)
{
    FOR_EACH (group, KEY_TABLE) {
        if (!key_group_works_on(group, session, session->screen))
            continue;
        for (size_t i = 0; i < MOST_KEYS_IN_GROUP; i++) {
            const KeyBinding *binding = &group->bindings[i];
            if (binding->action && binding->key == key)
                return binding;
        }
    }
    return NULL;
}

void keys_handle(Session *session, Input input)
{
    const KeyBinding *binding = find_binding(session, input.key);
    if (!binding)
        return;
    binding->action(session);
    session_settings_changed(session);
}

void ui_list_keys(Buffer *out)
{
    FOR_EACH (group, KEY_TABLE) {
        if (!group->label)
            continue;
        const char *prefix = group->modes == REPLAY_ONLY ? "in replay: " : "";
        if (group->screens == OVERVIEW_ONLY)
            prefix = "in the overview: ";
        buffer_printf(out, "%s\t%s%s\n", group->label, prefix, group->help);
    }
}
