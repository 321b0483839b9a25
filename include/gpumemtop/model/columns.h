// The table of columns. Screen, text, CSV, sorting and --list-columns all derive from it.
#pragma once

#include "gpumemtop/model/history.h"

typedef struct Group Group;

// A line of the process table.
typedef struct {
    const Process *process; // for a group's heading, its totals
    const Snapshot *snapshot;
    const History *history;
    const Group *heads; // set on a group's heading
    bool ended;
    bool short_command;
    uint8_t depth;     // in the tree, or under a group
    uint64_t branches; // bit n: the ancestor at depth n + 1, or the row itself, has a later sibling
} Row;

typedef enum {
    CELL_ID,
    CELL_SIZE,
    CELL_CHANGE,
    CELL_RATE,
    CELL_PERCENT,
    CELL_DURATION,
    CELL_TEXT,
    CELL_GPUS,
    CELL_PIDS,
    CELL_TREND,
} CellType;

// BLANK: the column does not apply to this row.
typedef enum { CELL_KNOWN, CELL_NONE, CELL_UNKNOWN, CELL_BLANK } CellState;

typedef struct {
    CellState state;
    bool stale, approximate, growing;
    uint64_t whole; // ids and sizes
    double real;    // the other numbers
    const char *text;
} Cell;

// What a column needs read, beyond what every sample has.
enum { NEED_PSS = 1, NEED_SWAP = 2, NEED_UVA = 4 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order in which the table reads best
typedef struct {
    const char *key;
    const char *csv_name; // NULL: it has no CSV form
    const char *heading;
    const char *help;
    CellType type;
    Cell (*get)(const Row *row);
    unsigned needs;
    bool totalled; // a group's heading has a figure for it
    int rank;      // the default set shows 1 always, then 2, 3... as the width allows; 0 is not in it
} Column;

enum { COLUMN_COUNT = 25 };
extern const Column COLUMNS[COLUMN_COUNT];

// By key, CSV name or heading, in any letter case; NULL if there is none.
const Column *column_named(const char *name);
// NULL if unknown.
const char *row_command(const Row *row);
Cell column_cell(const Column *column, const Row *row);
// Figures sort largest first; ids and text, smallest first.
bool column_descends(const Column *column);
// Unknown comes last in either direction.
int column_compare(const Column *column, const Cell *a, const Cell *b, bool reverse);

// The columns to show: a list of the user's, or the default set and any added to it.
typedef struct {
    bool with_defaults;
    size_t count;
    const Column *items[COLUMN_COUNT];
} ColumnChoice;

bool column_choice_has(const ColumnChoice *choice, const Column *column);
void column_choice_add(ColumnChoice *choice, const Column *column);
// Like column_choice_add, but the command stays last.
ColumnChoice column_choice_with(const ColumnChoice *choice, const Column *column);
// The columns in order, with the defaults up to `max_rank` spelled out.
ColumnChoice column_choice_expand(const ColumnChoice *choice, int max_rank);
enum { BATCH_RANK = 5, LAST_RANK = 10 };
