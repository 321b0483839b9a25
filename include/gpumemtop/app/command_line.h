// Reads the arguments.
#pragma once

#include "gpumemtop/app/options.h"

// Applies them over whatever `options` holds. Returns NULL, or what is wrong; `command` is set either way.
const char *command_line_apply(Options *options, int argc, char **argv);
// For a command, only the options that apply to it.
void command_line_help(Command command, Buffer *out);
