// Finds the functions of a library that was loaded at run time.
#pragma once

#include <dlfcn.h>
#include <string.h>

// Turns a list of X(member, symbol, parameters), as in nvml_abi.h, into a struct's function pointers.
#define SYMBOL_MEMBER(member, symbol, parameters)                                                            \
    unsigned(*member) parameters; // NOLINT(bugprone-macro-parentheses)

// Sets `*function_pointer`, to NULL if the symbol is missing. It copies the address, because ISO C has no
// cast from dlsym's result to a function pointer.
static inline void symbol_find(void *library, const char *symbol, void *function_pointer)
{
    void *address = dlsym(library, symbol);
    memcpy(function_pointer, &address, sizeof address);
}
