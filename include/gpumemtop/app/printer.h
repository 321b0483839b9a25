// Prints a stream of snapshots, live or recorded, in the format that the options ask for.
#pragma once

#include "gpumemtop/app/output.h"

typedef struct {
    const Options *options;
    View view;
    Output output;
    History *history;
    const Snapshot *previous;
    Buffer text;
    bool header_due;
} Printer;

// Each function reports its own failure.
bool printer_open(Printer *printer, const Options *options, const View *view);
WriteResult printer_print(Printer *printer, const Snapshot *snapshot);
bool printer_close(Printer *printer);
