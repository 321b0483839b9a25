// Sorts rows, arranges them in a tree, and lists them in the order in which they are shown.
#pragma once

#include "gpumemtop/model/view.h"

typedef struct RowNode {
    Row row;
    Cell sort_key;
    const char *group_name;
    struct RowNode *parent, *first_child, *last_child, *next_sibling;
} RowNode;

typedef SPAN(RowNode *) RowNodeList;

RowNode *row_node_new(Arena *arena, const View *view, Row row);

// Compares two nodes in the view's order.
int row_node_compare(const View *view, const RowNode *a, const RowNode *b);
void row_nodes_sort(const View *view, RowNodeList nodes);

// Makes `child` the last child of `parent`.
void row_node_add_child(RowNode *parent, RowNode *child);
// Puts sorted nodes under `root`. If the view is a tree, a process whose parent is among the nodes goes under
// that parent instead.
void row_nodes_attach(Arena *arena, const View *view, RowNode *root, RowNodeList nodes);

// Copies the rows under `root` to `rows`, each followed by its descendants, and sets their depths and
// branches. Returns how many there are.
size_t row_tree_flatten(RowNode *root, Row *rows);
