// Reads the samples that lead up to the one on the screen into a history of its own.
#include "gpumemtop/source/plot_filler.h"

#include "gpumemtop/base/clock.h"

#include <sys/param.h>

// Other hosts' samples, or a job's output, may lie between those of one host.
enum { MOST_LINES_BACK = 64 * HISTORY_SAMPLES };
// A command waits this long at most.
static const double WORK_SECONDS = 0.02;

void plot_filler_stop(PlotFiller *filler)
{
    history_free(filler->history);
    *filler = (PlotFiller){.watched_pid = filler->watched_pid};
}

void plot_filler_start(PlotFiller *filler, const HostLabel *host, size_t first_posted_line,
                       size_t target_line)
{
    plot_filler_stop(filler);
    filler->is_busy = true;
    filler->host = *host;
    filler->first_posted_line = first_posted_line;
    filler->target_line = target_line;
    filler->searched_to = filler->next_line = target_line + 1;
}

// Moves `next_line` back towards the oldest sample that the plots show. Returns whether it has got there.
static bool search_start(PlotFiller *filler, LogFile *log, double deadline)
{
    size_t limit = MAX(log_file_start(log), size_minus(filler->target_line, MOST_LINES_BACK));
    while (filler->searched_to > limit && filler->found_count < HISTORY_SAMPLES) {
        if (log_file_is_of_host(log, --filler->searched_to, &filler->host)) {
            filler->next_line = filler->searched_to;
            filler->found_count++;
        }
        if (clock_now() > deadline)
            return false;
    }
    return true;
}

// Returns whether it has reached `end`.
static bool read_samples(PlotFiller *filler, LogFile *log, size_t end, double deadline)
{
    // At least two lines, so that it catches up with a log that is being played.
    for (size_t count = 0; filler->next_line < end; count++) {
        if (count >= 2 && clock_now() > deadline)
            return false;
        size_t line = filler->next_line++;
        bool is_own = log_file_is_of_host(log, line, &filler->host);
        const Snapshot *snapshot = is_own ? log_file_read(log, line).snapshot : NULL;
        if (snapshot)
            history_add(filler->history, snapshot);
        snapshot_release(snapshot);
    }
    return true;
}

void plot_filler_advance(PlotFiller *filler, LogFile *log, size_t end, Mailbox *mailbox)
{
    double deadline = clock_now() + WORK_SECONDS;
    if (!filler->is_busy || (!filler->history && !search_start(filler, log, deadline)))
        return;
    bool screen_has_all = !filler->history && filler->next_line >= filler->first_posted_line;
    // A pipe's lines may have been forgotten meanwhile.
    if (screen_has_all || filler->next_line < log_file_start(log)) {
        plot_filler_stop(filler);
        return;
    }
    if (!filler->history) {
        filler->history = history_new(true);
        history_keep_pid(filler->history, filler->watched_pid);
    }
    if (!read_samples(filler, log, end, deadline))
        return;
    mailbox_post(mailbox, &(Delivery){.fuller_history = filler->history}, 1);
    filler->history = NULL;
    plot_filler_stop(filler);
}
