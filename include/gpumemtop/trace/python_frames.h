// Reads Python's frames through its stable interface, so that no version's layout is built in.
// All but python_frames_load need the GIL.
#pragma once

#include "gpumemtop/trace/record.h"

#include <stdbool.h>

typedef enum {
    PYTHON_NO_LINE,      // the thread runs no Python, or only its standard library
    PYTHON_LIBRARY_LINE, // none of the frames is the user's; this is the innermost of a package
    PYTHON_USERS_LINE,
} PythonFinding;

// Returns false if the process has no interpreter.
bool python_frames_load(void);
// Where a thread is now.
PythonFinding python_frames_of_thread(uint64_t thread, TraceLine *line);
// Where the exception was raised that this thread is handling.
PythonFinding python_frames_of_handled_exception(TraceLine *line);
// Where the exception was raised that is ending the program.
PythonFinding python_frames_of_uncaught_exception(TraceLine *line);
