// Turns the meter's present into the board.
#include "gpumemtop/app/trace_poster.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/host/trace_board.h"
#include "gpumemtop/log/split_json.h"
#include "gpumemtop/present/untraced_text.h"
#include "gpumemtop/trace/record.h"

#include <math.h>
#include <unistd.h>

static const double POST_SECONDS = 1;
// A job that ends sooner has the warning only in its report.
static const double WARN_AFTER_SECONDS = 5;

static void post(const TracePoster *poster, const RunTrace *trace, int64_t time_ms, Arena *arena, int *board)
{
    BoardProblems problems = {0};
    if (trace->refusal)
        *SPAN_PUSH(arena, problems) = (BoardProblem){NO_ID, trace->refusal};
    // Those that have ended come first, and there may be many.
    for (size_t i = size_minus(trace->untraced.count, TRACE_MOST_PROCESSES); i < trace->untraced.count; i++) {
        const Untraced *untraced = &trace->untraced.items[i];
        const char *cause = untraced_cause(arena, untraced);
        *SPAN_PUSH(arena, problems) = (BoardProblem){untraced->pid, cause};
    }
    Buffer text = {0};
    board_write(trace->splits, problems, time_ms, poster->short_command, &text);
    trace_board_post(board, &text);
    buffer_free(&text);
}

static void *keep_posting(void *argument)
{
    TracePoster *poster = argument;
    int board = -1;
    double due = clock_now();
    double warn_at = INFINITY;
    do {
        Arena arena = {0};
        int64_t time_ms = clock_calendar_ms(); // of the figures; naming their sites can take long
        RunTrace trace = trace_meter_present(poster->meter, &arena);
        post(poster, &trace, time_ms, &arena, &board);
        const char *warning = poster->may_warn ? untraced_warning(&arena, &trace) : NULL;
        if (warning)
            warn_at = fmin(warn_at, clock_now() + WARN_AFTER_SECONDS);
        if (warning && clock_now() >= warn_at) {
            report("%s", warning);
            poster->may_warn = false;
        }
        arena_free(&arena);
        due = clock_next_tick(due, POST_SECONDS);
    } while (!clock_wait_readable(poster->stop, due));
    if (board >= 0)
        close(board);
    return NULL;
}

void trace_poster_start(TracePoster *poster)
{
    poster->stop = wakeup_new();
    poster->has_thread = thread_start_joinable(keep_posting, poster, &poster->thread);
}

void trace_poster_stop(TracePoster *poster)
{
    wakeup_send(poster->stop);
    if (poster->has_thread)
        pthread_join(poster->thread, NULL);
    close(poster->stop);
}
