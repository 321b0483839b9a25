#include "invariants.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/log/log_file.h"
#include "gpumemtop/log/log_lines.h"
#include "gpumemtop/log/zstd_mend.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// A tiny input can hold millions of lines. We look at this many.
enum { MOST_SAMPLES = 200, MOST_LINES = 2000 };

typedef struct {
    int64_t times_ms[MOST_SAMPLES];
    size_t count;
    bool is_complete; // it has all the samples of the log
} Times;

static LogSet set_of(int fd, Period period)
{
    LogSet set = {.period = period};
    REQUIRE(log_set_add(&set, dup(fd), "the log") == 0);
    return set;
}

// Releases the line's snapshot.
static void add_line(Times *times, const LogLine *line)
{
    REQUIRE((line->kind == LINE_SAMPLE) == (line->snapshot != NULL));
    REQUIRE(line->kind == LINE_SAMPLE || line->kind == LINE_BLANK || *line->problem);
    REQUIRE(is_safe_text(line->problem, strlen(line->problem)));
    if (line->snapshot)
        times->times_ms[times->count++] = line->snapshot->time_ms;
    snapshot_release(line->snapshot);
}

static Times read_in_order(int fd, Period period, bool takes_briefs)
{
    Times times = {0};
    LogSet set = set_of(fd, period);
    LogLines lines = {.takes_briefs = takes_briefs};
    log_reader_open(&lines.reader, &set);
    size_t next_number = 0;
    ReaderState state = READER_NEEDS_FILLING;
    while (state != READER_AT_END && state != READER_FAILED && times.count < MOST_SAMPLES &&
           next_number < MOST_LINES) {
        LogPiece piece;
        state = log_lines_next(&lines, &piece);
        if (state != READER_HAS_PIECE)
            continue;
        REQUIRE(piece.first_line >= next_number);
        next_number = piece.first_line + 1;
        LogLine line = log_line_of_piece(&piece, NULL);
        add_line(&times, &line);
    }
    times.is_complete = state == READER_AT_END;
    log_lines_free(&lines);
    log_set_free(&set);
    return times;
}

static void check_lines_by_number(int fd, Period period, const Times *expected)
{
    LogSet set = set_of(fd, period);
    LogFile log;
    Buffer problem = {0};
    REQUIRE(log_file_open(&log, &set, &problem));
    log.blocks.full_bytes = 1;
    // Looking once more for growth must change nothing.
    for (int ends = 0; ends < 2; ends += log.at_end)
        REQUIRE(log_file_advance(&log, &problem));
    Times times = {0};
    for (size_t number = 0; number < log_file_end(&log); number++) {
        REQUIRE(times.count < MOST_SAMPLES);
        LogLine line = log_file_read(&log, number);
        add_line(&times, &line);
    }
    REQUIRE(times.count == expected->count);
    REQUIRE(memcmp(times.times_ms, expected->times_ms, sizeof times.times_ms) == 0);
    FOR_EACH (block, log.blocks.list)
        brief_list_release(log_blocks_briefs(block));
    log_file_close(&log);
}

static void check_mending(int fd, const char *bytes, size_t length)
{
    zstd_is_torn_start(bytes, length);
    REQUIRE(zstd_mend_end(fd) == 0);
    size_t mended_length = (size_t)lseek(fd, 0, SEEK_END);
    REQUIRE(mended_length <= length + BLOCK_HEADER_BYTES);
    size_t unchanged_length = size_minus(mended_length, BLOCK_HEADER_BYTES);
    Buffer start = {0};
    REQUIRE(file_read_at(fd, &start, unchanged_length, 0) == 0);
    REQUIRE(memcmp(start.bytes, bytes, unchanged_length) == 0);
    buffer_free(&start);
}

void check_compressed(const char *bytes, size_t length)
{
    int fd = memfd_create("log", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && file_write_all(fd, bytes, length) == 0);
    // The length picks the period, so that an input is a log that `replay` takes too.
    Period period = length % 4 == 0 ? (Period){2000, 4000} : ALL_TIME;
    Times times = read_in_order(fd, period, false);
    read_in_order(fd, period, true);
    if (times.is_complete)
        check_lines_by_number(fd, period, &times);
    check_mending(fd, bytes, length);
    close(fd);
}
