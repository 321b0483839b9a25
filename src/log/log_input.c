// Finds out how a log is encoded, unpacks it step by step, and cuts it where lines end.
#include "gpumemtop/log/log_input.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Each line costs this many bytes more than its length, so that very short ones can't keep us busy.
enum { LINE_COST = 64 };
const char EXPANSION_LIMIT[] = "it expands to more than 64 MiB, or a million lines, without a new sample";

Encoding log_encoding_of(const char *start, size_t length)
{
    if (frame_starts_at(start, length) || frame_skippable_length(start, length) > 0)
        return ENCODING_ZSTD;
    if (length >= strlen(GZIP_MAGIC) && memcmp(start, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0)
        return ENCODING_GZIP;
    // No text has these bytes, so it is the start of the file that is damaged.
    bool has_later_frame = memmem(start, length, FRAME_MAGIC "\0", MAGIC_BYTES + 1) != NULL;
    bool is_unknown = log_content_of(start, length).kind == CONTENT_UNKNOWN;
    return has_later_frame && is_unknown ? ENCODING_ZSTD : ENCODING_PLAIN;
}

// It is unknown until enough has been read.
static Encoding encoding_of(const RawInput *raw)
{
    const char *start = raw_input_next(raw);
    size_t length = raw_input_available(raw);
    bool is_enough = length >= SKIPPABLE_HEADER_BYTES || memchr(start, '\n', length) || raw->at_end;
    return length > 0 && is_enough ? log_encoding_of(start, length) : ENCODING_UNKNOWN;
}

static UnpackedKind copy_plain_text(RawInput *raw, Buffer *text)
{
    size_t available = raw_input_available(raw);
    buffer_append(text, raw_input_next(raw), available);
    raw->position += available;
    raw->keep_from = raw->position;
    return available > 0 ? UNPACKED_TEXT : UNPACKED_NOTHING;
}

static UnpackedKind unpack(LogInput *input)
{
    if (input->encoding == ENCODING_UNKNOWN)
        input->encoding = encoding_of(&input->raw);
    switch (input->encoding) {
    case ENCODING_PLAIN:
        return copy_plain_text(&input->raw, &input->text);
    case ENCODING_ZSTD:
        return zstd_input_step(&input->zstd, &input->raw, &input->text);
    case ENCODING_GZIP:
        return gzip_input_step(&input->gzip, &input->raw, &input->text);
    case ENCODING_UNKNOWN:
        break;
    }
    return UNPACKED_NOTHING;
}

static const char *encoding_name(const LogInput *input)
{
    return input->encoding == ENCODING_ZSTD ? "zstd" : "gzip";
}

static LogPiece text_piece(const LogInput *input, size_t length)
{
    return (LogPiece){.kind = PIECE_TEXT,
                      .line_count = text_count_lines(input->text.bytes, length),
                      .text = input->text.bytes,
                      .text_bytes = length,
                      .is_in_file = input->encoding == ENCODING_PLAIN && !input->raw.is_stream,
                      .offset = input->raw.position - input->text.length};
}

static LogPiece frame_piece(const LogInput *input)
{
    const DigestedFrame *frame = &input->zstd.frame;
    return (LogPiece){.kind = PIECE_FRAME,
                      .line_count = frame->digest.frame.line_count,
                      .frame = *frame,
                      .text_bytes = frame->digest.frame.text_bytes,
                      .is_in_file = !input->raw.is_stream,
                      .offset = input->raw.position - frame->frame_bytes - frame->digest_bytes};
}

static LogPiece problem_piece(void)
{
    return (LogPiece){.kind = PIECE_PROBLEM, .line_count = 1, .problem.kind = LINE_DAMAGED};
}

static uint64_t damage_offset(const LogInput *input)
{
    return input->encoding == ENCODING_ZSTD ? input->zstd.damage_offset : input->gzip.damage_offset;
}

static LogPiece damage_piece(const LogInput *input)
{
    bool is_zstd = input->encoding == ENCODING_ZSTD;
    LogPiece piece = problem_piece();
    snprintf(piece.problem.problem, sizeof piece.problem.problem,
             "unreadable %s data near byte %" PRIu64 " (%s)", encoding_name(input), damage_offset(input),
             is_zstd ? input->zstd.cause : input->gzip.cause);
    return piece;
}

static LogPiece long_line_piece(const LogInput *input)
{
    LogPiece piece = problem_piece();
    piece.problem = log_read_line(input->text.bytes, MAX_LOG_LINE_BYTES + 1, NULL);
    return piece;
}

// A repeated sample is not a new one.
static void count_cost(LogInput *input, const char *text, size_t length)
{
    for (size_t at = 0, line_length = 0; at < length; at += line_length) {
        line_length = text_line_length(text + at, length - at);
        LogStamp stamp = log_stamp_of(text + at, line_length);
        bool is_repeat = stamp.time_ms == input->last_stamp.time_ms &&
                         host_label_equal(&stamp.host, &input->last_stamp.host);
        input->cost_since_sample += line_length + LINE_COST;
        if (stamp.time_ms != NO_ID && !is_repeat) {
            input->last_stamp = stamp;
            input->cost_since_sample = 0;
        }
    }
}

// Of a line that is too long, we keep only the start. The text from `fresh` on has just been appended.
static bool cut_long_line(LogInput *input, size_t fresh, LogPiece *piece)
{
    Buffer *text = &input->text;
    const char *newline = memchr(text->bytes + fresh, '\n', text->length - fresh);
    if (!newline) {
        buffer_truncate(text, LOG_LINE_START_BYTES);
        return false;
    }
    *piece = long_line_piece(input);
    input->given_bytes = (size_t)(newline + 1 - text->bytes);
    input->is_in_long_line = false;
    return true;
}

// Returns false if the text from `fresh` on ends no line.
static bool cut_lines(LogInput *input, size_t fresh, LogPiece *piece)
{
    if (input->is_in_long_line)
        return cut_long_line(input, fresh, piece);
    Buffer *text = &input->text;
    const char *newline = memrchr(buffer_text(text) + fresh, '\n', text->length - fresh);
    if (!newline) {
        input->is_in_long_line = input->encoding == ENCODING_PLAIN && text->length > MAX_LOG_LINE_BYTES;
        return false;
    }
    input->given_bytes = (size_t)(newline + 1 - text->bytes);
    *piece = text_piece(input, input->given_bytes);
    if (input->encoding != ENCODING_PLAIN)
        count_cost(input, text->bytes, input->given_bytes);
    input->is_in_damage = false;
    return true;
}

static bool is_cut_off(const LogInput *input)
{
    if (input->is_in_damage)
        return false;
    if (input->encoding == ENCODING_ZSTD)
        return zstd_input_is_cut_off(&input->zstd, &input->raw);
    return input->encoding == ENCODING_GZIP && input->gzip.is_in_member;
}

// What is left at the end stays where it is, in case the file grows.
static InputState give_end(LogInput *input, LogPiece *piece)
{
    if (input->has_given_end)
        return INPUT_AT_END;
    input->has_given_end = true;
    if (input->is_in_long_line) {
        *piece = long_line_piece(input);
    } else if (is_cut_off(input)) {
        *piece = problem_piece();
        snprintf(piece->problem.problem, sizeof piece->problem.problem, "the %s data is cut off",
                 encoding_name(input));
    } else if (input->text.length > 0) {
        *piece = text_piece(input, input->text.length);
    } else {
        return INPUT_AT_END;
    }
    piece->first_line = input->next_line;
    piece->is_unfinished = true;
    return INPUT_HAS_PIECE;
}

// Returns whether the step has given a piece.
static bool take_step(LogInput *input, UnpackedKind step, size_t fresh, LogPiece *piece)
{
    if (step == UNPACKED_TEXT)
        return cut_lines(input, fresh, piece);
    if (step == UNPACKED_FRAME) {
        *piece = frame_piece(input);
        input->cost_since_sample = 0;
        input->is_in_damage = false;
        return true;
    }
    // The search for a way back in may fail many times, and that is all one damaged part.
    bool is_news = !input->is_in_damage;
    input->is_in_damage = true;
    uint64_t bytes_to_read_again = size_minus(damage_offset(input), input->raw.position);
    input->cost_since_sample += input->text.length + bytes_to_read_again;
    buffer_truncate(&input->text, 0);
    *piece = damage_piece(input);
    return is_news;
}

InputState log_input_next(LogInput *input, LogPiece *piece)
{
    bool follows_piece = input->given_bytes > 0;
    buffer_drop_start(&input->text, input->given_bytes);
    input->given_bytes = 0;
    // Whole lines may have come with the end of a long one.
    bool has_piece = follows_piece && cut_lines(input, 0, piece);
    while (!has_piece) {
        size_t fresh = input->text.length;
        if (input->encoding != ENCODING_PLAIN && input->cost_since_sample + fresh > MAX_LOG_LINE_BYTES)
            return INPUT_REFUSED;
        UnpackedKind step = unpack(input);
        if (step == UNPACKED_NOTHING)
            return input->raw.at_end ? give_end(input, piece) : INPUT_NEEDS_FILLING;
        has_piece = take_step(input, step, fresh, piece);
    }
    piece->first_line = input->next_line;
    input->next_line += piece->line_count;
    return INPUT_HAS_PIECE;
}

int log_input_fill(LogInput *input)
{
    input->has_given_end = false;
    return raw_input_fill(&input->raw);
}

void log_input_free(LogInput *input)
{
    zstd_input_free(&input->zstd);
    gzip_input_free(&input->gzip);
    buffer_free(&input->raw.bytes);
    buffer_free(&input->text);
}
