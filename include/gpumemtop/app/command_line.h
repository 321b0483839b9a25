// Reads the command line.
#pragma once

#include "gpumemtop/app/options.h"

// Applies the arguments on top of what `options` already holds. Returns NULL, or what is wrong with them.
// `options->command` is set even then, because the exit status for wrong usage depends on the command.
const char *command_line_apply(Options *options, int argc, char **argv);
