// Learns how far a figure tends to fall. The growth detector asks for more evidence from a figure that has
// fallen before, because it may well fall again.
#pragma once

#include "gpumemtop/model/growth_scale.h"

// A fall is remembered for at least this many samples.
enum { FALL_MEMORY_SAMPLES = 120 };

// A single fall proves nothing, so what counts is the depth that has been seen twice. Depths are in bytes.
typedef struct {
    double deepest;
    double repeated_depth; // 0 if there have not been two falls lately
    // When there was last a fall of at least half of each of those depths.
    uint64_t deepest_sample, repeated_sample;
    uint64_t longest_period; // the most samples that have passed between two such falls
} FallPattern;

// A zeroed Falls has seen none.
typedef struct {
    double depth;        // of the fall in progress; 0 if there is none
    double rebound;      // how far the figure has risen again from that fall's lowest point
    uint64_t low_sample; // when the latest fall reached its lowest point
    FallPattern noise;   // of all falls
    FallPattern teeth;   // of those that undid a steady rise, as the falls of a sawtooth do
} Falls;

// Takes the latest change of the finest scale's floor. When a fall ends, this clears the `steady_rise` of
// each scale whose rise the fall undid.
void falls_add_change(Falls *falls, double change, uint64_t sample, Scale scales[SCALE_COUNT]);
