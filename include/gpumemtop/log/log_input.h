// One file or pipe of a log, plain or compressed, cut into pieces of whole lines.
#pragma once

#include "gpumemtop/log/gzip_input.h"
#include "gpumemtop/log/log_read.h"
#include "gpumemtop/log/log_skim.h"
#include "gpumemtop/log/zstd_input.h"

typedef enum {
    PIECE_TEXT,
    PIECE_FRAME,   // lines that are still packed, with their digest
    PIECE_BRIEF,   // it stands for a line of a frame; only LogLines gives these
    PIECE_PROBLEM, // what could not be read; it counts as one line
} PieceKind;

// It is valid until the next piece is taken, or more is read.
typedef struct {
    PieceKind kind;
    size_t first_line, line_count; // in its file, counted from 0
    const char *text;
    size_t text_bytes;
    DigestedFrame frame;
    const Brief *brief;
    LogLine problem;
    bool is_in_file; // the text or the frame can be read again at `offset`
    uint64_t offset;
    bool is_unfinished; // it is the end of a file; if that grows, the next piece takes its place
    // log_reader_next sets these two.
    size_t file;
    Period period; // of its samples; NO_TIME if it has none
} LogPiece;

typedef enum { ENCODING_UNKNOWN, ENCODING_PLAIN, ENCODING_ZSTD, ENCODING_GZIP } Encoding;

// By the first bytes of a file, not by its name.
Encoding log_encoding_of(const char *start, size_t length);

// Set `raw.fd` and `raw.is_stream` in a zeroed one.
typedef struct {
    RawInput raw;
    Encoding encoding;
    ZstdInput zstd;
    GzipInput gzip;
    Buffer text;        // unpacked, but not yet a whole line; or else the last piece comes before that
    size_t given_bytes; // the length of that piece
    size_t next_line;
    bool is_in_long_line, is_in_damage, has_given_end;
    // Against data that expands without end.
    uint64_t cost_since_sample;
    LogStamp last_stamp;
} LogInput;

typedef enum {
    INPUT_HAS_PIECE,
    INPUT_NEEDS_FILLING,
    INPUT_AT_END,
    INPUT_REFUSED, // it expands past the limit; nothing more can be taken
} InputState;

extern const char EXPANSION_LIMIT[];

InputState log_input_next(LogInput *input, LogPiece *piece);
// See raw_input_fill.
int log_input_fill(LogInput *input);
// It leaves the descriptor open.
void log_input_free(LogInput *input);
