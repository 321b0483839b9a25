#include "gpumemtop/model/view.h"

#include "gpumemtop/base/text.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { DEEPEST_INDENT = 32 };

const char *const GROUP_BY_NAMES[GROUP_BY_COUNT] = {"none", "job", "user", "container"};

typedef struct Node {
    Row row;
    Cell key;
    const char *group;
    struct Node *first_child, *last_child, *next_sibling, *parent;
} Node;

typedef SPAN(Node *) NodeList;

View view_default(void)
{
    return (View){.sort = column_named("gpu_mem"), .columns.with_defaults = true};
}

unsigned view_needs(const View *view)
{
    unsigned needs = view->sort ? view->sort->needs : 0;
    for (size_t i = 0; i < view->columns.count; i++)
        needs |= view->columns.items[i]->needs;
    if (view->group_by != GROUP_NONE)
        needs |= NEED_PSS;
    return view->columns.with_defaults ? needs | NEED_UVA : needs;
}

static int node_compare(const void *a, const void *b, void *context)
{
    const View *view = context;
    const Node *first = *(Node *const *)a;
    const Node *second = *(Node *const *)b;
    const Process *one = first->row.process;
    const Process *other = second->row.process;
    if (!view->sort)
        return COMPARE(one->log_position, other->log_position);
    int order = column_compare(view->sort, &first->key, &second->key, view->reverse);
    if (!order)
        order = COMPARE(one->kind == KIND_NONE, other->kind == KIND_NONE);
    return order ? order : process_compare(one, other);
}

static void sort_nodes(const View *view, NodeList nodes)
{
    if (nodes.count > 1)
        qsort_r(nodes.items, nodes.count, ITEM_SIZE(nodes), node_compare, (void *)view);
}

static Node *new_node(Arena *arena, const View *view, Row row)
{
    Node *node = arena_zeroed(arena, 1, sizeof *node);
    node->row = row;
    node->row.short_command = view->short_command;
    if (view->sort)
        node->key = column_cell(view->sort, &node->row);
    return node;
}

static void adopt(Node *parent, Node *child)
{
    child->parent = parent;
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = child;
    parent->last_child = child;
}

static int by_pid(const void *a, const void *b)
{
    return COMPARE((*(Node *const *)a)->row.process->pid, (*(Node *const *)b)->row.process->pid);
}

static Node *find_node(NodeList by_pids, int32_t pid)
{
    const Process process = {.pid = pid};
    const Node node = {.row.process = &process};
    const Node *key = &node;
    Node **found = bsearch(&key, by_pids.items, by_pids.count, ITEM_SIZE(by_pids), by_pid);
    return found ? *found : NULL;
}

static bool descends_from(const Node *node, const Node *ancestor)
{
    while (node && node != ancestor)
        node = node->parent;
    return node != NULL;
}

// Hangs sorted nodes under `root`: flat, or each under its parent where that is among them.
static void hang(Arena *arena, const View *view, Node *root, NodeList nodes)
{
    NodeList by_pids = {arena_zeroed(arena, nodes.count, ITEM_SIZE(nodes)), view->tree ? nodes.count : 0};
    for (size_t i = 0; i < by_pids.count; i++)
        by_pids.items[i] = nodes.items[i];
    ARRAY_SORT(by_pids, by_pid);
    FOR_EACH (node, nodes) {
        const Process *process = (*node)->row.process;
        int32_t parent_pid = process->holds_for.count == 1 ? process->holds_for.items[0] : process->ppid;
        Node *parent = view->tree ? find_node(by_pids, parent_pid) : NULL;
        // Reused PIDs, or a damaged log, can make a loop.
        adopt(parent && !descends_from(parent, *node) ? parent : root, *node);
    }
}

static const char *group_name(Arena *arena, GroupBy group_by, const Process *process)
{
    if (group_by != GROUP_CONTAINER)
        return group_by == GROUP_JOB ? process->job : process->user;
    // Containers of different pods often have the same name.
    const Container *container = process->container;
    return container && container->pod && container->name
               ? arena_printf(arena, "%s/%s", container->pod, container->name)
               : container_label(container);
}

static int by_group(const void *a, const void *b, void *context)
{
    int order = strcmp(text_or((*(Node *const *)a)->group, ""), text_or((*(Node *const *)b)->group, ""));
    return order ? order : node_compare(a, b, context);
}

static void add_to_group(Arena *arena, Group *group, const Process *process)
{
    Process *total = &group->total;
    pid_list_add(arena, &group->pids, process->pid);
    total->gpu = figure_sum(total->gpu, process->gpu);
    FOR_EACH (share, process->gpus)
        share_list_add(arena, &total->gpus, *share);
    if (process_is_dead(process))
        return;
    total->pss = figure_sum(total->pss, process->pss);
    total->cpu_percent += process->cpu_percent;
    total->cpu_seconds += process->cpu_seconds;
}

static Node *new_heading(Arena *arena, const View *view, NodeList members)
{
    const Node *first = members.items[0];
    Group *group = arena_zeroed(arena, 1, sizeof *group);
    *group = (Group){.name = first->group, .total = process_blank(first->row.process->pid)};
    Process *total = &group->total;
    total->name = total->command = group->name;
    total->gpu = total->pss = figure_of(0);
    total->cpu_percent = total->cpu_seconds = 0;
    total->log_position = first->row.process->log_position;
    total->container = first->row.process->container;
    FOR_EACH (member, members) {
        const Process *process = (*member)->row.process;
        if (!(*member)->row.ended)
            add_to_group(arena, group, process);
        if (total->container &&
            !(process->container && text_equal(process->container->id, total->container->id)))
            total->container = NULL;
    }
    Row row = {
        .process = total, .snapshot = first->row.snapshot, .history = first->row.history, .heads = group};
    Node *heading = new_node(arena, view, row);
    // Where there is no total to sort by, a group stands where its first member would.
    if (heading->key.state == CELL_BLANK)
        heading->key = first->key;
    hang(arena, view, heading, members);
    return heading;
}

static void hang_groups(Arena *arena, const View *view, Node *root, NodeList nodes)
{
    FOR_EACH (node, nodes)
        (*node)->group = group_name(arena, view->group_by, (*node)->row.process);
    if (nodes.count > 1)
        qsort_r(nodes.items, nodes.count, ITEM_SIZE(nodes), by_group, (void *)view);
    NodeList headings = {0};
    for (size_t start = 0, end = 0; start < nodes.count; start = end) {
        while (end < nodes.count && text_equal(nodes.items[end]->group, nodes.items[start]->group))
            end++;
        Node *heading = new_heading(arena, view, (NodeList){nodes.items + start, end - start});
        *SPAN_PUSH(arena, headings) = heading;
    }
    sort_nodes(view, headings);
    FOR_EACH (heading, headings)
        adopt(root, *heading);
}

static void flatten(RowList *list, Node *root, size_t most)
{
    list->rows.items = arena_zeroed(&list->arena, most, sizeof(Row));
    for (Node *node = root->first_child; node;) {
        const Row *above = &node->parent->row;
        if (node->parent != root) {
            node->row.depth = (uint8_t)MIN(above->depth + 1, DEEPEST_INDENT);
            node->row.branches = above->branches | (uint64_t)(node->next_sibling != NULL)
                                                       << (node->row.depth - 1);
        }
        list->rows.items[list->rows.count++] = node->row;
        Node *next = node->first_child;
        for (; !next && node != root; node = node->parent)
            next = node->next_sibling;
        node = next;
    }
}

RowList view_rows(const View *view, const Snapshot *snapshot, const History *history, EndedRows ended)
{
    RowList list = {0};
    Arena *arena = &list.arena;
    size_t live = snapshot->processes.count;
    size_t count = live + (ended == ENDED_NONE ? 0 : history_ended_count(history));
    NodeList nodes = {arena_zeroed(arena, count, ITEM_SIZE(nodes)), 0};
    for (size_t i = 0; i < count; i++) {
        const Process *process = i < live ? &snapshot->processes.items[i] : history_ended(history, i - live);
        Row row = {.process = process, .snapshot = snapshot, .history = history, .ended = i >= live};
        if (row.ended && ended == ENDED_WITH_NEW_PEAK && !snapshot_ended_peak(snapshot, process->pid).known)
            continue;
        // An ended process may still have a row, as a zombie, or have one again once the driver is back.
        const Process *same = row.ended ? snapshot_same_process(snapshot, process) : NULL;
        if (filter_shows_process(&view->filter, snapshot, process) &&
            !(same && filter_shows_process(&view->filter, snapshot, same)))
            nodes.items[nodes.count++] = new_node(arena, view, row);
    }
    Node root = {0};
    if (view->group_by != GROUP_NONE) {
        hang_groups(arena, view, &root, nodes);
    } else {
        sort_nodes(view, nodes);
        hang(arena, view, &root, nodes);
    }
    flatten(&list, &root, view->group_by != GROUP_NONE ? 2 * nodes.count : nodes.count);
    return list;
}

void row_list_free(RowList *list)
{
    arena_free(&list->arena);
    *list = (RowList){0};
}
