// Finds a process's board, and keeps one read of it going.
#include "gpumemtop/source/trace_reads.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/host/origin_reader.h"
#include "gpumemtop/host/trace_board.h"
#include "gpumemtop/log/split_json.h"

// A little under the usual time between samples, each of which draws the screen.
static const double READ_INTERVAL_SECONDS = 0.8;

LiveTrace *trace_read(const Origin *origin, int32_t pid)
{
    Buffer text = {0};
    LiveTrace *trace = NULL;
    if (origin && trace_board_read(origin, &text)) {
        trace = board_read(&text, trace_board_pid(pid));
        FOR_EACH (split, trace->splits)
            split->pid = pid;
    }
    buffer_free(&text);
    return trace;
}

static void *run_read(void *argument)
{
    TraceReads *reads = argument;
    Source *source = reads->source;
    Origin *origin = origin_read_without_commands(reads->process.pid, reads->process.start_ms);
    reads->result = trace_read(origin, reads->process.pid);
    origin_free(origin);
    reads->running = false;
    wakeup_send(source->mailbox.wakeup);
    source_release(source);
    return NULL;
}

LiveTrace *trace_reads_next(TraceReads *reads, Source *source, const Process *process)
{
    if (reads->running)
        return NULL;
    LiveTrace *result = reads->result;
    reads->result = NULL;
    bool is_same_process = process_key_compare(reads->process, process_key(process)) == 0;
    if (!is_same_process) {
        live_trace_free(result);
        result = NULL;
    }
    if (!is_same_process || clock_now() - reads->started_at >= READ_INTERVAL_SECONDS) {
        *reads = (TraceReads){
            .source = source, .process = process_key(process), .started_at = clock_now(), .running = true};
        if (!source_start_thread(source, run_read, reads))
            reads->running = false;
    }
    return result;
}

void trace_reads_free(TraceReads *reads)
{
    live_trace_free(reads->result);
}
