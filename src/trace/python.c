// Has the interpreter call us between two instructions, and decides whose frames stand for an allocation.
#include "gpumemtop/trace/python.h"

#include "gpumemtop/gpu/symbols.h"
#include "gpumemtop/trace/python_frames.h"

#include <stdlib.h>

typedef int (*PendingCall)(void *argument);

// In one callback. Threads that need no GIL could otherwise keep us in it.
enum { MOST_THREADS_SERVED = 16 };

static struct {
    int (*is_initialized)(void);
    const char *(*version)(void);
    // Only the main thread runs this call, however long it is blocked.
    int (*call_on_main_thread)(PendingCall call, void *argument);
    // Whichever thread has the GIL runs this one, before any can go on. NULL unless the version is known.
    int (*call_on_any_thread)(void *interpreter, PendingCall call, void *argument, int flags);
    void *(*main_interpreter)(void);
    int (*set_exception)(unsigned long thread, void *exception); // returns whether Python knows the thread
} python;

static Ledger *_Atomic ledger; // NULL without Python
static atomic_bool is_asked;
// The thread that last allocated from the user's code. Only the callback changes it.
static uint64_t last_caller;

// The function is not public. It has this form in these versions, and with the GIL the frames stand still.
static bool can_call_on_any_thread(const char *version)
{
    if (strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading"))
        return false;
    long minor = strtol(version + 2, NULL, 10);
    return minor >= 12 && minor <= 14;
}

void python_start(Ledger *started)
{
    symbol_find(RTLD_DEFAULT, "Py_IsInitialized", &python.is_initialized);
    symbol_find(RTLD_DEFAULT, "Py_GetVersion", &python.version);
    symbol_find(RTLD_DEFAULT, "Py_AddPendingCall", &python.call_on_main_thread);
    symbol_find(RTLD_DEFAULT, "PyInterpreterState_Main", &python.main_interpreter);
    symbol_find(RTLD_DEFAULT, "PyThreadState_SetAsyncExc", &python.set_exception);
    bool has_calls =
        python.is_initialized && python.version && python.call_on_main_thread && python.set_exception;
    if (!has_calls || !python_frames_load())
        return;
    if (python.main_interpreter && can_call_on_any_thread(python.version()))
        symbol_find(RTLD_DEFAULT, "_PyEval_AddPendingCall", &python.call_on_any_thread);
    last_caller = pthread_self();
    ledger = started;
}

void python_stop(void)
{
    ledger = NULL;
}

// It is false from early in the interpreter's shutdown, while its queue of calls is still there.
static bool is_running(void)
{
    return ledger && python.is_initialized();
}

uint64_t python_thread(void)
{
    return is_running() ? pthread_self() : 0;
}

// For a thread that has no frames. If only the main thread calls us, it may also be one that has ended since.
static bool is_helper_thread(uint64_t thread)
{
    return python.call_on_any_thread || python.set_exception(thread, NULL) > 0;
}

static bool find_line(uint64_t thread, bool has_failed, TraceLine *line)
{
    // A thread without Python, such as autograd's, works for the one that last called it.
    PythonFinding finding = python_frames_of_thread(thread, line);
    if (finding == PYTHON_NO_LINE && thread != last_caller && is_helper_thread(thread)) {
        thread = last_caller;
        finding = python_frames_of_thread(thread, line);
    }
    // Another thread may have gone far by the time that the main thread calls us.
    if (thread != pthread_self() && !python.call_on_any_thread)
        return false;
    if (finding == PYTHON_USERS_LINE)
        last_caller = thread;

    // After a failure, an exception has usually carried the thread away from the line.
    if (has_failed && thread == pthread_self()) {
        if (python_frames_of_handled_exception(line) == PYTHON_USERS_LINE)
            return true;
        if (finding != PYTHON_USERS_LINE && python_frames_of_uncaught_exception(line) == PYTHON_USERS_LINE)
            return true;
    }
    return finding != PYTHON_NO_LINE;
}

static int give_lines(void *unused)
{
    (void)unused;
    is_asked = false;
    for (int served = 0; ledger && served < MOST_THREADS_SERVED; served++) {
        bool has_failed = false;
        uint64_t thread = ledger_waiting_thread(ledger, &has_failed);
        if (!thread)
            break;
        TraceLine line;
        ledger_give_line(ledger, thread, find_line(thread, has_failed, &line) ? &line : NULL);
    }
    return 0;
}

void python_ask_for_lines(void)
{
    if (!is_running() || atomic_exchange(&is_asked, true))
        return;
    int status = python.call_on_any_thread
                     ? python.call_on_any_thread(python.main_interpreter(), give_lines, NULL, 0)
                     : python.call_on_main_thread(give_lines, NULL);
    // Its queue is full. The next allocation asks again.
    if (status != 0)
        is_asked = false;
}
