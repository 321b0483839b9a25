// Reads only the stamps of the lines that it passes.
#include "gpumemtop/source/log_hosts.h"

#include "gpumemtop/model/history.h"

#include <sys/param.h>

// A key must not wait for a search through a whole log, for a host that has left it.
enum { MOST_LINES_BETWEEN_SAMPLES = 4 * MOST_HOSTS };

// Moves `line` to the host's next sample in that direction. Returns false if it has found none.
static bool find_next(LogFile *log, size_t *line, const HostLabel *host, bool backwards)
{
    for (size_t distance = 0; distance < MOST_LINES_BETWEEN_SAMPLES; distance++) {
        if (backwards ? *line <= log_file_start(log) : *line + 1 >= log_file_end(log))
            return false;
        *line = backwards ? *line - 1 : *line + 1;
        if (log_file_is_of_host(log, *line, host))
            return true;
    }
    return false;
}

size_t log_hosts_step(LogFile *log, size_t line, const HostLabel *host, int64_t count)
{
    bool backwards = count < 0;
    int64_t steps = llabs(count);
    if (backwards && !log_file_is_of_host(log, line, host))
        steps++;
    while (steps > 0 && find_next(log, &line, host, backwards))
        steps--;
    return line;
}

size_t log_hosts_round_start(LogFile *log, size_t line, double longest_delay_seconds)
{
    const LogStamp last = log_file_stamp(log, line);
    int64_t since_ms = last.time_ms - (int64_t)(1000 * history_longest_step_seconds(longest_delay_seconds));
    ARRAY(HostLabel) seen = {0};
    *ARRAY_PUSH(seen) = last.host;
    size_t start = line;
    size_t limit = MAX(log_file_start(log), size_minus(line, MOST_LINES_BETWEEN_SAMPLES));
    for (size_t at = line; at > limit; at--) {
        const LogStamp stamp = log_file_stamp(log, at - 1);
        if (stamp.time_ms == NO_ID)
            continue;
        if (stamp.time_ms < since_ms)
            break;
        bool is_new = true;
        FOR_EACH (host, seen)
            is_new &= !host_label_equal(host, &stamp.host);
        if (is_new) {
            *ARRAY_PUSH(seen) = stamp.host;
            start = at - 1;
        }
    }
    ARRAY_FREE(seen);
    return start;
}
