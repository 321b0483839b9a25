// The lines of a log in blocks of about a megabyte, any of which can be loaded again. A block stays in its
// file if it can be read from there: plain text, or a frame with a digest. Any other is packed into a
// temporary file.
#pragma once

#include "gpumemtop/log/log_input.h"

typedef enum {
    BLOCK_PLAIN,
    BLOCK_PACKED,
    BLOCK_PENDING, // the last one, while it is still filled in memory
    BLOCK_PROBLEM,
} BlockKind;

typedef struct {
    BlockKind kind;
    int fd;
    uint64_t offset;
    size_t frame_bytes, digest_bytes, text_bytes;
    size_t first_line, line_count;
    size_t file, first_line_in_file;
    Period period;    // NO_TIME if it has no sample
    LogLine *problem; // of a BLOCK_PROBLEM
} Block;

typedef struct {
    size_t first_line, text_bytes; // of its block
    bool is_readable;
    Buffer text;
    ARRAY(size_t) line_ends;
    uint64_t used_at;
} LoadedBlock;

// The screen, its plots and the timeline each read at a place of their own.
enum { LOADED_BLOCK_COUNT = 3 };

typedef struct {
    ARRAY(Block) list;
    size_t first_line;   // the lines before this one have been forgotten
    uint64_t text_bytes; // of the others
    size_t full_bytes;   // a block with this much text takes no more
    int temporary_file;  // -1 until it is needed
    uint64_t temporary_bytes;
    Buffer pending;
    LoadedBlock loaded[LOADED_BLOCK_COUNT];
    uint64_t load_count;
} LogBlocks;

void log_blocks_init(LogBlocks *blocks);
const char *log_blocks_temporary_folder(void);
// These two return 0, or the errno value of the temporary file.
int log_blocks_open_temporary_file(LogBlocks *blocks);
// `fd` is the piece's file. An unfinished piece gets a block of its own.
int log_blocks_add(LogBlocks *blocks, const LogPiece *piece, int fd);
void log_blocks_drop_last(LogBlocks *blocks);
// Drops the first blocks, until the rest have at most this much text. The last block always stays.
void log_blocks_forget(LogBlocks *blocks, uint64_t most_text_bytes);
void log_blocks_free(LogBlocks *blocks);

// One more than the number of the last line.
size_t log_blocks_end(const LogBlocks *blocks);
// NULL if there is no such line.
const Block *log_blocks_find(const LogBlocks *blocks, size_t line);

// It is valid until another block is loaded or added.
typedef struct {
    const char *bytes; // NULL if the line can't be read
    size_t length;
} LineText;

LineText log_blocks_line(LogBlocks *blocks, size_t line);
// One for each line of the block; NULL if it has no digest that can be used.
BriefList *log_blocks_briefs(const Block *block);
