// Batch mode with --hosts: prints each host's samples as they arrive.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/remote_hosts.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"

typedef struct {
    RemoteHosts hosts;
    Printer *printer, *log;
    uint64_t limit; // of the samples of each host; 0 for none
    double due_at;  // the monotonic time by which they would all have come
    uint64_t printed[MOST_HOSTS];
    bool has_figures[MOST_HOSTS]; // in its last sample that was printed
    bool log_has_failed;
} HostsBatch;

static bool has_enough(const HostsBatch *batch, size_t host)
{
    return batch->limit > 0 && batch->printed[host] == batch->limit;
}

static WriteResult print_new_samples(HostsBatch *batch)
{
    const Links *links = &batch->hosts.links;
    WriteResult result = WRITE_OK;
    for (size_t i = 0; i < links->links.count && result == WRITE_OK; i++) {
        if (!links->links.items[i].has_new_sample || has_enough(batch, i))
            continue;
        const Snapshot *snapshot = links->hosts.items[i].snapshot;
        batch->printed[i]++;
        batch->has_figures[i] = !filter_why_no_figures(batch->hosts.filter, snapshot);
        result = printer_print(batch->printer, snapshot);
        batch->log_has_failed = batch->log && printer_print(batch->log, snapshot) == WRITE_FAILED;
    }
    return result;
}

// A host that has dropped out may come back, so we wait for it as long as its samples would have taken.
static bool is_awaited(const HostsBatch *batch, size_t host)
{
    if (has_enough(batch, host))
        return false;
    bool may_come_back = batch->printed[host] > 0 && clock_now() < batch->due_at;
    return may_come_back || !link_has_given_up(&batch->hosts.links.links.items[host]);
}

static bool is_done(const HostsBatch *batch)
{
    for (size_t i = 0; i < batch->hosts.links.hosts.count; i++)
        if (is_awaited(batch, i))
            return false;
    return batch->limit > 0;
}

static int exit_status(const HostsBatch *batch)
{
    bool any_has_figures = false;
    bool all_have_enough = true;
    for (size_t i = 0; i < batch->hosts.links.hosts.count; i++) {
        any_has_figures |= batch->has_figures[i];
        all_have_enough &= has_enough(batch, i);
    }
    if (!any_has_figures)
        return STATUS_NO_GPU;
    return batch->log_has_failed || (is_done(batch) && !all_have_enough) ? STATUS_FAILURE : STATUS_OK;
}

int command_batch_of_hosts(Printer *printer, Printer *log)
{
    const Options *options = printer->options;
    HostsBatch batch = {.printer = printer, .log = log, .limit = options->iterations};
    batch.due_at = clock_now() + (double)batch.limit * options->settings.delay_seconds;
    remote_hosts_open(&batch.hosts, options, printer->output.fd);
    WriteResult result = WRITE_OK;
    for (bool goes_on = true; goes_on && result == WRITE_OK && !is_done(&batch);) {
        goes_on = remote_hosts_advance(&batch.hosts);
        result = print_new_samples(&batch);
    }
    int status = result == WRITE_FAILED ? STATUS_FAILURE : exit_status(&batch);
    remote_hosts_close(&batch.hosts);
    return status;
}
