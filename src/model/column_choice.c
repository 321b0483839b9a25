// Edits a list of columns, and merges it with the default ones.
#include "gpumemtop/model/column_choice.h"

bool column_choice_has(const ColumnChoice *choice, const Column *column)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->items[i] == column)
            return true;
    return false;
}

void column_choice_add(ColumnChoice *choice, const Column *column)
{
    if (!column_choice_has(choice, column))
        choice->items[choice->count++] = column;
}

ColumnChoice column_choice_with(const ColumnChoice *choice, const Column *column)
{
    ColumnChoice wider = *choice;
    const Column *command = &COLUMNS[COLUMN_COUNT - 1];
    bool command_is_last = wider.count > 0 && wider.items[wider.count - 1] == command;
    if (command_is_last)
        wider.count--;
    column_choice_add(&wider, column);
    if (command_is_last)
        column_choice_add(&wider, command);
    return wider;
}

static bool is_among(const Column *column, DefaultColumns defaults)
{
    switch (defaults) {
    case DEFAULTS_OF_FIRST_RANK:
        return column->rank == 1;
    case DEFAULTS_OF_TEXT:
        return column->default_in & IN_TEXT;
    case DEFAULTS_OF_CSV:
        return column->default_in & IN_CSV;
    default:
        return false;
    }
}

ColumnChoice column_choice_expand(const ColumnChoice *choice, DefaultColumns defaults)
{
    if (!choice->with_defaults)
        return *choice;
    ColumnChoice expanded = {0};
    for (const Column *column = COLUMNS; column < COLUMNS + COLUMN_COUNT; column++) {
        if (is_among(column, defaults) || column_choice_has(choice, column))
            expanded.items[expanded.count++] = column;
    }
    return expanded;
}
