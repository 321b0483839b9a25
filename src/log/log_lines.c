// Cuts the reader's pieces into lines.
#include "gpumemtop/log/log_lines.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <math.h>

LogLine log_line_of_bad_frame(void)
{
    return (LogLine){.kind = LINE_DAMAGED, .problem = "a zstd frame does not hold what its digest says"};
}

// Returns true if the piece is one entry. Otherwise its lines are left to be taken.
static bool take_whole_piece(LogLines *lines, LogEntry *entry)
{
    LogPiece *piece = &lines->rest;
    if (piece->kind == PIECE_TEXT)
        return false;
    if (piece->kind == PIECE_PROBLEM) {
        entry->line = piece->problem;
        return true;
    }
    entry->briefs = lines->takes_briefs ? digest_briefs(&piece->frame.digest) : NULL;
    if (entry->briefs)
        return true;
    if (!digested_frame_unpack(&piece->frame, &lines->unpacked)) {
        entry->line = log_line_of_bad_frame();
        return true;
    }
    piece->kind = PIECE_TEXT;
    piece->text = lines->unpacked.bytes;
    return false;
}

ReaderState log_lines_next(LogLines *lines, LogEntry *entry, Buffer *json)
{
    LogPiece *rest = &lines->rest;
    if (rest->line_count == 0) {
        LogPiece piece;
        ReaderState state = log_reader_next(&lines->reader, &piece);
        if (state == READER_NEEDS_FILLING) {
            clock_wait_readable(log_reader_fd(&lines->reader), INFINITY);
            log_reader_fill(&lines->reader);
        }
        if (state != READER_HAS_PIECE)
            return state;
        *rest = piece;
    }
    *entry = (LogEntry){.file = rest->file, .number = rest->first_line, .line.kind = LINE_BLANK};
    if (take_whole_piece(lines, entry)) {
        rest->line_count = 0;
        return READER_HAS_PIECE;
    }
    size_t length = text_line_length(rest->text, rest->text_bytes);
    entry->line = log_read_line(rest->text, length, json);
    rest->text += length;
    rest->text_bytes -= length;
    rest->first_line++;
    rest->line_count--;
    return READER_HAS_PIECE;
}

void log_lines_free(LogLines *lines)
{
    log_reader_free(&lines->reader);
    buffer_free(&lines->unpacked);
}
