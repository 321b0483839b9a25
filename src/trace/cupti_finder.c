// Looks first for the job's own libcupti. A library that it loads later must not be given another version.
#include "gpumemtop/trace/cupti_finder.h"

#include "gpumemtop/trace/record.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Before that, the name of the file has the minor version too. Such a one is used only if the job has it.
enum { OLDEST_MAJOR = 12 };

typedef struct {
    char cupti[PATH_MAX];    // a libcupti that is loaded already
    char packages[PATH_MAX]; // the folder of Python's packages, if a library was loaded from it
} Loaded;

static int look_at_module(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    static const char PACKAGES[] = "-packages/";
    Loaded *loaded = argument;
    const char *path = module->dlpi_name;
    if (!*loaded->cupti && strstr(path, "/libcupti"))
        snprintf(loaded->cupti, sizeof loaded->cupti, "%s", path);
    const char *packages = strstr(path, PACKAGES);
    if (!*loaded->packages && packages)
        snprintf(loaded->packages, sizeof loaded->packages, "%.*s%s", (int)(packages - path), path, PACKAGES);
    return 0;
}

static void *open_library(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (library && !dlsym(library, "cuptiSubscribe")) {
        dlclose(library);
        return NULL;
    }
    return library;
}

// With an empty folder, the loader searches its own.
static void *open_in(const char *root, const char *folder, int major)
{
    char path[PATH_MAX];
    if (!root || snprintf(path, sizeof path, "%s%slibcupti.so.%d", root, folder, major) >= PATH_MAX)
        return NULL;
    return open_library(path);
}

static void *open_in_packages(const char *packages, int major)
{
    char folder[32];
    snprintf(folder, sizeof folder, "nvidia/cu%d/lib/", major);
    void *library = open_in(packages, folder, major);
    return library ? library : open_in(packages, "nvidia/cuda_cupti/lib/", major);
}

static void *open_in_toolkits(int major)
{
    static const char *const FOLDERS[] = {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"};
    const char *roots[] = {getenv("CONDA_PREFIX"), getenv("CUDA_HOME"), getenv("CUDA_PATH"),
                           "/usr/local/cuda"};
    void *library = open_in("", "", major);
    for (size_t root = 0; root < sizeof roots / sizeof *roots; root++)
        for (size_t folder = 0; !library && folder < sizeof FOLDERS / sizeof *FOLDERS; folder++)
            library = open_in(roots[root], FOLDERS[folder], major);
    return library;
}

void *cupti_load(int driver_major)
{
    const char *chosen = getenv(TRACE_CUPTI_VARIABLE);
    if (chosen && *chosen)
        return open_library(chosen);

    // Not on the stack, which may be a small one. The driver starts only once.
    static Loaded loaded;
    dl_iterate_phdr(look_at_module, &loaded);
    void *library = *loaded.cupti ? open_library(loaded.cupti) : NULL;
    for (int major = driver_major; !library && *loaded.packages && major >= OLDEST_MAJOR; major--)
        library = open_in_packages(loaded.packages, major);
    for (int major = driver_major; !library && major >= OLDEST_MAJOR; major--)
        library = open_in_toolkits(major);
    return library;
}
