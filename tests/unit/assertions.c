// Puts the parts of a snapshot into short text.
#include "assertions.h"

#include <inttypes.h>
#include <stdio.h>

void description_add(Description *list, const char *separator, const char *format, ...)
{
    Buffer text = {0};
    if (*list->text)
        buffer_printf(&text, "%s%s", list->text, separator);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(text.length < sizeof list->text);
    snprintf(list->text, sizeof list->text, "%s", buffer_text(&text));
    buffer_free(&text);
}

Description describe_figure(Figure figure)
{
    if (!figure.known)
        return (Description){"?"};
    Description description = {0};
    description_add(&description, "", "%" PRIu64 "B%s", figure.bytes, figure.stale ? " stale" : "");
    return description;
}

Description describe_pids(PidList pids)
{
    Description description = {0};
    FOR_EACH (pid, pids)
        description_add(&description, " ", "%d", *pid);
    return description;
}

Description describe_shares(ShareList shares)
{
    Description description = {0};
    FOR_EACH (share, shares) {
        description_add(&description, " ", "%d", share->index);
        if (share->instance != NO_ID)
            description_add(&description, "/", "%d", share->instance);
        description_add(&description, ":", "%s", figure_text(share->bytes, UNITS_AUTO).text);
    }
    return description;
}

Description describe_rows(const Snapshot *snapshot)
{
    Description description = {0};
    FOR_EACH (process, snapshot->processes) {
        description_add(&description, ", ", "%d", process->pid);
        if (process->state != STATE_ALIVE)
            description_add(&description, " ", "%s", PROCESS_STATES.items[process->state]);
        if (process_uses_gpu(process))
            description_add(&description, " ", "%s", PROCESS_KINDS.items[process->kind]);
    }
    return description;
}
