// The wording of every event.
#include "gpumemtop/present/event_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_NAMED_HOLDERS = 3 };
// Unattributed memory is worth a sentence from this fraction of the GPU.
enum { NOTABLE_PARTS_OF_GPU = 20 };

typedef struct {
    const Event *event;
    const View *view;
    Buffer *text;
} Writer;

static ShortText size(const Writer *writer, Figure figure)
{
    return figure_text(figure, writer->view->units);
}

static ShortText duration_of(const Event *event)
{
    return clock_duration_text(round((double)(event->last_ms - event->time_ms) / 100) / 10);
}

// As in "ana's train.py (PID 829)".
static void add_party(const Writer *writer, const Party *party)
{
    const char *name = writer->view->short_command || !*party->script ? party->name : party->script;
    if (*party->user)
        buffer_printf(writer->text, "%s's ", party->user);
    buffer_printf(writer->text, "%s (PID %d)", *name ? name : "process", party->pid);
}

static void add_holders(const Writer *writer, const char *opening)
{
    const Event *event = writer->event;
    if (event->is_spike)
        opening = " At their highest between two samples, ";
    size_t named = MIN(event->holder_count, MOST_NAMED_HOLDERS);
    for (size_t i = 0; i < named; i++) {
        const Party *holder = &event->holders[i];
        buffer_add(writer->text, i == 0 ? opening : ", ");
        add_party(writer, holder);
        buffer_printf(writer->text, "%s %s%s", i == 0 ? " held" : "", size(writer, holder->bytes).text,
                      holder->is_idle ? " idle" : "");
    }
    size_t others = event->holder_count - named + event->other_holder_count;
    if (others > 0)
        buffer_printf(writer->text, ", and %zu more", others);
    if (named > 0)
        buffer_add(writer->text, ".");
    if (event->unattributed.bytes > event->total.bytes / NOTABLE_PARTS_OF_GPU)
        buffer_printf(writer->text, " %s was unattributed.", size(writer, event->unattributed).text);
}

// As in "PIDs 829, 830".
static void add_pids(const Writer *writer)
{
    const Event *event = writer->event;
    for (size_t i = 0; i < MIN(event->pid_count, MOST_EVENT_PIDS); i++) {
        const char *opening = event->pid_count > 1 ? "PIDs " : "PID ";
        buffer_printf(writer->text, "%s%d", i == 0 ? opening : ", ", event->pids[i]);
    }
    if (event->pid_count > MOST_EVENT_PIDS)
        buffer_add(writer->text, " and more");
}

// As in " for 3m10s", or " 4 times in 3m10s". One sample tells no duration.
static void add_how_long(const Writer *writer)
{
    const Event *event = writer->event;
    if (event->count > 1)
        buffer_printf(writer->text, " %" PRId64 " times in %s", event->count, duration_of(event).text);
    else if (event->last_ms > event->time_ms)
        buffer_printf(writer->text, " for %s%s", event->is_partly_seen ? "at least " : "",
                      duration_of(event).text);
}

static void add_what_was_free(const Writer *writer, const char *opening)
{
    const Event *event = writer->event;
    buffer_printf(writer->text, "%s%s of %s free.", opening, size(writer, event->free).text,
                  size(writer, event->total).text);
}

static void add_full_gpu(const Writer *writer)
{
    const Event *event = writer->event;
    buffer_printf(writer->text, "GPU %d was nearly full", event->gpu);
    add_how_long(writer);
    add_what_was_free(writer, ", down to ");
    add_holders(writer, event->is_partly_seen ? " When first seen, " : " As it filled, ");
}

static void add_end(const Writer *writer)
{
    const Event *event = writer->event;
    add_party(writer, &event->subject);
    if (event->pid_count > 1)
        buffer_add(writer->text, " and more of its job");
    buffer_printf(writer->text, " ended while GPU %d was nearly full", event->gpu);
    add_what_was_free(writer, ": ");
    add_holders(writer, " Just before, ");
}

static void add_shortage(const Writer *writer)
{
    static const char *const IN_RAM[] = {[SHORT_OF_CONTAINER] = "its container to its memory limit",
                                         [SHORT_OF_OWN_CGROUP] = "the cgroup to its memory limit",
                                         [SHORT_OF_HOST] = "the host to the end of its RAM"};
    const Event *event = writer->event;
    if (event->shortage == SHORT_OF_GPU)
        buffer_printf(writer->text, "fill GPU %d", event->gpu);
    else
        buffer_printf(writer->text, "bring %s", IN_RAM[event->shortage]);
    buffer_printf(writer->text, " in %s.", clock_rough_duration_text((double)event->seconds_left).text);
}

static void add_growth(const Writer *writer)
{
    const Event *event = writer->event;
    Buffer *text = writer->text;
    bool has_subject = event->subject.pid != NO_ID;
    if (has_subject) {
        buffer_add(text, event->shortage == SHORT_OF_GPU ? "" : "The RSS of ");
        add_party(writer, &event->subject);
    } else {
        buffer_printf(text, "The used memory of GPU %d", event->gpu);
    }
    if (event->process_count > 1)
        buffer_printf(text, " and %" PRId64 " more of its job", event->process_count - 1);
    // The rate starts with a plus sign.
    buffer_printf(text, " grew by %s, fast enough to ",
                  size_rate_text((double)event->bytes_per_hour / 3600).text + strlen("+"));
    add_shortage(writer);
    buffer_printf(text, " It %s %s", has_subject ? "held" : "was", size(writer, event->amount).text);
    if (event->last_ms > event->time_ms && event->last_amount.known)
        buffer_printf(text, ", and %s later %s", duration_of(event).text,
                      size(writer, event->last_amount).text);
    buffer_add(text, ".");
    if (!has_subject)
        add_holders(writer, " At first, ");
}

static void add_orphan(const Writer *writer)
{
    const Event *event = writer->event;
    Buffer *text = writer->text;
    if (event->subject.pid == NO_ID) {
        buffer_printf(text, "%s of GPU %d was unattributed", size(writer, event->amount).text, event->gpu);
        add_how_long(writer);
        buffer_add(text, ", probably kept by forks of a dead process");
    } else {
        add_party(writer, &event->subject);
        if (event->process_count > 1)
            buffer_printf(text, " and %" PRId64 " more were dead", event->process_count - 1);
        else
            buffer_add(text, " was dead");
        buffer_printf(text, "%s, yet %s of GPU memory stayed held",
                      event->may_be_outside ? " or outside this container" : "",
                      size(writer, event->amount).text);
        add_how_long(writer);
    }
    if (event->pid_count == 0)
        buffer_add(text, "; no holder was found");
    else
        buffer_add(text, event->is_certain ? ", by " : ", perhaps by ");
    add_pids(writer);
    buffer_add(text, ".");
}

static void add_outage(const Writer *writer)
{
    const Event *event = writer->event;
    if (event->kind == EVENT_GPU_DOWN)
        buffer_printf(writer->text, "GPU %d was down", event->gpu);
    else
        buffer_add(writer->text, "The driver was down");
    add_how_long(writer);
    buffer_printf(writer->text, ": %s.", event->message);
    add_holders(writer, " Just before, ");
}

static void add_oom_kill(const Writer *writer)
{
    const Event *event = writer->event;
    Buffer *text = writer->text;
    buffer_printf(text, "%s kernel's OOM killer ended %" PRId64 " process%s; the kernel's log says which.",
                  event->is_partly_seen ? "During the gap, the" : "The", event->count,
                  event->count > 1 ? "es" : "");
    if (event->pid_count > 0) {
        buffer_add(text, " Of the GPU processes, ");
        add_pids(writer);
        buffer_add(text, " ended then.");
    }
    if (event->free.known)
        buffer_printf(text, " Just before, the host had %s available.", size(writer, event->free).text);
    add_holders(writer, " In RAM, ");
}

void event_text(const Event *event, const View *view, Buffer *text)
{
    const Writer writer = {event, view, text};
    switch (event->kind) {
    case EVENT_GPU_FULL:
        add_full_gpu(&writer);
        break;
    case EVENT_ENDED_UNDER_PRESSURE:
        add_end(&writer);
        break;
    case EVENT_GROWING:
        add_growth(&writer);
        break;
    case EVENT_ORPHANED:
        add_orphan(&writer);
        break;
    case EVENT_GPU_DOWN:
    case EVENT_DRIVER_DOWN:
        add_outage(&writer);
        break;
    case EVENT_HOST_OOM_KILL:
        add_oom_kill(&writer);
        break;
    case EVENT_GAP:
    case EVENT_KIND_COUNT:
        buffer_add(text, "There is no sample");
        add_how_long(&writer);
        buffer_add(text, ".");
        break;
    }
}

const char *event_mark(EventKind kind)
{
    static const char *const MARKS[EVENT_KIND_COUNT] = {
        [EVENT_GPU_FULL] = "F",      [EVENT_ENDED_UNDER_PRESSURE] = "E",
        [EVENT_GROWING] = "G",       [EVENT_ORPHANED] = "O",
        [EVENT_GPU_DOWN] = "D",      [EVENT_DRIVER_DOWN] = "D",
        [EVENT_HOST_OOM_KILL] = "K", [EVENT_GAP] = "?"};
    return MARKS[kind];
}

Style event_style(EventKind kind)
{
    if (kind == EVENT_GAP)
        return STYLE_DIM;
    return kind == EVENT_GPU_FULL || kind == EVENT_GROWING ? STYLE_WARN : STYLE_BAD;
}

void event_draw(Page *page, const Event *event, const View *view, bool with_hostname)
{
    enum { NARROW_WIDTH = 72, NARROW_INDENT = 2 };
    page_line(page);
    page_printf(page, STYLE_PLAIN, "%s ", clock_local_text(event->time_ms, true).text);
    page_printf(page, event_style(event->kind), "%s ", event_mark(event->kind));
    Buffer text = {0};
    if (with_hostname)
        buffer_printf(&text, "%s: ", *event->hostname ? event->hostname : "?");
    event_text(event, view, &text);
    page_wrap(page, STYLE_PLAIN, page->width < NARROW_WIDTH ? NARROW_INDENT : page_column(page), text.bytes);
    buffer_free(&text);
}
