// Random numbers that are the same on every machine.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

// From 0 to `bound` - 1.
static inline uint64_t random_below(Random *random, uint64_t bound)
{
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    uint64_t bits = (random->state ^ random->state >> 32) * 0xd6e8feb86659fd93U;
    return (bits ^ bits >> 32) % bound;
}

#define RANDOM_ITEM(random, array) ((array)[random_below(random, sizeof(array) / sizeof((array)[0]))])
