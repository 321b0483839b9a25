// Cuts the reader's pieces into lines.
#include "gpumemtop/log/log_lines.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <math.h>

LogLine log_line_of_bad_frame(void)
{
    return (LogLine){.kind = LINE_DAMAGED, .problem = "a zstd frame does not hold what its digest says"};
}

LogLine log_line_of_piece(const LogPiece *line, Buffer *json)
{
    if (line->kind == PIECE_TEXT)
        return log_read_line(line->text, line->text_bytes, json);
    return line->kind == PIECE_PROBLEM ? line->problem : (LogLine){.kind = LINE_BLANK};
}

// Turns `rest` into briefs, text or a problem.
static void open_frame(LogLines *lines)
{
    LogPiece *piece = &lines->rest;
    piece->is_in_file = false;
    brief_list_release(lines->briefs);
    lines->briefs = lines->takes_briefs ? digest_briefs(&piece->frame.digest) : NULL;
    if (lines->briefs) {
        piece->kind = PIECE_BRIEF;
        piece->brief = lines->briefs->briefs.items;
    } else if (digested_frame_unpack(&piece->frame, &lines->unpacked)) {
        piece->kind = PIECE_TEXT;
        piece->text = lines->unpacked.bytes;
    } else {
        piece->kind = PIECE_PROBLEM;
        piece->problem = log_line_of_bad_frame();
        piece->line_count = 1;
        piece->text_bytes = 0;
    }
}

static void take_line(LogPiece *rest, LogPiece *line)
{
    *line = *rest;
    line->line_count = 1;
    rest->first_line++;
    rest->line_count--;
    if (rest->kind == PIECE_BRIEF)
        rest->brief++;
    if (rest->kind != PIECE_TEXT)
        return;
    line->text_bytes = text_line_length(rest->text, rest->text_bytes);
    rest->text += line->text_bytes;
    rest->offset += line->text_bytes;
    rest->text_bytes -= line->text_bytes;
}

ReaderState log_lines_next(LogLines *lines, LogPiece *line)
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
        if (rest->kind == PIECE_FRAME)
            open_frame(lines);
    }
    take_line(rest, line);
    return READER_HAS_PIECE;
}

void log_lines_free(LogLines *lines)
{
    log_reader_free(&lines->reader);
    buffer_free(&lines->unpacked);
    brief_list_release(lines->briefs);
}
