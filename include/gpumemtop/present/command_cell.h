// The last cell of a row of the process table: what the process runs, or what a group is.
#pragma once

#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

typedef enum {
    COMMANDS_WHOLE_IF_THEY_FIT,
    COMMANDS_SHORTENED, // see command_shorten
    COMMANDS_WHOLE,
} CommandForm;

typedef struct {
    CommandForm form;
    int scrolled; // how many characters of a whole command line are left out at its start
    Style style;
    bool is_cramped;    // each word has to count, so an interpreter's name may be left out, for example
    bool user_is_shown; // in another column
} CommandLook;

// For a process, draws the branches of the tree, any mark such as [gone], the command line, and how many rows
// are folded into this one. For a group's heading, draws the group's name.
void command_cell_draw(Page *page, const Row *row, const CommandLook *look, int width);
