// The process table: which columns fit, how wide they are, and its lines.
#pragma once

#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

typedef struct {
    const Column *column;
    int left, width;
} TableColumn;

typedef struct {
    TableColumn items[COLUMN_COUNT];
    size_t count;
    int command_scroll;
    bool with_arrows; // for the sort and for growth; text for scripts has none
} Table;

// The default set takes as many columns as leave the command some room.
Table table_lay_out(const Page *page, const View *view, const RowList *list);
void table_draw_headings(Page *page, const Table *table, const View *view);
Line *table_draw_row(Page *page, const Table *table, const Row *row, bool tagged);
