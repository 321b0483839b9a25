// Sums up a run of damaged lines.
#include "gpumemtop/log/skipped_lines.h"

#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <sys/param.h>

void skipped_lines_add(SkippedLines *skipped, size_t file, size_t number, const LogLine *line)
{
    if (!*line->problem)
        return;
    bool is_first = skipped->count == 0;
    if (!is_first && file != skipped->file)
        return;
    skipped->file = file;
    // A converted file is known by a few bytes, which any binary file has somewhere by chance.
    bool tells_more = line->remedy && !skipped->cause.remedy && line->content != CONTENT_CONVERTED;
    if (is_first || tells_more) {
        skipped->cause = *line;
        skipped->cause.snapshot = NULL;
    }
    skipped->first = is_first ? number : MIN(skipped->first, number);
    skipped->last = MAX(skipped->last, number);
    skipped->count++;
}

SkipMessage skipped_lines_message(const SkippedLines *skipped, const char *name)
{
    char lines[64];
    if (skipped->first == skipped->last)
        snprintf(lines, sizeof lines, "line %zu", skipped->first + 1);
    else
        snprintf(lines, sizeof lines, "lines %zu-%zu", skipped->first + 1, skipped->last + 1);
    const LogLine *cause = &skipped->cause;
    SkipMessage message;
    snprintf(message.text, sizeof message.text, "%.200s%s%s: %s; skipped%s%s", text_or(name, ""),
             name ? ": " : "", lines, cause->problem, cause->remedy ? "; " : "", text_or(cause->remedy, ""));
    return message;
}

SkipMessage skipped_lines_why_no_sample(const SkippedLines *skipped, const char *name)
{
    const LogLine *cause = &skipped->cause;
    SkipMessage message;
    if (cause->remedy)
        snprintf(message.text, sizeof message.text, "%.200s holds %s; %s", name, cause->problem,
                 cause->remedy);
    else
        snprintf(message.text, sizeof message.text,
                 "%.200s holds no sample (%s); a log is written by gpumemtop --format json", name,
                 skipped->count > 0 ? cause->problem : "it is blank");
    return message;
}
