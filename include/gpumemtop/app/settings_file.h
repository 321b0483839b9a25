// The live view's settings file: long options, one a line.
#pragma once

#include "gpumemtop/app/options.h"

// `path` is that of --config, or NULL for the default, which need not exist. Returns NULL, or what is wrong.
const char *settings_file_load(Options *options, const char *path);
// A SaveSettings; its context is the path. The user's comments and the options that W does not manage stay.
bool settings_file_save(const Settings *settings, void *path, Buffer *message);
