// The cells of the process table.
#pragma once

#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

// Appends the text of a cell. It is not for the command and trend columns, which are drawn instead.
void cell_text(const Page *page, const Column *column, const Row *row, const Cell *cell, Buffer *text);
