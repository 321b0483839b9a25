// The columns of the process table. The screen, text, CSV, sorting and --list-columns all work from one list.
#pragma once

#include "gpumemtop/model/history.h"

typedef struct Group Group;

// A line of the process table.
typedef struct {
    const Process *process; // for a group's heading, this holds the group's totals
    const Snapshot *snapshot;
    const History *history;
    const Group *heads; // the group that this row is the heading of, or NULL
    Figure gpu_share;   // what the process holds of the GPUs that are shown
    bool ended;         // the process has just ended, and this is how it was last seen
    bool short_command;
    bool has_children;                   // there are rows under it, whether they are shown or not
    size_t folded_count, folded_workers; // how many of them are hidden, and how many of those are workers
    uint8_t depth;                       // how far the row is indented, in the tree or under a heading
    // For drawing the tree. Bit n is set if the row's ancestor at depth n + 1 has a later sibling. The row
    // counts as its own ancestor.
    uint64_t branches;
} Row;

typedef enum {
    CELL_ID,
    CELL_SIZE,
    CELL_CHANGE,
    CELL_RATE,
    CELL_PERCENT,
    CELL_WHOLE_PERCENT,
    CELL_DURATION,  // on a clock: 3:12:00
    CELL_AGE,       // 3h12m
    CELL_IDLE_TIME, // >3h. Its `whole` is the idle memory, by which it sorts first.
    CELL_TEXT,
    CELL_GPUS,
    CELL_PIDS,
    CELL_TREND,
} CellType;

typedef enum {
    CELL_KNOWN,
    CELL_NONE, // known to be zero or absent
    CELL_UNKNOWN,
    CELL_BLANK, // the column does not apply to this row
} CellState;

// The column's type says which of `whole`, `real` and `text` holds the value. The other two are zero.
typedef struct {
    CellState state;
    bool stale, approximate, growing;
    uint64_t whole; // ids and sizes; for a list of GPUs or PIDs, the first, by which it sorts
    double real;    // the other numbers
    const char *text;
} Cell;

// Figures that take extra work to read, and so are read only if a column needs them.
enum { NEED_PSS = 1, NEED_SWAP = 2, NEED_UVA = 4 };

// The formats of batch mode that show a column by default. They do not depend on a width.
enum { IN_TEXT = 1, IN_CSV = 2 };

typedef struct {
    const char *key;      // for --columns and --sort
    const char *csv_name; // NULL if CSV leaves the column out
    const char *heading;
    const char *help;
    Cell (*get)(const Row *row);
    CellType type;
    unsigned needs; // NEED_ bits
    // Its place among the default columns. Rank 1 is always shown, and then ranks 2, 3 and so on, as far as
    // the width allows. With rank 0, it is shown only on request.
    int rank;
    unsigned default_in; // IN_ bits. CSV's default columns are as released, and never change.
    bool has_group_total;
} Column;

// The last column is the command.
enum { COLUMN_COUNT = 31 };
extern const Column COLUMNS[];

// Finds a column by its key, CSV name or heading, in any letter case. NULL if there is none.
const Column *column_named(const char *name);
// NULL if unknown.
const char *row_command(const Row *row);
Cell column_cell(const Column *column, const Row *row);
// Whether it sorts with the largest first, as figures do. Ids and text sort with the smallest first.
bool column_descends(const Column *column);
// Unknown cells come last, even with `reverse`.
int column_compare(const Column *column, const Cell *a, const Cell *b, bool reverse);
