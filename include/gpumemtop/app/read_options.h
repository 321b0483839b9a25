// Gathers the options from their three sources: the defaults, the settings file and the command line.
#pragma once

#include "gpumemtop/app/options.h"

// Returns NULL, or what is wrong. `options->command` is set either way.
const char *read_options(Options *options, int argc, char **argv, bool locale_is_utf8);

// Whether they ask for the live view, of this machine or of a log, and the output is a terminal.
bool options_want_screen(const Options *options);
// Whether they ask for --help, --version or a list, instead of a command.
bool options_want_information(const Options *options);
