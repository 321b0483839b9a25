// Parses /proc/self/mountinfo.
#include "gpumemtop/host/mounts.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/text.h"

#include <mntent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// The positions of two fields in a line, counted from 0.
enum { FIELD_ROOT = 3, FIELD_POINT = 4 };

static Mounts mounts;

// The kernel writes a space or a backslash in a path as a backslash and three octal digits, such as \040.
static char *unescaped(const char *field)
{
    enum { ESCAPE_LENGTH = 4 };
    Buffer text = {0};
    while (*field) {
        char byte = *field;
        size_t length = 1;
        if (byte == '\\' && strnlen(field, ESCAPE_LENGTH) == ESCAPE_LENGTH) {
            const char digits[] = {field[1], field[2], field[3], '\0'};
            byte = (char)strtoul(digits, NULL, 8);
            length = ESCAPE_LENGTH;
        }
        buffer_append(&text, &byte, 1);
        field += length;
    }
    return buffer_take(&text);
}

// Of several mounts, it keeps the one with the shortest root, which shows the most cgroups.
static void add_cgroup_mount(CgroupMount *mount, const char *root, const char *point)
{
    if (mount->root && strlen(mount->root) <= strlen(root))
        return;
    free(mount->root);
    free(mount->point);
    *mount = (CgroupMount){.root = unescaped(root), .point = unescaped(point)};
}

// A line has a varying number of fields, then " - ", and then "TYPE SOURCE OPTIONS".
static void read_line(char *line)
{
    char *after_dash = strstr(line, " - ");
    if (!after_dash)
        return;
    *after_dash = '\0';
    after_dash += strlen(" - ");
    const char *fields[FIELD_POINT + 1] = {0};
    for (size_t i = 0; i <= FIELD_POINT; i++)
        fields[i] = text_or(strsep(&line, " "), "");
    const char *type = strsep(&after_dash, " ");
    strsep(&after_dash, " "); // skips the source
    if (!after_dash)
        return;
    const struct mntent options = {.mnt_opts = text_trim(after_dash)};
    if (strcmp(type, "cgroup2") == 0)
        add_cgroup_mount(&mounts.cgroup_v2, fields[FIELD_ROOT], fields[FIELD_POINT]);
    else if (strcmp(type, "cgroup") == 0 && hasmntopt(&options, "memory"))
        add_cgroup_mount(&mounts.cgroup_v1, fields[FIELD_ROOT], fields[FIELD_POINT]);
    else if (strcmp(type, "proc") == 0 && strcmp(fields[FIELD_POINT], "/proc") == 0)
        mounts.proc_hides_pids = hasmntopt(&options, "hidepid") != NULL;
}

static void read_mounts(void)
{
    FILE *file = fopen("/proc/self/mountinfo", "re");
    if (!file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        read_line(line);
    free(line);
    fclose(file);
}

const Mounts *mounts_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_mounts);
    return &mounts;
}
