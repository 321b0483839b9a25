// Stores a figure's changes, and turns them back into a value for each sample.
#include "gpumemtop/model/series.h"

#include <string.h>

// The stored value of an unknown figure.
#define NO_VALUE UINT64_MAX

// Each change lasts at least one sample, so the newest HISTORY_SAMPLES changes cover all that can be read.
static void drop_old_changes(Series *series)
{
    SeriesChange *changes = series->changes.items;
    size_t dropped = series->changes.count - HISTORY_SAMPLES;
    memmove(changes, changes + dropped, HISTORY_SAMPLES * sizeof *changes);
    series->changes.count = HISTORY_SAMPLES;
}

void series_record(Series *series, uint64_t sample, Figure figure)
{
    uint64_t value = figure_current(figure).known ? figure.bytes : NO_VALUE;
    size_t count = series->changes.count;
    uint64_t last_value = count > 0 ? series->changes.items[count - 1].value : NO_VALUE;
    if (value == last_value)
        return;
    bool is_full = count == series->changes.capacity;
    if (is_full && count > HISTORY_SAMPLES)
        drop_old_changes(series);
    *ARRAY_PUSH(series->changes) = (SeriesChange){.sample = sample, .value = value};
}

void series_get(const Series *series, uint64_t first_sample, Figure *values, size_t count)
{
    // It works backwards, because usually only the newest few samples are wanted.
    const SeriesChange *changes = series->changes.items;
    size_t changes_so_far = series->changes.count; // those at or before the sample that is being read
    for (size_t remaining = count; remaining > 0; remaining--) {
        size_t position = remaining - 1;
        while (changes_so_far > 0 && changes[changes_so_far - 1].sample > first_sample + position)
            changes_so_far--;
        uint64_t value = changes_so_far > 0 ? changes[changes_so_far - 1].value : NO_VALUE;
        values[position] = value == NO_VALUE ? FIGURE_UNKNOWN : figure_of(value);
    }
}

void series_free(Series *series)
{
    ARRAY_FREE(series->changes);
}
