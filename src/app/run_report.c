#include "gpumemtop/app/run_report.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/json.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/wait.h>

int run_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? SIGNAL_STATUS_BASE + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static const char *command_text(Arena *arena, const Options *options)
{
    Buffer text = {0};
    buffer_add(&text, options->operands[0]);
    for (char **word = options->operands + 1; *word && !options->settings.view.short_command; word++)
        buffer_printf(&text, " %s", *word);
    const char *clean = arena_cleaned(arena, buffer_text(&text));
    buffer_free(&text);
    return text_or(clean, "");
}

static const char *warning_of(Arena *arena, const RunResult *result)
{
    const RunPeaks *peaks = &result->peaks;
    int status = result->finished ? run_exit_status(result->wait_status) : 0;
    const char *problem = arena_cleaned(arena, peaks->problem);
    if (!peaks->gpu_peak.known)
        return arena_printf(arena, "GPU memory was not measured%s: %s",
                            peaks->gpu_samples ? " throughout" : "",
                            text_or(problem, RUN_UNEXPLAINED_PROBLEM));
    const char *missed =
        problem ? arena_printf(arena, "some readings of GPU memory were missed: %s", problem) : NULL;
    if (peaks->gpus.count > 0 || status == STATUS_NOT_EXECUTABLE || status == STATUS_NOT_FOUND)
        return missed;
    return arena_printf(arena, "no GPU process was seen under this command; %s",
                        text_or(missed, "srun, docker run and the like start theirs elsewhere, so put "
                                        "gpumemtop run inside them"));
}

static ShortText size(const Options *options, Figure figure)
{
    return figure_text(figure, options->settings.view.units);
}

static void add_outcome(const RunResult *result, Buffer *out)
{
    if (!result->finished)
        buffer_add(out, "still running after SIGTERM");
    else if (WIFSIGNALED(result->wait_status))
        buffer_printf(out, "%d (%s)", run_exit_status(result->wait_status),
                      strsignal(WTERMSIG(result->wait_status)));
    else
        buffer_printf(out, "%d", run_exit_status(result->wait_status));
}

static void write_text(Arena *arena, const Options *options, const RunResult *result, Buffer *out)
{
    const RunPeaks *peaks = &result->peaks;
    buffer_printf(out, "gpumemtop run: %s\n  exit status        ", command_text(arena, options));
    add_outcome(result, out);
    buffer_printf(out, "\n  elapsed            %s\n", clock_duration_text(result->seconds).text);
    buffer_printf(out, "  peak GPU memory    %s%s\n",
                  peaks->gpu_peak.known && *peaks->problem ? "at least " : "",
                  size(options, peaks->gpu_peak).text);
    FOR_EACH (gpu, peaks->gpus)
        buffer_printf(out, "    GPU %-12d %s on %s\n", gpu->index, size(options, gpu->peak).text,
                      text_or(arena_cleaned(arena, gpu->name), "?"));
    buffer_printf(out, "  peak RSS           %s in the largest process\n",
                  size(options, figure_of(peaks->rss_peak_bytes)).text);
    buffer_printf(out, "  peak RSS, summed   %s, an upper bound: shared pages count in every process\n",
                  size(options, figure_of(peaks->rss_sum_peak_bytes)).text);
    buffer_printf(out, "  sampled            GPU memory %" PRIu64 " time%s, every %s", peaks->gpu_samples,
                  peaks->gpu_samples == 1 ? "" : "s", clock_duration_text(result->poll_seconds).text);
    if (peaks->gpu_samples)
        buffer_printf(out, " (longest gap %s)", clock_duration_text(peaks->longest_gap_seconds).text);
    buffer_printf(out, "; RSS every %s\n", clock_duration_text(RUN_RSS_POLL_SECONDS).text);
    const char *warning = warning_of(arena, result);
    if (warning)
        buffer_printf(out, "  warning: %s\n", warning);
}

static void write_json(Arena *arena, const Options *options, const RunResult *result, Buffer *out)
{
    const RunPeaks *peaks = &result->peaks;
    json_t *gpus = json_array();
    FOR_EACH (gpu, peaks->gpus)
        json_array_append_new(gpus, json_pack("{si so so}", "index", gpu->index, "uuid",
                                              json_of_text(arena_cleaned(arena, gpu->uuid)), "peak_bytes",
                                              json_of_figure(gpu->peak)));
    bool signalled = result->finished && WIFSIGNALED(result->wait_status);
    const JsonMember members[] = {
        {"command", json_of_text(command_text(arena, options))},
        {"exit_status", json_of_id(result->finished ? run_exit_status(result->wait_status) : NO_ID)},
        {"signal", json_of_id(signalled ? WTERMSIG(result->wait_status) : NO_ID)},
        {"seconds", json_of_real(result->seconds)},
        {"gpu_peak_bytes", json_of_figure(peaks->gpu_peak)},
        {"gpus", gpus},
        {"rss_peak_bytes", json_of_bytes(peaks->rss_peak_bytes)},
        {"rss_sum_peak_bytes", json_of_bytes(peaks->rss_sum_peak_bytes)},
        {"poll_seconds", json_of_real(result->poll_seconds)},
        {"samples", json_of_bytes(peaks->gpu_samples)},
        {"longest_gap_seconds", json_of_real(peaks->gpu_samples ? peaks->longest_gap_seconds : NAN)},
        {"warning", json_of_text(warning_of(arena, result))},
    };
    json_write_line(json_of_members(members, COUNT_OF(members)), out);
}

void run_report_write(const Options *options, const RunResult *result, Buffer *out)
{
    Arena arena = {0};
    (options->format == FORMAT_JSON ? write_json : write_text)(&arena, options, result, out);
    arena_free(&arena);
}
