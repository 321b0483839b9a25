// Finds the line of Python behind an allocation. Libraries allocate without the GIL, and taking it in their
// calls could deadlock. So we ask the interpreter to call us back, and read the frames then.
#pragma once

#include "gpumemtop/trace/ledger.h"

// Does nothing in a process without Python.
void python_start(Ledger *started);
// The id of this thread, if its line can be asked for; otherwise 0.
uint64_t python_thread(void);
// Asks for the lines that the ledger waits for. It never blocks.
void python_ask_for_lines(void);
// For a forked child, which inherits the parent's request but not its record.
void python_stop(void);
