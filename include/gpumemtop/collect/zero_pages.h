// NVML clears 13 MiB of static memory as it starts, and then uses next to none of it. A page of zeroes that
// is given back reads as zeroes again, so this changes nothing but our RSS.
#pragma once

// For the library whose file name starts so. No call of the library may be under way.
void zero_pages_give_back(const char *library);
