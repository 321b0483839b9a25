// Starts, cancels and collects the background reads of the explain screen.
#include "gpumemtop/source/explain_reads.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/host/explain_reader.h"
#include "gpumemtop/host/origin_reader.h"
#include "gpumemtop/source/trace_reads.h"

#include <stdio.h>

static void *run_read(void *argument)
{
    ExplainRead *read = argument;
    Source *source = read->source;
    read->explanation =
        explain_read(read->process.pid, read->process.start_ms, &read->progress, &read->error);
    read->origin = origin_read(read->process.pid, read->process.start_ms);
    read->trace = trace_read(read->origin, read->process.pid);
    // From here on, the slot may be given to another read.
    read->running = false;
    wakeup_send(source->mailbox.wakeup);
    source_release(source);
    return NULL;
}

static void free_results(ExplainRead *read)
{
    explanation_free(read->explanation);
    origin_free(read->origin);
    live_trace_free(read->trace);
    buffer_free(&read->error);
}

static ExplainRead *find_free_slot(ExplainReads *reads)
{
    for (size_t i = 0; i < MOST_EXPLAIN_READS; i++)
        if (!reads->slots[i].running)
            return &reads->slots[i];
    return NULL;
}

// Returns NULL, or why the read was not started.
static const char *try_to_start(ExplainReads *reads, Source *source, const Process *process)
{
    if (process->state == STATE_FOREIGN)
        return "This PID belongs to another PID namespace, so its memory map is out of reach.";
    if (process->state == STATE_GONE)
        return "This process has ended, so it has no memory map.";
    ExplainRead *read = find_free_slot(reads);
    if (!read)
        return "Earlier reads of memory maps are still blocked.";
    free_results(read);
    *read = (ExplainRead){.source = source, .process = process_key(process), .running = true};
    if (!source_start_thread(source, run_read, read)) {
        read->running = false;
        return "Cannot start a thread to read its memory map.";
    }
    reads->current = read;
    return NULL;
}

void explain_reads_start(ExplainReads *reads, Source *source, const Process *process)
{
    explain_reads_cancel(reads);
    reads->why_not_started = try_to_start(reads, source, process);
}

void explain_reads_cancel(ExplainReads *reads)
{
    if (reads->current)
        reads->current->progress.cancelled = true;
    reads->current = NULL;
    reads->why_not_started = NULL;
}

ExplainStatus explain_reads_status(ExplainReads *reads)
{
    ExplainStatus status = {0};
    ExplainRead *read = reads->current;
    if (!read) {
        snprintf(status.error, sizeof status.error, "%s", text_or(reads->why_not_started, ""));
    } else if (read->running) {
        status.reading = true;
        status.bytes_covered = read->progress.bytes_covered;
    } else {
        snprintf(status.error, sizeof status.error, "%s", buffer_text(&read->error));
        status.explanation = read->explanation;
        status.origin = read->origin;
        status.trace = read->trace;
        read->trace = NULL;
        read->explanation = NULL;
        read->origin = NULL;
    }
    return status;
}

void explain_reads_free(ExplainReads *reads)
{
    for (size_t i = 0; i < MOST_EXPLAIN_READS; i++)
        free_results(&reads->slots[i]);
}
