// What the keys do: a function for each action. The table in keys.c binds them to keys and describes them.
#pragma once

#include "gpumemtop/ui/session.h"

void action_quit(Session *session);
void action_redraw(Session *session);
void action_save_settings(Session *session);
void action_clear_one_thing(Session *session);
void action_retry_hosts(Session *session);
void action_open_row(Session *session);
void action_tag(Session *session);
void action_set_baseline(Session *session);

// Each opens its screen, or closes it if it is open.
void action_toggle_help(Session *session);
void action_toggle_columns(Session *session);
void action_toggle_notes(Session *session);
void action_toggle_events(Session *session);

void action_ask_filter(Session *session);
void action_ask_user(Session *session);
void action_ask_gpus(Session *session);
void action_ask_delay(Session *session);
void action_ask_time(Session *session);

void action_sort_by_gpu_memory(Session *session);
void action_sort_by_idle_memory(Session *session);
void action_sort_by_rss(Session *session);
void action_sort_by_virt(Session *session);
void action_sort_by_uva(Session *session);
void action_sort_by_pid(Session *session);
void action_sort_by_previous_column(Session *session);
void action_sort_by_next_column(Session *session);
void action_reverse_order(Session *session);

void action_toggle_all(Session *session);
void action_toggle_tree(Session *session);
void action_toggle_plots(Session *session);
void action_toggle_short_command(Session *session);
void action_toggle_whole_commands(Session *session);
void action_toggle_pause(Session *session);
void action_next_grouping(Session *session);
void action_next_units(Session *session);
void action_next_screenful(Session *session);
void action_scroll_left(Session *session);
void action_scroll_right(Session *session);

// Only for a replay.
void action_play_or_pause(Session *session);
void action_step_back(Session *session);
void action_step_forward(Session *session);
void action_long_step_back(Session *session);
void action_long_step_forward(Session *session);
void action_jump_back(Session *session);
void action_jump_forward(Session *session);
void action_go_to_peak(Session *session);
void action_go_to_previous_event(Session *session);
void action_go_to_next_event(Session *session);
