// Joins the things that are wrong with a GPU's figures into one message.
#include "gpumemtop/gpu/device_message.h"

#include <stdio.h>
#include <string.h>

void device_message_add(DeviceRecord *device, const char *text)
{
    if (strstr(device->message, text))
        return;
    size_t length = strlen(device->message);
    const char *separator = length > 0 ? "; " : "";
    snprintf(device->message + length, sizeof device->message - length, "%s%s", separator, text);
}
