// Tells the owner of a stack from the files that its frames are in, and picks the user's own code from it.
#include "gpumemtop/model/call_site.h"

#include "gpumemtop/base/text.h"

#include <ctype.h>
#include <string.h>

const char SITE_OWNER_PROGRAM[] = "your program";
const char SITE_OWNER_UNKNOWN[] = "unknown";
const char SITE_OWNER_GRAPHS[] = "CUDA graphs";
const char SITE_OWNER_PYTORCH_CACHE[] = "PyTorch's cache";
static const char OWNER_PYTORCH[] = "PyTorch";
const char SITE_OWNER_XLA[] = "XLA";
static const char OWNER_CUPY[] = "CuPy";
static const char OWNER_TENSORFLOW[] = "TensorFlow";

static const char PYTHON_PACKAGES[] = "-packages/";

// These only pass a call on. The tracer itself is loaded through /proc.
static const char *const GO_BETWEENS[] = {"/proc/",         "/memfd:",         "/libcuda.so",   "/libcudart",
                                          "/libcupti",      "/libffi",         "/lib-dynload/", "/_ctypes.",
                                          "/_cffi_backend", "/cuda/bindings/", "/libc.so",      "/libc-2.",
                                          "/libpthread",    "/libstdc++",      "/ld-linux",     NULL};

// The first part of a path that matches decides.
static const struct {
    const char *part_of_path, *owner;
} KNOWN_OWNERS[] = {
    {"/libc10_cuda", SITE_OWNER_PYTORCH_CACHE},
    {"/libnccl", "NCCL"},
    {"/libcublas", "cuBLAS"},
    {"/libcudnn", "cuDNN"},
    {"/libcufft", "cuFFT"},
    {"/libcurand", "cuRAND"},
    {"/libcusolver", "cuSOLVER"},
    {"/libcusparse", "cuSPARSE"},
    {"/libcutensor", "cuTENSOR"},
    {"/libnvshmem", "NVSHMEM"},
    {"/libnvinfer", "TensorRT"},
    {"/libonnxruntime", "ONNX Runtime"},
    {"/libtorch", OWNER_PYTORCH},
    {"/libc10", OWNER_PYTORCH},
    {"/xla_cuda_plugin", SITE_OWNER_XLA},
    {"/jaxlib/", SITE_OWNER_XLA},
    {"/jax_cuda", SITE_OWNER_XLA},
    {"/libtensorflow", OWNER_TENSORFLOW},
    {"-packages/tensorflow/", OWNER_TENSORFLOW},
    {"/cupy/", OWNER_CUPY},
    {"/cupy_backends/", OWNER_CUPY},
};

// Templates and inline functions of these are compiled into the user's program.
static const char *const FOREIGN_SOURCES[] = {
    "/usr/include/", "/usr/local/cuda", "-linux/include/", "/include/c++/", "/include/thrust/",
    "/include/cub/", "/include/cccl/",  "/cuda_runtime.h", PYTHON_PACKAGES, NULL};

static const char *const FOREIGN_NAMESPACES[] = {"std::", "thrust::", "cub::", NULL};

typedef enum {
    ROLE_GO_BETWEEN,
    ROLE_INTERPRETER,
    ROLE_KNOWN,     // it is in KNOWN_OWNERS
    ROLE_INSTALLED, // any other library of a Python package or of the system
    ROLE_USERS,
} Role;

static bool has_any_part(const char *path, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(path, *parts))
            return true;
    return false;
}

static const char *known_owner(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(KNOWN_OWNERS); i++)
        if (strstr(path, KNOWN_OWNERS[i].part_of_path))
            return KNOWN_OWNERS[i].owner;
    return NULL;
}

// Such as python, python3.12 or libpython3.12.so.1.0, but not python_bindings.so.
static bool is_interpreter(const char *path)
{
    const char *name = text_base_name(path);
    return text_equal(name, "python") || text_starts_with(name, "python3") ||
           text_starts_with(name, "libpython3");
}

static Role role_of(const Frame *frame)
{
    const char *path = frame->module_path;
    if (!path)
        return ROLE_GO_BETWEEN;
    if (is_interpreter(path))
        return ROLE_INTERPRETER;
    if (frame->is_program)
        return ROLE_USERS;
    if (has_any_part(path, GO_BETWEENS))
        return ROLE_GO_BETWEEN;
    if (known_owner(path))
        return ROLE_KNOWN;
    bool is_installed = strstr(path, PYTHON_PACKAGES) || text_starts_with(path, "/usr/lib");
    return is_installed ? ROLE_INSTALLED : ROLE_USERS;
}

static const Frame *owning_frame(Frames frames)
{
    FOR_EACH (frame, frames)
        if (role_of(frame) != ROLE_GO_BETWEEN)
            return frame;
    return NULL;
}

static const char *owner_of(Arena *arena, const Frame *frame)
{
    Role role = role_of(frame);
    if (role == ROLE_INTERPRETER || frame->is_program)
        return SITE_OWNER_PROGRAM;
    if (role == ROLE_KNOWN)
        return known_owner(frame->module_path);
    const char *package = strstr(frame->module_path, PYTHON_PACKAGES);
    if (!package)
        return text_base_name(frame->module_path);
    package += strlen(PYTHON_PACKAGES);
    return arena_printf(arena, "%.*s", (int)strcspn(package, "/."), package);
}

bool call_site_needs_places(Frames frames, size_t index)
{
    const Frame *frame = &frames.items[index];
    Role role = role_of(frame);
    if (role == ROLE_INSTALLED)
        return text_equal(frame->module_path, owning_frame(frames)->module_path);
    return role == ROLE_USERS;
}

// nvcc links the CUDA runtime into the program.
static bool is_runtime_function(const char *name)
{
    bool is_api = text_starts_with(name, "cuda") && isupper((unsigned char)name[strlen("cuda")]);
    return is_api || text_starts_with(name, "libcudart_static") || text_starts_with(name, "__cudart") ||
           text_starts_with(name, "cudart::") || text_equal(name, "_start");
}

static bool is_users_line(const CodePlace *place)
{
    if (place->path)
        return !has_any_part(place->path, FOREIGN_SOURCES);
    return place->line > 0 && place->function && !is_runtime_function(place->function) &&
           !has_any_part(place->function, FOREIGN_NAMESPACES);
}

static bool is_users_function(const CodePlace *place)
{
    return !place->path && place->function && !is_runtime_function(place->function);
}

static CodePlaces pick_places(Arena *arena, Frames frames, bool (*is_wanted)(const CodePlace *))
{
    CodePlaces picked = {0};
    FOR_EACH (frame, frames)
        FOR_EACH (place, frame->places)
            if (is_wanted(place) && picked.count < MOST_SITE_PLACES)
                SPAN_APPEND(arena, picked, *place);
    return picked;
}

CallSite call_site_of(Arena *arena, Frames frames)
{
    const Frame *owning = owning_frame(frames);
    if (!owning)
        return (CallSite){.owner = SITE_OWNER_UNKNOWN};
    CallSite site = {.owner = owner_of(arena, owning),
                     .library = text_base_name(owning->module_path),
                     .code = pick_places(arena, frames, is_users_line)};
    if (site.code.count == 0)
        site.code = pick_places(arena, frames, is_users_function);
    return site;
}

static bool places_equal(const CodePlace *a, const CodePlace *b)
{
    return a->line == b->line && text_equal(a->path, b->path) && text_equal(a->function, b->function);
}

bool call_site_equal(const CallSite *a, const CallSite *b)
{
    if (!places_equal(&a->python, &b->python) || a->code.count != b->code.count)
        return false;
    for (size_t i = 0; i < a->code.count; i++)
        if (!places_equal(&a->code.items[i], &b->code.items[i]))
            return false;
    return text_equal(a->owner, b->owner);
}

bool call_site_has_place(const CallSite *site)
{
    return site->code.count > 0 || site->python.path;
}

// These keep memory until the process ends, by design.
static bool is_cache(const CallSite *site)
{
    static const char *const CACHES[] = {SITE_OWNER_PYTORCH_CACHE, OWNER_PYTORCH,
                                         SITE_OWNER_XLA,           OWNER_CUPY,
                                         OWNER_TENSORFLOW,         SITE_OWNER_GRAPHS};
    for (size_t i = 0; i < COUNT_OF(CACHES); i++)
        if (text_equal(site->owner, CACHES[i]))
            return true;
    return false;
}

bool call_site_is_users_own(const CallSite *site)
{
    return !is_cache(site) && (site->code.count > 0 || text_equal(site->owner, SITE_OWNER_PROGRAM));
}
