// Assertions that one of our declarations matches the CUDA Toolkit's.
#pragma once

#include <stddef.h>

#define SAME_VALUE(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #ours)

#define SAME_TYPE(Ours, Theirs) _Static_assert(__builtin_types_compatible_p(Ours, Theirs), #Ours)

#define SAME_SIZE(Ours, Theirs)                                                                              \
    _Static_assert(sizeof(Ours) == sizeof(Theirs) && _Alignof(Ours) == _Alignof(Theirs), #Ours)

#define MEMBER_SIZE(Type, member) sizeof(((Type *)0)->member)
#define SAME_MEMBER(Ours, ours, Theirs, theirs)                                                              \
    _Static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) &&                                       \
                       MEMBER_SIZE(Ours, ours) == MEMBER_SIZE(Theirs, theirs),                               \
                   #Ours "." #ours)

// For lists of X(member, symbol, parameters). dlsym takes a name as it stands, so it must not be a macro.
#define EXPANDED_TEXT(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the parameters bring their own
#define SAME_CALL(member, symbol, parameters)                                                                \
    _Static_assert(sizeof #symbol == sizeof EXPANDED_TEXT(symbol), #symbol " is a macro");                   \
    _Static_assert(__builtin_types_compatible_p(__typeof__(symbol), unsigned parameters), #symbol);
// NOLINTEND(bugprone-macro-parentheses)
