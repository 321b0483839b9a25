// Walks frames and tracebacks, and picks the innermost line of the user's own.
#include "gpumemtop/trace/python_frames.h"

#include "gpumemtop/gpu/symbols.h"

#include <stddef.h>

typedef struct PythonObjectTag Object;

enum { MOST_FRAMES = 1000 };

static struct {
    Object *none;
    Object *(*from_sys)(const char *name); // borrowed
    Object *(*call)(Object *function, Object *arguments);
    Object *(*attribute)(Object *object, const char *name);
    Object *(*from_number)(unsigned long number);
    Object *(*item)(Object *container, Object *key);
    long (*to_number)(Object *object);
    const char *(*to_text)(Object *object);
    void (*release)(Object *object); // accepts NULL
    void (*clear_error)(void);
} python;

bool python_frames_load(void)
{
    python.none = dlsym(RTLD_DEFAULT, "_Py_NoneStruct");
    symbol_find(RTLD_DEFAULT, "PySys_GetObject", &python.from_sys);
    symbol_find(RTLD_DEFAULT, "PyObject_CallObject", &python.call);
    symbol_find(RTLD_DEFAULT, "PyObject_GetAttrString", &python.attribute);
    symbol_find(RTLD_DEFAULT, "PyLong_FromUnsignedLong", &python.from_number);
    symbol_find(RTLD_DEFAULT, "PyObject_GetItem", &python.item);
    symbol_find(RTLD_DEFAULT, "PyLong_AsLong", &python.to_number);
    symbol_find(RTLD_DEFAULT, "PyUnicode_AsUTF8", &python.to_text);
    symbol_find(RTLD_DEFAULT, "Py_DecRef", &python.release);
    symbol_find(RTLD_DEFAULT, "PyErr_Clear", &python.clear_error);
    return python.none && python.from_sys && python.call && python.attribute && python.from_number &&
           python.item && python.to_number && python.to_text && python.release && python.clear_error;
}

// Turns both an error and None into NULL. The functions below accept NULL, and give a reference or NULL.
static Object *checked(Object *result)
{
    if (!result)
        python.clear_error();
    if (result != python.none)
        return result;
    python.release(result);
    return NULL;
}

static Object *attribute(Object *object, const char *name)
{
    return object ? checked(python.attribute(object, name)) : NULL;
}

// Releases the object.
static Object *follow(Object *object, const char *name)
{
    Object *next = attribute(object, name);
    python.release(object);
    return next;
}

// The same as sys.NAME()[number].
static Object *item_from_sys(const char *name, unsigned long number)
{
    Object *function = python.from_sys(name);
    Object *container = function ? checked(python.call(function, NULL)) : NULL;
    Object *key = checked(python.from_number(number));
    Object *item = container && key ? checked(python.item(container, key)) : NULL;
    python.release(key);
    python.release(container);
    return item;
}

// Keeps the end of a text that is too long: in a path, that says the most.
static void copy_text(Object *object, const char *name, char *copy, size_t size)
{
    Object *value = attribute(object, name);
    const char *text = value ? python.to_text(value) : NULL;
    python.clear_error();
    size_t length = text ? strlen(text) : 0;
    size_t kept = length < size ? length : size - 1;
    if (text)
        memcpy(copy, text + length - kept, kept);
    copy[kept] = '\0';
    python.release(value);
}

static uint32_t number_of(Object *object, const char *name)
{
    Object *value = attribute(object, name);
    long number = value ? python.to_number(value) : 0;
    python.clear_error();
    python.release(value);
    return number > 0 ? (uint32_t)number : 0;
}

// Whether the code of this file is the user's own, and not installed or generated.
static bool is_users_path(const char *path)
{
    static const char *const NOT_USERS[] = {"-packages/", "/lib/python3", "/lib64/python3",
                                            "/torchinductor_"};
    static const char *const TYPED_IN[] = {"<stdin", "<string>", "<ipython-input", "<python-input"};
    for (size_t i = 0; i < sizeof NOT_USERS / sizeof *NOT_USERS; i++)
        if (strstr(path, NOT_USERS[i]))
            return false;
    for (size_t i = 0; i < sizeof TYPED_IN / sizeof *TYPED_IN; i++)
        if (strncmp(path, TYPED_IN[i], strlen(TYPED_IN[i])) == 0)
            return true;
    return *path != '<' && *path != '\0';
}

// Fills `line` if the frame is a better finding than `to_beat`. The line's number is an attribute of
// `holder`.
static PythonFinding read_frame(Object *frame, Object *holder, const char *number_name, PythonFinding to_beat,
                                TraceLine *line)
{
    TraceLine read = {0};
    Object *code = attribute(frame, "f_code");
    copy_text(code, "co_filename", read.path, sizeof read.path);
    PythonFinding finding = strstr(read.path, "-packages/") ? PYTHON_LIBRARY_LINE : PYTHON_NO_LINE;
    if (is_users_path(read.path))
        finding = PYTHON_USERS_LINE;
    if (finding > to_beat) {
        copy_text(code, "co_name", read.function, sizeof read.function);
        read.number = number_of(holder, number_name);
        *line = read;
    }
    python.release(code);
    return finding > to_beat ? finding : to_beat;
}

// The interpreter may call us as it enters a function, which then has nothing to do with the allocation.
static bool has_just_begun(Object *frame)
{
    char function[sizeof "<module>" + 1];
    Object *code = attribute(frame, "f_code");
    copy_text(code, "co_name", function, sizeof function);
    bool is_at_first_line = number_of(frame, "f_lineno") == number_of(code, "co_firstlineno");
    python.release(code);
    return is_at_first_line && strcmp(function, "<module>") != 0;
}

PythonFinding python_frames_of_thread(uint64_t thread, TraceLine *line)
{
    PythonFinding finding = PYTHON_NO_LINE;
    Object *frame = item_from_sys("_current_frames", thread);
    if (has_just_begun(frame))
        frame = follow(frame, "f_back");
    for (int depth = 0; frame && finding != PYTHON_USERS_LINE && depth < MOST_FRAMES; depth++) {
        finding = read_frame(frame, frame, "f_lineno", finding, line);
        frame = follow(frame, "f_back");
    }
    python.release(frame);
    return finding;
}

// A traceback goes from the outermost frame inwards, so each line of the user's replaces the one before.
// Releases the traceback.
static PythonFinding read_traceback(Object *traceback, TraceLine *line)
{
    PythonFinding finding = PYTHON_NO_LINE;
    for (int depth = 0; traceback && depth < MOST_FRAMES; depth++) {
        Object *frame = attribute(traceback, "tb_frame");
        if (read_frame(frame, traceback, "tb_lineno", PYTHON_LIBRARY_LINE, line) == PYTHON_USERS_LINE)
            finding = PYTHON_USERS_LINE;
        python.release(frame);
        traceback = follow(traceback, "tb_next");
    }
    python.release(traceback);
    return finding;
}

PythonFinding python_frames_of_handled_exception(TraceLine *line)
{
    enum { TRACEBACK_INDEX = 2 };
    return read_traceback(item_from_sys("exc_info", TRACEBACK_INDEX), line);
}

PythonFinding python_frames_of_uncaught_exception(TraceLine *line)
{
    return read_traceback(attribute(python.from_sys("last_value"), "__traceback__"), line);
}
