// Words a verdict. Where the two sizes round to the same text, it says by how much they differ.
#include "gpumemtop/present/limit_text.h"

#include <string.h>

const char *const RUN_LIMIT_NAMES[RUN_LIMIT_COUNT] = {"max-gpu", "max-unfreed"};

const char *limit_verdict(Arena *arena, RunLimitKind kind, const RunLimit *limit, Units units)
{
    static const char *const NOT_MEASURED[RUN_LIMIT_COUNT] = {
        [LIMIT_GPU] = "the command's GPU memory was not measured",
        [LIMIT_UNFREED] = "not measured, because no GPU process was traced, or not all of them to the end"};
    if (!limit->measured.known)
        return arena_printf(arena, "FAILED: %s", NOT_MEASURED[kind]);
    ShortText measured = size_text(limit->measured.bytes, units);
    ShortText most = size_text(limit->most.bytes, units);
    if (!run_limit_fails(limit))
        return arena_printf(arena, "met: %s is within the limit of %s", measured.text, most.text);
    if (strcmp(measured.text, most.text) != 0)
        return arena_printf(arena, "FAILED: %s is over the limit of %s", measured.text, most.text);
    return arena_printf(arena, "FAILED: %s is %s over the limit of %s", measured.text,
                        size_text(limit->measured.bytes - limit->most.bytes, UNITS_AUTO).text, most.text);
}
