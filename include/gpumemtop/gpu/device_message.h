// Builds the message that tells the user what is wrong with a GPU's figures.
#pragma once

#include "gpumemtop/model/gpu_report.h"

// Adds `text` after a semicolon, unless the message already has it.
void device_message_add(DeviceRecord *device, const char *text);
