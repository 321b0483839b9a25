// The mutator often makes the checksums of the digests right again, so that it gets past them.
#include "fuzzer.h"

#include "gpumemtop/log/digest.h"
#include "gpumemtop/log/zstd_frames.h"

#include <limits.h>
#include <string.h>

FUZZ_WITH(check_compressed)

// In a digest, counted from the start of its skippable frame.
enum { OWN_CHECKSUM_AT = 24, FRAME_CHECKSUM_AT = 28, CHECKSUM_BYTES = 4 };

static void put_checksum(char *place, const char *start, const char *end)
{
    uint32_t checksum = digest_checksum(0, start, (size_t)(end - start));
    for (int i = 0; i < CHECKSUM_BYTES; i++)
        place[i] = (char)(checksum >> (CHAR_BIT * i));
}

static void repair_checksums(char *bytes, size_t size)
{
    const char *frame = bytes;
    for (size_t at = 0; at < size; at++) {
        char *here = bytes + at;
        if (frame_starts_at(here, size - at))
            frame = here;
        uint64_t length = frame_skippable_length(here, size - at);
        if (length < FRAME_CHECKSUM_AT + CHECKSUM_BYTES || length > size - at)
            continue;
        put_checksum(here + FRAME_CHECKSUM_AT, frame, here);
        put_checksum(here + OWN_CHECKSUM_AT, here + FRAME_CHECKSUM_AT, here + length);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size_t length = LLVMFuzzerMutate(data, size, max_size);
    if (seed % 2)
        repair_checksums((char *)data, length);
    return length;
}
