#include "gpumemtop/gpu/driver_link.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/gpu/vendor.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const double LATE_SECONDS = 0.5;         // then the figures count as stale
static const double QUERY_PATIENCE_SECONDS = 5; // then the helper is replaced
// Doubled each time it runs out: starting many GPUs without persistence mode is slow, not stuck.
static const double START_PATIENCE_SECONDS = 10;
static const double LONGEST_START_PATIENCE_SECONDS = 160;
static const double FIRST_RESTART_PAUSE_SECONDS = 0.5;
static const double LONGEST_PAUSE_WITHOUT_GPUS_SECONDS = 8;
static const double LONGEST_PAUSE_WITH_GPUS_SECONDS = 300;
static const double EXIT_PATIENCE_SECONDS = 0.25;

void driver_link_init(DriverLink *link, DriverListener listener, void *listener_context)
{
    *link = (DriverLink){.report.driver.state = DRIVER_STARTING,
                         .listener = listener,
                         .listener_context = listener_context,
                         .helper = NO_HELPER,
                         .report_at = clock_now(),
                         .silent_since = NAN,
                         .restart_pause = FIRST_RESTART_PAUSE_SECONDS,
                         .start_patience = START_PATIENCE_SECONDS};
}

void driver_link_stop_helper(DriverLink *link)
{
    helper_kill(&link->helper);
    buffer_truncate(&link->incoming, 0);
    link->asking = link->helper_has_answered = false;
}

static void schedule_restart(DriverLink *link, double longest_pause)
{
    link->restart_at = clock_now() + fmin(link->restart_pause, longest_pause);
    link->restart_pause = fmin(2 * link->restart_pause, longest_pause);
}

static void take_answer(DriverLink *link, double read_at)
{
    link->report_at = read_at;
    link->silent_since = NAN;
    link->asking = false;
    link->fresh = true;
    if (link->listener)
        link->listener(link->listener_context, &link->report);
}

static void fail(DriverLink *link, const char *what, const char *cause)
{
    GpuReport *report = &link->report;
    report->driver.state = DRIVER_ERROR;
    snprintf(report->driver.message, sizeof report->driver.message, "%s: %s", what, cause);
    FOR_EACH (device, report->devices)
        device_record_fail(device, GPU_ERROR, what);
    report->instances.count = report->usages.count = 0;
    take_answer(link, clock_now());
    schedule_restart(link, LONGEST_PAUSE_WITHOUT_GPUS_SECONDS);
}

static void note_crash(DriverLink *link)
{
    Helper *helper = &link->helper;
    bool signalled = helper_reap(helper, 0.05) && WIFSIGNALED(helper->wait_status);
    const char *cause = signalled ? strsignal(WTERMSIG(helper->wait_status)) : "it exited";
    driver_link_stop_helper(link);
    char what[64];
    snprintf(what, sizeof what, "the %s library crashed", VENDOR_NAME);
    fail(link, what, cause);
}

// Only a library that starts afresh sees a driver that was reloaded or a GPU that was reset.
static void replace_if_ailing(DriverLink *link)
{
    const GpuReport *report = &link->report;
    size_t failed = 0;
    FOR_EACH (device, report->devices)
        failed += device->state == GPU_LOST || device->state == GPU_ERROR;
    if (report->driver.state != DRIVER_OK) {
        driver_link_stop_helper(link);
        schedule_restart(link, LONGEST_PAUSE_WITHOUT_GPUS_SECONDS);
    } else if (failed == 0 && report->devices.count > 0) {
        link->restart_pause = FIRST_RESTART_PAUSE_SECONDS;
        link->restart_at = clock_now() + link->restart_pause;
    } else if (clock_now() >= link->restart_at) {
        driver_link_stop_helper(link);
        schedule_restart(link, failed < report->devices.count ? LONGEST_PAUSE_WITH_GPUS_SECONDS
                                                              : LONGEST_PAUSE_WITHOUT_GPUS_SECONDS);
    }
}

static void receive(DriverLink *link)
{
    char chunk[8192];
    ssize_t length = recv(link->helper.fd, chunk, sizeof chunk, MSG_DONTWAIT);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) {
        note_crash(link);
        return;
    }
    buffer_append(&link->incoming, chunk, length > 0 ? (size_t)length : 0);
    if (!wire_decode(&link->incoming, &link->report))
        return;
    buffer_truncate(&link->incoming, 0);
    // A first answer is read after the slow start, not when it was asked for.
    take_answer(link, link->helper_has_answered ? link->asked_at : clock_now());
    link->helper_has_answered = true;
    replace_if_ailing(link);
}

static void give_up_if_hung(DriverLink *link)
{
    double patience = link->helper_has_answered ? QUERY_PATIENCE_SECONDS : link->start_patience;
    if (!link->asking || clock_now() - link->asked_at < patience)
        return;
    if (!link->helper_has_answered)
        link->start_patience = fmin(2 * patience, LONGEST_START_PATIENCE_SECONDS);
    driver_link_stop_helper(link);
}

// Many busy GPUs can take long over every answer; that is slow, not stuck.
static double tolerated_silence(const DriverLink *link)
{
    double as_before = fmax(LATE_SECONDS, 2 * link->report.driver.reading_seconds);
    return link->helper_has_answered ? fmin(as_before, DRIVER_START_SECONDS) : DRIVER_START_SECONDS;
}

void driver_link_ask(DriverLink *link, char request)
{
    while (link->asking && clock_wait_readable(link->helper.fd, 0))
        receive(link);
    give_up_if_hung(link);
    link->overdue = link->asking && link->helper_has_answered;
    DriverState state = link->report.driver.state;
    bool failed = state == DRIVER_MISSING || state == DRIVER_ERROR;
    if (link->asking || (failed && clock_now() < link->restart_at)) {
        if (link->helper.fd < 0)
            helper_reap(&link->helper, 0);
        return;
    }
    if (isnan(link->silent_since)) {
        link->silent_since = clock_now();
        link->tolerated_silence = tolerated_silence(link);
    }
    if (link->helper.fd < 0) {
        if (!helper_reap(&link->helper, 0))
            return;
        int error = helper_start(&link->helper, VENDOR_HELPER_ROLE, false);
        if (error) {
            fail(link, "cannot start the process that reads the driver", strerror(error));
            return;
        }
    }
    // If the helper has died, the next receive says so.
    send(link->helper.fd, &request, 1, MSG_NOSIGNAL);
    link->asking = true;
    link->asked_at = clock_now();
}

bool driver_link_wait(DriverLink *link, double deadline)
{
    while (link->asking &&
           clock_wait_readable(link->helper.fd, fmin(deadline, link->silent_since + link->tolerated_silence)))
        receive(link);
    bool fresh = link->fresh;
    link->fresh = false;
    return fresh;
}

Driver driver_link_status(DriverLink *link)
{
    const DriverRecord *record = &link->report.driver;
    double now = clock_now();
    Driver driver = {.state = record->state, .version = record->version, .message = record->message};
    if (link->overdue || !isnan(link->silent_since))
        driver.age_seconds = now - link->report_at;
    if (isnan(link->silent_since))
        return driver;
    if (now >= link->silent_since + link->tolerated_silence) {
        driver.state = DRIVER_UNRESPONSIVE;
        snprintf(link->status_message, sizeof link->status_message, "the %s driver is not answering",
                 VENDOR_NAME);
        driver.message = link->status_message;
    } else if (driver.state == DRIVER_STARTING) {
        snprintf(link->status_message, sizeof link->status_message, "waiting for the %s driver to start",
                 VENDOR_NAME);
        driver.message = link->status_message;
    }
    return driver;
}

void driver_link_free(DriverLink *link)
{
    driver_link_stop_helper(link);
    helper_reap(&link->helper, EXIT_PATIENCE_SECONDS);
    gpu_report_free(&link->report);
    buffer_free(&link->incoming);
}
