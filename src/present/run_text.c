// Puts the result of `run` into words.
#include "gpumemtop/present/run_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/present/limit_text.h"
#include "gpumemtop/present/page.h"
#include "gpumemtop/present/untraced_text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static const char DAEMON_ADVICE[] = "if you use srun or docker run, put gpumemtop run inside them, because "
                                    "they ask a daemon to start the job";

enum { MOST_LEFTOVERS_IN_WARNING = 3 };

static const char *gpu_warning(Arena *arena, const RunResult *result)
{
    const RunPeaks *peaks = &result->peaks;
    const char *problem = arena_cleaned(arena, peaks->problem);
    // The warning about the children says why the peak is unknown.
    if (!problem && peaks->leftovers.total > 0)
        return NULL;
    if (!peaks->gpu_peak.known)
        return arena_printf(arena, "GPU memory was not measured%s: %s",
                            peaks->gpu_samples > 0 ? " completely" : "",
                            text_or(problem, RUN_UNEXPLAINED_PROBLEM));
    const char *missed_readings = NULL;
    if (problem)
        missed_readings = arena_printf(arena, "some readings of GPU memory were missed: %s", problem);
    bool was_seen_on_gpu = peaks->gpus.count > 0;
    if (was_seen_on_gpu || result->failed_to_start)
        return missed_readings;
    return arena_printf(arena, "no GPU process was seen among this command and its descendants; %s",
                        text_or(missed_readings, DAEMON_ADVICE));
}

static const char *leftover_warning(Arena *arena, const RunLeftovers *leftovers)
{
    if (leftovers->total == 0)
        return NULL;
    Buffer names = {0};
    size_t named = MIN(leftovers->count, MOST_LEFTOVERS_IN_WARNING);
    for (size_t i = 0; i < named; i++)
        buffer_printf(&names, "%sPID %d (%s)", i > 0 ? ", " : "", leftovers->items[i].pid,
                      text_or(arena_cleaned(arena, leftovers->items[i].name), "?"));
    if (leftovers->total > named)
        buffer_printf(&names, " and %zu more", leftovers->total - named);
    const char *warning = arena_printf(
        arena,
        "the command has ended, but %s still running: %s, so the peaks may be too low; "
        "make the command wait for its children, for example by ending a shell script with 'wait'",
        leftovers->total == 1 ? "a child is" : "children are", buffer_text(&names));
    buffer_free(&names);
    return warning;
}

const char *run_warning(Arena *arena, const RunResult *result)
{
    const char *warnings[] = {result->trace ? untraced_warning(arena, result->trace) : NULL,
                              gpu_warning(arena, result), leftover_warning(arena, &result->peaks.leftovers)};
    const char *joined = NULL;
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i])
            joined = joined ? arena_printf(arena, "%s; also, %s", joined, warnings[i]) : warnings[i];
    return joined;
}

static void add_exit_status(const RunResult *result, Buffer *out)
{
    buffer_add(out, "  exit status        ");
    if (result->exit_status == NO_ID)
        buffer_add(out, "still running after SIGTERM\n");
    else if (result->signal != NO_ID)
        buffer_printf(out, "%d (%s)\n", result->exit_status, strsignal(result->signal));
    else
        buffer_printf(out, "%d\n", result->exit_status);
}

static void add_gpu_peaks(Arena *arena, const RunPeaks *peaks, Units units, Buffer *out)
{
    bool is_incomplete = *peaks->problem || peaks->leftovers.total > 0;
    bool is_lower_bound = peaks->gpu_peak.known && is_incomplete;
    buffer_printf(out, "  peak GPU memory    %s%s\n", is_lower_bound ? "at least " : "",
                  figure_text(peaks->gpu_peak, units).text);
    FOR_EACH (gpu, peaks->gpus)
        buffer_printf(out, "    GPU %-12d %s on %s\n", gpu->index, figure_text(gpu->peak, units).text,
                      text_or(arena_cleaned(arena, gpu->name), "?"));
}

static void add_traced_peak(const RunResult *result, Units units, Buffer *out)
{
    uint64_t bytes = result->trace ? run_trace_highest_peak(result->trace) : 0;
    if (bytes > result->peaks.gpu_peak.bytes)
        buffer_printf(out, "  peak, as traced    %s in one process, which the driver's readings missed\n",
                      size_text(bytes, units).text);
}

static void add_rss_peaks(const RunPeaks *peaks, Units units, Buffer *out)
{
    buffer_printf(out, "  peak RSS           %s in the largest process\n",
                  size_text(peaks->rss_peak_bytes, units).text);
    buffer_printf(out,
                  "  peak RSS, summed   %s, an upper bound: a shared page counts once for each process\n",
                  size_text(peaks->rss_sum_peak_bytes, units).text);
    if (peaks->huge_sum_peak_bytes > 0)
        buffer_printf(out, "  peak huge pages    %s, summed in the same way: RAM that RSS leaves out\n",
                      size_text(peaks->huge_sum_peak_bytes, units).text);
}

static void add_sampling(const RunResult *result, Buffer *out)
{
    const RunPeaks *peaks = &result->peaks;
    buffer_printf(out, "  sampled            GPU memory %" PRIu64 " time%s, every %s", peaks->gpu_samples,
                  peaks->gpu_samples == 1 ? "" : "s", clock_duration_text(result->poll_seconds).text);
    if (peaks->gpu_samples > 0)
        buffer_printf(out, " (longest gap %s)", clock_duration_text(peaks->longest_gap_seconds).text);
    buffer_printf(out, "; RSS every %s\n", clock_duration_text(RUN_RSS_POLL_SECONDS).text);
}

static void add_summary(const char *summary, int width, Buffer *out)
{
    Page page = {.width = width};
    page_line(&page);
    page_wrap(&page, STYLE_PLAIN, 0, summary);
    page_line(&page);
    page_to_text(&page, out);
    page_free(&page);
}

void run_text(const RunResult *result, const RunStyle *style, Buffer *out)
{
    Units units = style->units;
    Arena arena = {0};
    const char *summary = run_trace_summary(&arena, result, units);
    if (summary)
        add_summary(summary, style->width, out);
    buffer_printf(out, "gpumemtop run: %s\n", result->command);
    add_exit_status(result, out);
    buffer_printf(out, "  elapsed            %s\n", clock_duration_text(result->seconds).text);
    add_gpu_peaks(&arena, &result->peaks, units, out);
    add_traced_peak(result, units, out);
    add_rss_peaks(&result->peaks, units, out);
    add_sampling(result, out);
    for (RunLimitKind kind = 0; kind < RUN_LIMIT_COUNT; kind++)
        if (result->limits[kind].most.known)
            buffer_printf(out, "  --%-16s %s\n", RUN_LIMIT_NAMES[kind],
                          limit_verdict(&arena, kind, &result->limits[kind], units));
    const char *warning = run_warning(&arena, result);
    if (warning)
        buffer_printf(out, "  warning: %s\n", warning);
    if (result->trace)
        run_trace_details(result->trace, style, out);
    arena_free(&arena);
}
