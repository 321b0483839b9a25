// Each part of a brief has one function that both writes and reads it, so that the two always agree.
#include "gpumemtop/log/brief_codec.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <string.h>
#include <sys/param.h>

enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS, LONGEST_LIST = 100000 };

// A text or a process that has been read.
typedef struct {
    const char *text;
    const Owner *owner;
} Known;

typedef struct {
    BriefEncoder *encoder; // NULL when it reads
    const unsigned char *next, *end;
    Arena *arena;
    ARRAY(Known) known;
    bool has_failed; // from then on it reads zeroes
} Codec;

static void put_number(Buffer *out, uint64_t number)
{
    for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
        buffer_repeat(out, (char)(number | MORE_DIGITS), 1);
    buffer_repeat(out, (char)number, 1);
}

static uint64_t fail(Codec *codec)
{
    codec->has_failed = true;
    codec->next = codec->end;
    return 0;
}

static uint64_t take_number(Codec *codec, uint64_t max)
{
    uint64_t number = 0;
    for (unsigned shift = 0; codec->next < codec->end && shift < 64; shift += DIGIT_BITS) {
        unsigned digit = *codec->next++;
        number |= (uint64_t)(digit % MORE_DIGITS) << shift;
        if (digit < MORE_DIGITS)
            return number <= max ? number : fail(codec);
    }
    return fail(codec);
}

// Each of these writes the value and returns it, or else ignores it and returns what it has read.

static uint64_t code_number(Codec *codec, uint64_t value, uint64_t max)
{
    if (!codec->encoder)
        return take_number(codec, max);
    put_number(&codec->encoder->bytes, value);
    return value;
}

static bool code_flag(Codec *codec, bool value)
{
    return code_number(codec, value, 1) != 0;
}

static int64_t code_count(Codec *codec, int64_t value, int64_t max)
{
    return (int64_t)code_number(codec, (uint64_t)value, (uint64_t)max);
}

// It may be NO_ID.
static int32_t code_id(Codec *codec, int32_t value, int32_t max)
{
    return (int32_t)(code_count(codec, (int64_t)value + 1, (int64_t)max + 1) - 1);
}

static Figure code_figure(Codec *codec, Figure value)
{
    uint64_t stored = code_number(codec, value.known ? value.bytes + 1 : 0, UINT64_MAX);
    return stored > 0 ? figure_of(stored - 1) : FIGURE_UNKNOWN;
}

static void put_text(Buffer *out, const char *text)
{
    put_number(out, text ? strlen(text) + 1 : 0);
    buffer_add(out, text_or(text, ""));
}

static const char *take_text(Codec *codec)
{
    uint64_t size = take_number(codec, UINT32_MAX);
    if (size > (uint64_t)(codec->end - codec->next) + 1)
        size = fail(codec);
    if (size == 0)
        return NULL;
    char *clean = text_cleaned((const char *)codec->next, size - 1);
    const char *text = arena_string(codec->arena, clean);
    free(clean);
    codec->next += size - 1;
    return text;
}

// Writes the number of a spelling, and the spelling too the first time. It frees the buffer.
static void put_once(BriefEncoder *encoder, Buffer *spelling)
{
    const json_t *known = json_object_getn(encoder->numbers, spelling->bytes, spelling->length);
    size_t number = known ? (size_t)json_integer_value(known) : json_object_size(encoder->numbers);
    put_number(&encoder->bytes, number);
    if (!known) {
        json_object_setn_new_nocheck(encoder->numbers, spelling->bytes, spelling->length,
                                     json_integer((json_int_t)number));
        buffer_append(&encoder->bytes, spelling->bytes, spelling->length);
    }
    buffer_free(spelling);
}

static const Owner *take_owner(Codec *codec)
{
    Owner *owner = arena_zeroed(codec->arena, 1, sizeof *owner);
    owner->pid = (int32_t)take_number(codec, INT32_MAX);
    owner->uid = (int64_t)take_number(codec, INT64_MAX) - 1;
    owner->user = take_text(codec);
    owner->name = take_text(codec);
    owner->script = take_text(codec);
    owner->job = take_text(codec);
    owner->job_name = take_text(codec);
    owner->job_command = take_text(codec);
    return owner;
}

static void put_owner(Buffer *out, const Owner *owner)
{
    put_number(out, (uint64_t)owner->pid);
    put_number(out, (uint64_t)(owner->uid + 1));
    put_text(out, owner->user);
    put_text(out, owner->name);
    put_text(out, owner->script);
    put_text(out, owner->job);
    put_text(out, owner->job_name);
    put_text(out, owner->job_command);
}

// A spelling starts with a flag that says whether it is of a process.
static Known take_known(Codec *codec)
{
    size_t number = take_number(codec, codec->known.count);
    if (number < codec->known.count)
        return codec->known.items[number];
    Known known = {0};
    if (take_number(codec, 1))
        known.owner = take_owner(codec);
    else
        known.text = take_text(codec);
    *ARRAY_PUSH(codec->known) = known;
    return known;
}

static const char *code_text(Codec *codec, const char *text)
{
    if (!codec->encoder)
        return take_known(codec).text;
    Buffer spelling = {0};
    put_number(&spelling, false);
    put_text(&spelling, text);
    put_once(codec->encoder, &spelling);
    return text;
}

static const Owner *code_owner(Codec *codec, const Owner *owner)
{
    if (!codec->encoder) {
        owner = take_known(codec).owner;
        if (!owner)
            fail(codec);
        return owner;
    }
    Buffer spelling = {0};
    put_number(&spelling, true);
    put_owner(&spelling, owner);
    put_once(codec->encoder, &spelling);
    return owner;
}

// Writes a list's length; or reads it, and returns that many zeroed items.
static void *code_items(Codec *codec, const void *items, size_t *count, size_t item_size)
{
    *count = code_number(codec, *count, LONGEST_LIST);
    return codec->encoder ? (void *)items : arena_zeroed(codec->arena, *count, item_size);
}

#define CODE_LIST(codec, list, code_item)                                                                    \
    do {                                                                                                     \
        (list).items = code_items(codec, (list).items, &(list).count, ITEM_SIZE(list));                      \
        FOR_EACH (item, list)                                                                                \
            code_item(codec, item);                                                                          \
    } while (0)

static void code_level(Codec *codec, GpuLevel *level)
{
    level->index = (int32_t)code_count(codec, level->index, MAX_GPUS - 1);
    level->uuid = code_text(codec, level->uuid);
    level->name = code_text(codec, level->name);
    level->has_instances = code_flag(codec, level->has_instances);
    level->total = code_figure(codec, level->total);
    level->used = code_figure(codec, level->used);
    level->free = code_figure(codec, level->free);
    level->peak = code_figure(codec, level->peak);
}

static void code_holding(Codec *codec, Holding *holding)
{
    holding->owner = code_owner(codec, holding->owner);
    holding->gpu = code_id(codec, holding->gpu, MAX_GPUS - 1);
    holding->bytes = code_figure(codec, holding->bytes);
    holding->peak = code_figure(codec, holding->peak);
    holding->is_idle = (Fact)code_number(codec, holding->is_idle, FACT_TRUE);
    holding->is_dead = code_flag(codec, holding->is_dead);
}

static void code_ended(Codec *codec, EndedPeak *ended)
{
    ended->pid = code_id(codec, ended->pid, INT32_MAX);
    ended->gpu_peak = code_figure(codec, ended->gpu_peak);
}

static void code_pid(Codec *codec, int32_t *pid)
{
    *pid = code_id(codec, *pid, INT32_MAX);
}

static void code_sign(Codec *codec, Sign *sign)
{
    sign->kind = (EventKind)code_number(codec, sign->kind, EVENT_DRIVER_DOWN);
    sign->gpu = code_id(codec, sign->gpu, INT32_MAX);
    sign->gpus = code_number(codec, sign->gpus, UINT64_MAX);
    if (code_flag(codec, sign->owner != NULL))
        sign->owner = code_owner(codec, sign->owner);
    sign->process_count = code_count(codec, sign->process_count, INT32_MAX);
    sign->amount = code_figure(codec, sign->amount);
    sign->message = code_text(codec, sign->message);
    sign->shortage = (Shortage)code_number(codec, sign->shortage, SHORT_OF_HOST);
    sign->bytes_per_hour = code_count(codec, sign->bytes_per_hour, INT64_MAX);
    sign->seconds_left = code_count(codec, sign->seconds_left, INT32_MAX);
    CODE_LIST(codec, sign->keepers, code_pid);
    sign->is_certain = code_flag(codec, sign->is_certain);
    sign->may_be_outside = code_flag(codec, sign->may_be_outside);
}

static void code_brief(Codec *codec, Brief *brief)
{
    brief->time_ms = code_count(codec, brief->time_ms, YEAR_10000_MS - 1);
    brief->delay_ms = code_count(codec, brief->delay_ms, INT32_MAX);
    brief->hostname = code_text(codec, brief->hostname);
    brief->lacks_driver = code_flag(codec, brief->lacks_driver);
    brief->ram_available = code_figure(codec, brief->ram_available);
    brief->oom_kills = code_figure(codec, brief->oom_kills);
    CODE_LIST(codec, brief->gpus, code_level);
    CODE_LIST(codec, brief->holdings, code_holding);
    CODE_LIST(codec, brief->largest_in_ram, code_holding);
    CODE_LIST(codec, brief->ended, code_ended);
    CODE_LIST(codec, brief->signs, code_sign);
}

void brief_encode(BriefEncoder *encoder, Brief *brief)
{
    if (!encoder->numbers)
        encoder->numbers = alloc_checked(json_object());
    code_brief(&(Codec){.encoder = encoder}, brief);
}

void brief_encoder_free(BriefEncoder *encoder)
{
    buffer_free(&encoder->bytes);
    json_decref(encoder->numbers);
    encoder->numbers = NULL;
}

// As in a sample, each index stands once. That bounds the work of the rules that go through every GPU.
static bool has_distinct_gpus(const Brief *brief)
{
    FOR_EACH (level, brief->gpus)
        if (brief_gpu(brief, level->index) != level)
            return false;
    return true;
}

BriefList *briefs_decode(const char *bytes, size_t length, size_t count)
{
    BriefList *list = brief_list_new();
    const unsigned char *start = (const unsigned char *)bytes;
    Codec codec = {.next = start, .end = start + length, .arena = &list->arena};
    list->briefs.items = arena_zeroed(&list->arena, count, sizeof(Brief));
    list->briefs.count = count;
    FOR_EACH (brief, list->briefs) {
        brief->list = list;
        code_brief(&codec, brief);
        if (!has_distinct_gpus(brief))
            fail(&codec);
    }
    ARRAY_FREE(codec.known);
    if (!codec.has_failed && codec.next == codec.end)
        return list;
    brief_list_release(list);
    return NULL;
}
