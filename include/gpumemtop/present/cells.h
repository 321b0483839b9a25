// The cells of the process table.
#pragma once

#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

// Appends the text of a cell. It is not for the command and trend columns, which are drawn instead.
void cell_text(const Page *page, const Column *column, const Row *row, const Cell *cell, Buffer *text);

// For a process, draws the branches of the tree, any mark such as [gone], and the command line. The first
// `scrolled` characters of the command line are left out. For a group's heading, draws the group's name.
void cell_draw_command(Page *page, const Row *row, Style style, int width, int scrolled);
