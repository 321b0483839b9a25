#include "invariants.h"

#include "seeded.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/format/report_format.h"
#include "gpumemtop/log/digest.h"
#include "gpumemtop/log/log_read.h"
#include "gpumemtop/present/event_text.h"

#include <string.h>

#define REQUIRE_SAME(member) REQUIRE(a->member == b->member)
#define REQUIRE_SAME_TEXT(member) REQUIRE(text_equal(a->member, b->member))
#define REQUIRE_SAME_FIGURE(member)                                                                          \
    REQUIRE(a->member.known == b->member.known && a->member.bytes == b->member.bytes)
#define REQUIRE_SAME_LIST(member, check_item)                                                                \
    do {                                                                                                     \
        REQUIRE(a->member.count == b->member.count);                                                         \
        for (size_t i = 0; i < a->member.count; i++)                                                         \
            check_item(&a->member.items[i], &b->member.items[i]);                                            \
    } while (0)

static void check_same_owner(const Owner *a, const Owner *b)
{
    REQUIRE(!a == !b);
    if (!a)
        return;
    REQUIRE_SAME(pid);
    REQUIRE_SAME(uid);
    REQUIRE_SAME_TEXT(user);
    REQUIRE_SAME_TEXT(name);
    REQUIRE_SAME_TEXT(script);
    REQUIRE_SAME_TEXT(job);
    REQUIRE_SAME_TEXT(job_name);
    REQUIRE_SAME_TEXT(job_command);
}

static void check_same_level(const GpuLevel *a, const GpuLevel *b)
{
    REQUIRE_SAME(index);
    REQUIRE_SAME_TEXT(uuid);
    REQUIRE_SAME_TEXT(name);
    REQUIRE_SAME(has_instances);
    REQUIRE_SAME_FIGURE(total);
    REQUIRE_SAME_FIGURE(used);
    REQUIRE_SAME_FIGURE(free);
    REQUIRE_SAME_FIGURE(peak);
}

static void check_same_holding(const Holding *a, const Holding *b)
{
    check_same_owner(a->owner, b->owner);
    REQUIRE_SAME(gpu);
    REQUIRE_SAME_FIGURE(bytes);
    REQUIRE_SAME_FIGURE(peak);
    REQUIRE_SAME(is_idle);
    REQUIRE_SAME(is_dead);
}

static void check_same_ended(const EndedPeak *a, const EndedPeak *b)
{
    REQUIRE_SAME(pid);
    REQUIRE_SAME_FIGURE(gpu_peak);
}

static void check_same_pid(const int32_t *a, const int32_t *b)
{
    REQUIRE(*a == *b);
}

static void check_same_sign(const Sign *a, const Sign *b)
{
    REQUIRE_SAME(kind);
    REQUIRE_SAME(gpu);
    REQUIRE_SAME(gpus);
    check_same_owner(a->owner, b->owner);
    REQUIRE_SAME(process_count);
    REQUIRE_SAME_FIGURE(amount);
    REQUIRE_SAME_TEXT(message);
    REQUIRE_SAME(shortage);
    REQUIRE_SAME(bytes_per_hour);
    REQUIRE_SAME(seconds_left);
    REQUIRE_SAME_LIST(keepers, check_same_pid);
    REQUIRE_SAME(is_certain);
    REQUIRE_SAME(may_be_outside);
}

void check_same_brief(const Brief *a, const Brief *b)
{
    REQUIRE_SAME(time_ms);
    REQUIRE_SAME(delay_ms);
    REQUIRE_SAME_TEXT(hostname);
    REQUIRE_SAME(lacks_driver);
    REQUIRE_SAME_FIGURE(ram_available);
    REQUIRE_SAME_FIGURE(oom_kills);
    REQUIRE_SAME_LIST(gpus, check_same_level);
    REQUIRE_SAME_LIST(holdings, check_same_holding);
    REQUIRE_SAME_LIST(largest_in_ram, check_same_holding);
    REQUIRE_SAME_LIST(ended, check_same_ended);
    REQUIRE_SAME_LIST(signs, check_same_sign);
}

// NULL if the line holds no sample.
static BriefList *briefs_of_line(const char *line, size_t length)
{
    const Snapshot *snapshot = log_read_line(line, length, NULL).snapshot;
    BriefList *list = snapshot ? brief_list_of(snapshot) : NULL;
    snapshot_release(snapshot);
    return list;
}

Buffer encoded_briefs_of_log(const char *bytes, size_t length)
{
    BriefEncoder encoder = {0};
    size_t count = 0;
    for (size_t at = 0; at < length && count < MOST_FRAME_SAMPLES;
         at += text_line_length(bytes + at, length - at)) {
        BriefList *list = briefs_of_line(bytes + at, text_line_length(bytes + at, length - at));
        if (list) {
            brief_encode(&encoder, &list->briefs.items[0]);
            count++;
        }
        brief_list_release(list);
    }
    Buffer encoded = {0};
    if (count > 0)
        buffer_repeat(&encoded, (char)count, 1);
    buffer_append(&encoded, encoder.bytes.bytes, encoder.bytes.length);
    brief_encoder_free(&encoder);
    return encoded;
}

static void check_safe_lines(Buffer *text)
{
    for (size_t i = 0; i < text->length; i++)
        if (text->bytes[i] == '\n' || text->bytes[i] == '\r')
            text->bytes[i] = ' ';
    REQUIRE(is_safe_text(buffer_text(text), text->length));
    buffer_free(text);
}

static void check_report(const BriefList *list, Random *random)
{
    View view = view_default();
    view.filter.all = random_below(random, 2);
    view.short_command = random_below(random, 2);
    snprintf(view.filter.gpus, sizeof view.filter.gpus, "%s", random_below(random, 4) ? "" : "0");
    snprintf(view.filter.user, sizeof view.filter.user, "%s", random_below(random, 4) ? "" : "ml");
    Summary summary = {.usage_filter = &view.filter};
    FOR_EACH (brief, list->briefs)
        summary_add(&summary, brief, 0);
    summary_finish(&summary);
    REQUIRE(summary.sample_count + summary.repeated_count == list->briefs.count);
    Timeline *timeline = timeline_of(&summary, &view.filter);
    const LogReport report = {&summary, timeline, &view};

    Buffer text = {0};
    FOR_EACH (event, timeline->events)
        event_text(event, &view, &text);
    format_report_json(&report, &text);
    format_report_csv(&report, (ReportTable)random_below(random, REPORT_TABLE_COUNT), &text);
    Page page = {.width = 1 + (int)random_below(random, 160), .ascii = random_below(random, 2)};
    report_draw(&page, &report);
    page_to_text(&page, &text);
    check_safe_lines(&text);
    page_free(&page);
    timeline_free(timeline);
    summary_free(&summary);
}

// Returns whether they could be decoded.
static bool check_encoded_briefs(const char *bytes, size_t length)
{
    size_t count = length > 0 ? (unsigned char)bytes[0] : 0;
    BriefList *list =
        count > 0 && count <= MOST_FRAME_SAMPLES ? briefs_decode(bytes + 1, length - 1, count) : NULL;
    if (!list)
        return false;
    check_report(list, &(Random){length});
    brief_list_release(list);
    return true;
}

static void check_log_survives_encoding(const char *bytes, size_t length)
{
    Buffer encoded = encoded_briefs_of_log(bytes, length);
    if (encoded.length > 0) {
        BriefList *decoded = briefs_decode(encoded.bytes + 1, encoded.length - 1, (size_t)encoded.bytes[0]);
        REQUIRE(decoded);
        for (size_t at = 0, i = 0; i < decoded->briefs.count;
             at += text_line_length(bytes + at, length - at)) {
            BriefList *list = briefs_of_line(bytes + at, text_line_length(bytes + at, length - at));
            if (list)
                check_same_brief(&list->briefs.items[0], &decoded->briefs.items[i++]);
            brief_list_release(list);
        }
        check_report(decoded, &(Random){length});
        brief_list_release(decoded);
    }
    buffer_free(&encoded);
}

bool check_digest(const char *bytes, size_t length)
{
    check_log_survives_encoding(bytes, length);
    return check_encoded_briefs(bytes, length);
}
