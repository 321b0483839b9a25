// Finds libcupti, which comes with the CUDA Toolkit or a Python package, and not with the driver.
#pragma once

// `driver_major` is the newest CUDA that the driver supports, such as 13. Returns the library, or NULL.
void *cupti_load(int driver_major);
