// Makes small logs in each encoding, and reads them back. Sample n was taken n seconds after the epoch.
// The caller frees each Buffer that is returned.
#pragma once

#include "gpumemtop/log/log_set.h"
#include "gpumemtop/log/zstd_writer.h"

Buffer plain_log(int first, int last);
// As we write it, with a digest after each frame.
Buffer recorded_log(int first, int last);
// As the commands zstd and gzip write it.
Buffer foreign_zstd_log(int first, int last);
Buffer gzip_log(int first, int last);
// These two free the text.
Buffer zstd_of(Buffer text);
Buffer gzip_of(Buffer text);
// Frees both.
Buffer joined(Buffer first, Buffer second);
// Where the frame or the digest that starts at this offset ends.
size_t end_of_frame(const Buffer *log, size_t offset);

void record_samples(ZstdWriter *writer, int fd, int first, int last);
void finish_recording(ZstdWriter *writer, int fd);

// A file in memory. Its position is at its end.
int file_holding(const Buffer *bytes);
Buffer contents_of(int fd);
// It takes over the descriptor.
LogSet log_set_of(int fd, const char *name);

// What libzstd alone makes of the file. Fails the test unless that is a whole stream.
Buffer unpacked_by_libzstd(int fd);

// What a reader gets, such as "1-60 ! 121 refused". Each ! is one message about damage, and a ? is a sample
// that is not as it was written.
typedef struct {
    char text[256];
} Outline;

Outline outline_of_set(const LogSet *set);
Outline outline_of_file(int fd);
Outline outline_of(const Buffer *log);
