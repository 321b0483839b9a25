// Sorts rows, arranges them in a tree, and lists them in the order in which they are shown.
#pragma once

#include "gpumemtop/model/view.h"

typedef struct RowNode {
    Row row;
    Cell sort_key;
    const char *group_name;
    bool is_more_than_workers; // it or a row under it is something other than a worker
    struct RowNode *parent, *first_child, *last_child, *next_sibling;
} RowNode;

typedef SPAN(RowNode *) RowNodeList;

RowNode *row_node_new(Arena *arena, const View *view, Row row);

// Compares two nodes in the view's order.
int row_node_compare(const View *view, const RowNode *a, const RowNode *b);
void row_nodes_sort(const View *view, RowNodeList nodes);

// Makes `child` the last child of `parent`.
void row_node_add_child(RowNode *parent, RowNode *child);
// Which processes go under their parent's row.
typedef enum { NEST_NOTHING, NEST_WORKERS_AND_HOLDERS, NEST_ALL_CHILDREN } Nesting;

// Puts sorted nodes under `root`, or under their parents if those are among the nodes.
void row_nodes_attach(Arena *arena, Nesting nesting, RowNode *root, RowNodeList nodes);
// Takes the rows that are folded out of the tree, and counts them in the rows that hide them.
void row_tree_fold(RowNode *root, const Folds *folds);

// Copies the rows under `root` to `rows`, each followed by its descendants, and sets their depths and
// branches. Returns how many there are.
size_t row_tree_flatten(RowNode *root, Row *rows);
