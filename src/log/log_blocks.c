// Gathers pieces into blocks, and keeps the last few that were loaded.
#include "gpumemtop/log/log_blocks.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void log_blocks_init(LogBlocks *blocks)
{
    *blocks = (LogBlocks){.full_bytes = MIB, .temporary_file = -1};
}

const char *log_blocks_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

int log_blocks_open_temporary_file(LogBlocks *blocks)
{
    if (blocks->temporary_file >= 0)
        return 0;
    Buffer path = {0};
    buffer_printf(&path, "%s/gpumemtop.XXXXXX", log_blocks_temporary_folder());
    blocks->temporary_file = mkostemp(path.bytes, O_CLOEXEC);
    int error = blocks->temporary_file < 0 ? errno : 0;
    if (!error)
        unlink(path.bytes);
    buffer_free(&path);
    return error;
}

// Appends the block's frame and digest to the temporary file.
static int store(LogBlocks *blocks, Block *block, const char *bytes, size_t length)
{
    int error = log_blocks_open_temporary_file(blocks);
    if (!error)
        error = file_write_at(blocks->temporary_file, bytes, length, (off_t)blocks->temporary_bytes);
    if (error)
        return error;
    block->kind = BLOCK_PACKED;
    block->fd = blocks->temporary_file;
    block->offset = blocks->temporary_bytes;
    blocks->temporary_bytes += length;
    return 0;
}

static int store_pending(LogBlocks *blocks, Block *block)
{
    Buffer frame = {0};
    frame_pack(blocks->pending.bytes, blocks->pending.length, &frame);
    block->frame_bytes = frame.length;
    int error = store(blocks, block, frame.bytes, frame.length);
    if (!error)
        buffer_truncate(&blocks->pending, 0);
    buffer_free(&frame);
    return error;
}

static Block *last_block(const LogBlocks *blocks)
{
    return blocks->list.count > 0 ? &blocks->list.items[blocks->list.count - 1] : NULL;
}

static BlockKind kind_for(const LogPiece *piece)
{
    if (piece->kind == PIECE_TEXT)
        return piece->is_in_file ? BLOCK_PLAIN : BLOCK_PENDING;
    return piece->kind == PIECE_FRAME ? BLOCK_PACKED : BLOCK_PROBLEM;
}

static bool can_join(const LogBlocks *blocks, const Block *last, const LogPiece *piece)
{
    if (piece->kind != PIECE_TEXT || piece->is_unfinished || last->kind != kind_for(piece))
        return false;
    bool follows =
        last->file == piece->file && last->first_line_in_file + last->line_count == piece->first_line;
    return follows && last->text_bytes < blocks->full_bytes;
}

static int start_block(LogBlocks *blocks, const LogPiece *piece, int fd)
{
    Block *last = last_block(blocks);
    int error = last && last->kind == BLOCK_PENDING ? store_pending(blocks, last) : 0;
    Block block = {.kind = kind_for(piece),
                   .fd = fd,
                   .offset = piece->offset,
                   .first_line = log_blocks_end(blocks),
                   .file = piece->file,
                   .first_line_in_file = piece->first_line,
                   .period = NO_TIME};
    if (!error && piece->kind == PIECE_FRAME) {
        block.frame_bytes = piece->frame.frame_bytes;
        block.digest_bytes = piece->frame.digest_bytes;
        if (!piece->is_in_file)
            error = store(blocks, &block, piece->frame.bytes, block.frame_bytes + block.digest_bytes);
    }
    if (error)
        return error;
    if (piece->kind == PIECE_PROBLEM) {
        block.problem = alloc_zeroed(1, sizeof *block.problem);
        *block.problem = piece->problem;
    }
    *ARRAY_PUSH(blocks->list) = block;
    return 0;
}

int log_blocks_add(LogBlocks *blocks, const LogPiece *piece, int fd)
{
    const Block *last = last_block(blocks);
    int error = last && can_join(blocks, last, piece) ? 0 : start_block(blocks, piece, fd);
    if (error)
        return error;
    Block *block = &blocks->list.items[blocks->list.count - 1];
    if (block->kind == BLOCK_PENDING)
        buffer_append(&blocks->pending, piece->text, piece->text_bytes);
    block->line_count += piece->line_count;
    block->text_bytes += piece->text_bytes;
    block->period = period_union(block->period, piece->period);
    blocks->text_bytes += piece->text_bytes;
    return 0;
}

void log_blocks_drop_last(LogBlocks *blocks)
{
    Block *last = &blocks->list.items[--blocks->list.count];
    if (last->kind == BLOCK_PENDING)
        buffer_truncate(&blocks->pending, 0);
    blocks->text_bytes -= last->text_bytes;
    free(last->problem);
    for (size_t i = 0; i < LOADED_BLOCK_COUNT; i++)
        if (blocks->loaded[i].first_line == last->first_line)
            blocks->loaded[i].text_bytes = 0;
}

void log_blocks_forget(LogBlocks *blocks, uint64_t most_text_bytes)
{
    size_t count = 0;
    for (; blocks->text_bytes > most_text_bytes && count + 1 < blocks->list.count; count++) {
        Block *block = &blocks->list.items[count];
        blocks->text_bytes -= block->text_bytes;
        blocks->first_line += block->line_count;
        free(block->problem);
        if (block->fd == blocks->temporary_file)
            fallocate(block->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                      (off_t)(block->offset + block->frame_bytes));
    }
    if (count == 0)
        return;
    blocks->list.count -= count;
    memmove(blocks->list.items, blocks->list.items + count, blocks->list.count * sizeof(Block));
}

void log_blocks_free(LogBlocks *blocks)
{
    FOR_EACH (block, blocks->list)
        free(block->problem);
    ARRAY_FREE(blocks->list);
    if (blocks->temporary_file >= 0)
        close(blocks->temporary_file);
    buffer_free(&blocks->pending);
    for (size_t i = 0; i < LOADED_BLOCK_COUNT; i++) {
        buffer_free(&blocks->loaded[i].text);
        ARRAY_FREE(blocks->loaded[i].line_ends);
    }
}

size_t log_blocks_end(const LogBlocks *blocks)
{
    const Block *last = last_block(blocks);
    return last ? last->first_line + last->line_count : blocks->first_line;
}

static int compare_line_with_block(const void *key, const void *item)
{
    size_t line = *(const size_t *)key;
    const Block *block = item;
    return line < block->first_line ? -1 : line >= block->first_line + block->line_count;
}

const Block *log_blocks_find(const LogBlocks *blocks, size_t line)
{
    IndexRange found = ARRAY_FIND(blocks->list, &line, compare_line_with_block);
    return found.count > 0 ? &blocks->list.items[found.first] : NULL;
}

static bool read_text(const LogBlocks *blocks, const Block *block, Buffer *text)
{
    if (block->kind == BLOCK_PLAIN)
        return file_read_at(block->fd, text, block->text_bytes, (off_t)block->offset) == 0;
    if (block->kind == BLOCK_PENDING) {
        buffer_truncate(text, 0);
        buffer_append(text, blocks->pending.bytes, blocks->pending.length);
        return true;
    }
    Buffer frame = {0};
    bool is_read = file_read_at(block->fd, &frame, block->frame_bytes, (off_t)block->offset) == 0 &&
                   frame_unpack(frame.bytes, frame.length, block->text_bytes, text);
    buffer_free(&frame);
    return is_read;
}

// The file may have been overwritten since, so its lines are counted again.
static void load_into(const LogBlocks *blocks, const Block *block, LoadedBlock *loaded)
{
    loaded->first_line = block->first_line;
    loaded->text_bytes = block->text_bytes;
    loaded->line_ends.count = 0;
    const Buffer *text = &loaded->text;
    loaded->is_readable = read_text(blocks, block, &loaded->text) &&
                          text_count_lines(text->bytes, text->length) == block->line_count;
    for (size_t end = 0; loaded->is_readable && end < text->length;) {
        end += text_line_length(text->bytes + end, text->length - end);
        *ARRAY_PUSH(loaded->line_ends) = end;
    }
}

static const LoadedBlock *load(LogBlocks *blocks, const Block *block)
{
    LoadedBlock *chosen = &blocks->loaded[0];
    bool is_loaded = false;
    for (size_t i = 0; i < LOADED_BLOCK_COUNT && !is_loaded; i++) {
        LoadedBlock *loaded = &blocks->loaded[i];
        is_loaded = loaded->first_line == block->first_line && loaded->text_bytes == block->text_bytes;
        if (is_loaded || loaded->used_at < chosen->used_at)
            chosen = loaded;
    }
    if (!is_loaded)
        load_into(blocks, block, chosen);
    chosen->used_at = ++blocks->load_count;
    return chosen;
}

LineText log_blocks_line(LogBlocks *blocks, size_t line)
{
    const Block *block = log_blocks_find(blocks, line);
    if (!block || block->kind == BLOCK_PROBLEM)
        return (LineText){0};
    const LoadedBlock *loaded = load(blocks, block);
    if (!loaded->is_readable)
        return (LineText){0};
    size_t position = line - block->first_line;
    size_t start = position > 0 ? loaded->line_ends.items[position - 1] : 0;
    return (LineText){loaded->text.bytes + start, loaded->line_ends.items[position] - start};
}

BriefList *log_blocks_briefs(const Block *block)
{
    if (block->digest_bytes == 0)
        return NULL;
    Buffer bytes = {0};
    Digest digest;
    bool is_read = file_read_at(block->fd, &bytes, block->digest_bytes,
                                (off_t)(block->offset + block->frame_bytes)) == 0 &&
                   digest_read(bytes.bytes, bytes.length, &digest);
    BriefList *list = is_read && digest.frame.line_count == block->line_count ? digest_briefs(&digest) : NULL;
    buffer_free(&bytes);
    return list;
}
