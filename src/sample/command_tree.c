// Traces processes back to the command of `run`.
#include "gpumemtop/sample/command_tree.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/host/vm_settings.h"

#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_RECENT_MEMBERS = 4096 };
static const double HUGE_PAGES_CHECK_SECONDS = 1;

void command_tree_init(CommandTree *tree, const pid_t *helper_pid)
{
    *tree = (CommandTree){.own_pid = getpid(), .helper_pid = helper_pid};
    process_table_init(&tree->table, NULL);
    process_table_refresh(&tree->table);
    FOR_EACH (entry, tree->table.entries)
        if ((*entry)->stat.ppid == tree->own_pid)
            *ARRAY_PUSH(tree->earlier_children) = (*entry)->stat.id.pid;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void command_tree_free(CommandTree *tree)
{
    process_table_free(&tree->table);
    ARRAY_FREE(tree->earlier_children);
    ARRAY_FREE(tree->listed);
    ARRAY_FREE(tree->members);
    ARRAY_FREE(tree->recent_members);
}

// The next process to look at on the way up to us, or NULL if there is none. With `read_unknown`, a parent
// that the table has not found yet is read now.
static const ProcessEntry *step_up(CommandTree *tree, const ProcessEntry *entry, bool read_unknown)
{
    int32_t parent_pid = entry->stat.ppid;
    const ProcessEntry *parent = process_table_parent(&tree->table, entry);
    if (!parent && read_unknown)
        parent = process_table_read(&tree->table, parent_pid);
    if (parent && !parent->stat.zombie)
        return parent;
    // Its parent has died, so look at the process again: if it is the command's, we have adopted it.
    entry = process_table_read(&tree->table, entry->stat.id.pid);
    return entry && entry->stat.ppid != parent_pid ? entry : NULL;
}

static bool is_member(CommandTree *tree, const ProcessEntry *entry, bool read_unknown)
{
    for (int depth = 0; entry && depth < DEEPEST_ANCESTRY; depth++) {
        int32_t pid = entry->stat.id.pid;
        if (entry->stat.ppid == tree->own_pid)
            return pid != *tree->helper_pid && !pid_array_has(&tree->earlier_children, pid);
        if (entry->stat.ppid <= 1)
            return false;
        entry = step_up(tree, entry, read_unknown);
    }
    return false;
}

static bool is_listed_member(CommandTree *tree, int32_t pid)
{
    // A PID stays the command's for as long as it stays listed. If it has died, a fork holds its memory.
    if (pid_array_has(&tree->listed, pid))
        return pid_array_has(&tree->members, pid);
    const ProcessEntry *entry = process_table_read(&tree->table, pid);
    if (entry)
        return is_member(tree, entry, true);
    return pid == tree->command_pid || pid_array_has(&tree->recent_members, pid);
}

PidList command_tree_find_listed(CommandTree *tree, const GpuReport *answer)
{
    PidArray listed = {0};
    PidArray members = {0};
    FOR_EACH (usage, answer->usages) {
        *ARRAY_PUSH(listed) = usage->pid;
        if (is_listed_member(tree, usage->pid))
            *ARRAY_PUSH(members) = usage->pid;
    }
    ARRAY_FREE(tree->listed);
    ARRAY_FREE(tree->members);
    tree->listed = listed;
    tree->members = members;
    return pid_array_list(&tree->members);
}

// Returns the orphan's own peak of RSS, which the kernel tells only to whoever reaps it; else 0.
static uint64_t reap_if_orphan(const CommandTree *tree, ProcessEntry *entry)
{
    int32_t pid = entry->stat.id.pid;
    bool is_ended_orphan =
        entry->stat.zombie && entry->stat.ppid == tree->own_pid && pid != tree->command_pid;
    struct rusage usage = {0};
    if (!is_ended_orphan || wait4(pid, NULL, WNOHANG, &usage) <= 0)
        return 0;
    entry->ended = true;
    return (uint64_t)usage.ru_maxrss * KIB;
}

// Most hosts have none, and are spared a read for each process.
static void check_for_huge_pages(CommandTree *tree)
{
    if (clock_now() < tree->huge_pages_check_due)
        return;
    tree->host_has_huge_pages = vm_may_have_huge_pages();
    tree->huge_pages_check_due = clock_now() + HUGE_PAGES_CHECK_SECONDS;
}

static uint64_t read_huge_bytes(const ProcessEntry *entry)
{
    Figure huge = FIGURE_UNKNOWN;
    proc_read_keyed_figure(entry->stat.id, "status", "\nHugetlbPages:", KIB, &huge);
    return huge.bytes;
}

TreeRss command_tree_read_rss(CommandTree *tree, bool answer_is_owed)
{
    TreeRss rss = {0};
    if (!answer_is_owed)
        tree->recent_members.count = 0;
    check_for_huge_pages(tree);
    process_table_refresh(&tree->table);
    for (size_t i = 0; i < tree->table.entries.count; i++) {
        ProcessEntry *entry = tree->table.entries.items[i];
        if (entry->ended || !is_member(tree, entry, false))
            continue;
        if (!process_table_read_lightly(&tree->table, entry))
            continue;
        int32_t pid = entry->stat.id.pid;
        if (tree->recent_members.count < MAX_RECENT_MEMBERS && !pid_array_has(&tree->recent_members, pid))
            *ARRAY_PUSH(tree->recent_members) = pid;
        uint64_t orphans_peak = reap_if_orphan(tree, entry);
        rss.sum_bytes += entry->rss.bytes;
        if (tree->host_has_huge_pages)
            rss.huge_sum_bytes += read_huge_bytes(entry);
        rss.largest_bytes = MAX(rss.largest_bytes, MAX(entry->rss.bytes, orphans_peak));
    }
    return rss;
}

RunLeftovers command_tree_find_leftovers(CommandTree *tree)
{
    RunLeftovers leftovers = {0};
    for (size_t i = 0; i < tree->table.entries.count; i++) {
        const ProcessEntry *entry = tree->table.entries.items[i];
        if (entry->ended || !is_member(tree, entry, false))
            continue;
        // The light reads may have missed a new name.
        entry = process_table_read(&tree->table, entry->stat.id.pid);
        if (!entry || entry->stat.zombie || process_entry_is_exiting(entry))
            continue;
        leftovers.total++;
        if (leftovers.count == MOST_LEFTOVERS_NAMED)
            continue;
        RunLeftover *leftover = &leftovers.items[leftovers.count++];
        leftover->pid = entry->stat.id.pid;
        memcpy(leftover->name, entry->stat.name, sizeof leftover->name - 1);
    }
    return leftovers;
}
