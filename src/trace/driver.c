// Finds the driver's functions in the library that has loaded us.
#include "gpumemtop/trace/driver.h"

TracerDriver driver;

bool driver_load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
#define FIND(member, symbol, parameters) symbol_find(library, #symbol, &driver.member);
    CUDA_TRACER_CALLS(FIND)
    // It is the newest of them.
    return driver.graphs_attribute != NULL;
}
