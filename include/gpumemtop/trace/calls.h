// Turns the driver's calls, as CUPTI reports them, into entries of the ledger.
#pragma once

#include "gpumemtop/trace/ledger.h"

// `library` is libcupti. Returns CUPTI's status.
unsigned calls_subscribe(void *library, Ledger *ledger);
// For a forked child, which does not inherit the record.
void calls_stop(void);
