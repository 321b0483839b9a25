// The processes of the command that `run` started: all that descend from us, except our own helpers.
// Orphans among them become our children, so that they stay in the tree.
#pragma once

#include "gpumemtop/host/process_table.h"
#include "gpumemtop/model/run_peaks.h"

typedef struct {
    ProcessTable table;
    int32_t own_pid;
    int32_t command_pid;       // set it once the command has been forked
    const pid_t *helper_pid;   // of the driver's helper, which changes when that is replaced
    PidArray earlier_children; // those that we had before the command
    PidArray listed, members;  // of the driver's last answer: all its PIDs, and the command's among them
    PidArray recent_members;   // seen since the driver was asked; they may end before it answers
    bool host_has_huge_pages;
    double huge_pages_check_due; // a monotonic time
} CommandTree;

// Call it before the command is forked.
void command_tree_init(CommandTree *tree, const pid_t *helper_pid);
void command_tree_free(CommandTree *tree);

// The PIDs in an answer of the driver that are the command's. The list is valid until the next call.
PidList command_tree_find_listed(CommandTree *tree, const GpuReport *answer);

typedef struct {
    uint64_t largest_bytes, sum_bytes;
    uint64_t huge_sum_bytes; // huge pages, which RSS leaves out
} TreeRss;

// Reads the RSS of every process of the command, and reaps its orphans that have ended.
// `answer_is_owed` says that the driver has been asked and has not answered yet.
TreeRss command_tree_read_rss(CommandTree *tree, bool answer_is_owed);
// Which of the processes that the last command_tree_read_rss found are still running.
RunLeftovers command_tree_find_leftovers(CommandTree *tree);
