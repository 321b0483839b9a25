// Reads the samples that lead up to the one on the screen into a history of its own.
#include "gpumemtop/source/plot_filler.h"

#include "gpumemtop/base/clock.h"

#include <sys/param.h>

// Other hosts' samples, or a job's output, may lie between those of one host.
enum { MOST_LINES_BACK = 16 * HISTORY_SAMPLES };
// A command waits this long at most.
static const double WORK_SECONDS = 0.02;

void plot_filler_stop(PlotFiller *filler)
{
    history_free(filler->history);
    *filler = (PlotFiller){.watched_pid = filler->watched_pid};
}

void plot_filler_start(PlotFiller *filler, size_t first_posted_line, size_t target_line)
{
    plot_filler_stop(filler);
    filler->is_busy = true;
    filler->first_posted_line = first_posted_line;
    filler->target_line = target_line;
}

// The line of the oldest sample that the plots show at `target`.
static size_t first_plotted_line(LogFile *log, size_t target)
{
    if (target <= log_file_start(log))
        return target;
    const HostLabel host = log_file_stamp(log, target).host;
    size_t limit = MAX(log_file_start(log), size_minus(target, MOST_LINES_BACK));
    size_t first = target;
    size_t count = 1;
    for (size_t line = target; line > limit && count < HISTORY_SAMPLES; line--) {
        LogStamp stamp = log_file_stamp(log, line - 1);
        if (stamp.time_ms != NO_ID && host_label_equal(&stamp.host, &host)) {
            first = line - 1;
            count++;
        }
    }
    return first;
}

// Returns false if the screen has all that there is.
static bool begin(PlotFiller *filler, LogFile *log)
{
    filler->next_line = first_plotted_line(log, filler->target_line);
    if (filler->next_line >= filler->first_posted_line)
        return false;
    filler->history = history_new(true);
    history_keep_pid(filler->history, filler->watched_pid);
    return true;
}

void plot_filler_advance(PlotFiller *filler, LogFile *log, size_t end, Mailbox *mailbox)
{
    if (!filler->is_busy)
        return;
    bool has_work = filler->history || begin(filler, log);
    // A pipe's lines may have been forgotten meanwhile.
    if (!has_work || filler->next_line < log_file_start(log)) {
        plot_filler_stop(filler);
        return;
    }
    double deadline = clock_now() + WORK_SECONDS;
    // At least two lines, so that it catches up with a log that is being played.
    for (size_t count = 0; filler->next_line < end; count++) {
        if (count >= 2 && clock_now() > deadline)
            return;
        const Snapshot *snapshot = log_file_read(log, filler->next_line++).snapshot;
        if (snapshot)
            history_add(filler->history, snapshot);
        snapshot_release(snapshot);
    }
    mailbox_post(mailbox, &(Delivery){.fuller_history = filler->history}, 1);
    filler->history = NULL;
    plot_filler_stop(filler);
}
