// The requests and answers that pass between us and the helper process that reads the driver.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/gpu_report.h"

// A request is one byte. ASK_MEMORY leaves out the sensors, which cost more to read than all the rest.
enum { ASK_MEMORY = 'm', ASK_EVERYTHING = 'e' };

void wire_encode(const GpuReport *report, Buffer *bytes);
// Returns false, and leaves `report` as it is, until `bytes` holds a whole report.
bool wire_decode(const Buffer *bytes, GpuReport *report);
