// The live view's settings file, which has one long option on each line.
#pragma once

#include "gpumemtop/app/options.h"

// `path` is that of --config, or NULL for the default file, which need not exist. Returns NULL, or what is
// wrong.
const char *settings_file_load(Options *options, const char *path);
// The SaveSettings of the key W. Its context is the same `path`. It keeps the user's comments, and the
// options that W does not save.
bool settings_file_save(const Settings *settings, void *path, Buffer *message);
