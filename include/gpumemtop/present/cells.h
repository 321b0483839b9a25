// The text of one cell of the process table.
#pragma once

#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

// Appends a cell that is neither the command nor a trend.
void cell_text(const Page *page, const Column *column, const Row *row, const Cell *cell, Buffer *text);
// The command, after its place in the tree and any tag such as [gone]; or a group's name. `skipped`
// characters of the command are scrolled out of view.
void cell_draw_command(Page *page, const Row *row, Style style, int width, int skipped);
