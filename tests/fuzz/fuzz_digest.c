// The seeds are logs, so that they outlive a change of the encoding. The mutator encodes their briefs.
#include "fuzzer.h"

#include "../unit/json_mutation.h"

#include <string.h>

FUZZ_WITH(check_digest)

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    Random random = {seed};
    Buffer mutated = {0};
    if (random_below(&random, 2))
        mutated = encoded_briefs_of_log((const char *)data, size);
    else
        json_mutate_log(&random, (const char *)data, size, &mutated);
    size_t length = mutated.length;
    if (length && length <= max_size)
        memcpy(data, mutated.bytes, length);
    else
        length = LLVMFuzzerMutate(data, size, max_size);
    buffer_free(&mutated);
    return length;
}
