// Assertions on the parts of a snapshot. They compare text, so that a failure shows both values.
#pragma once

#include "unit.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/snapshot.h"

typedef struct {
    char text[600];
} Description;

// Appends an item to a list, after the separator unless it is the first.
void description_add(Description *list, const char *separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// "1024B", "1024B stale" or "?"
Description describe_figure(Figure figure);
// "100 101"
Description describe_pids(PidList pids);
// "0:1.0GiB 1/3:?", for shares of GPU 0 and of instance 3 of GPU 1
Description describe_shares(ShareList shares);
// "100 gone compute, 101 holder, 102": each row's PID, its state unless it is alive, and its kind if it has
// one
Description describe_rows(const Snapshot *snapshot);

#define assert_size(figure, size)                                                                            \
    assert_string_equal(describe_figure(figure).text, describe_figure(figure_of(size)).text)
#define assert_stale_size(figure, size)                                                                      \
    assert_string_equal(describe_figure(figure).text,                                                        \
                        describe_figure((Figure){.bytes = (size), .known = true, .stale = true}).text)
#define assert_unknown(figure) assert_string_equal(describe_figure(figure).text, "?")
#define assert_text(actual, expected) assert_string_equal(text_or(actual, "(null)"), expected)
#define assert_pids(pids, expected) assert_string_equal(describe_pids(pids).text, expected)
#define assert_shares(process, expected) assert_string_equal(describe_shares((process)->gpus).text, expected)
#define assert_rows(snapshot, expected) assert_string_equal(describe_rows(snapshot).text, expected)

// A PidList that lasts to the end of the block.
#define PIDS(...) ((PidList){(const int32_t[]){__VA_ARGS__}, COUNT_OF(((const int32_t[]){__VA_ARGS__}))})
