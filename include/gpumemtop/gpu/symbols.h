// Functions of a library that was loaded at run time.
#pragma once

#include <dlfcn.h>
#include <string.h>

// For lists of X(member, symbol, parameters), as in nvml_abi.h.
#define SYMBOL_MEMBER(member, symbol, parameters)                                                            \
    unsigned(*member) parameters; // NOLINT(bugprone-macro-parentheses)

// ISO C has no cast from dlsym's result to a function pointer. A missing symbol gives NULL.
static inline void symbol_find(void *library, const char *symbol, void *function_pointer)
{
    void *address = dlsym(library, symbol);
    memcpy(function_pointer, &address, sizeof address);
}
