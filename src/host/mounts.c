#include "gpumemtop/host/mounts.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/text.h"

#include <mntent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { FIELD_ROOT = 3, FIELD_POINT = 4 };

static Mounts mounts;

// Spaces and backslashes are written as three octal digits.
static char *unescaped(const char *field)
{
    char *text = alloc_string(field);
    for (char *at = text; (at = strchr(at, '\\')) && strnlen(at, 4) == 4; at++) {
        *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return text;
}

// Of several mounts, the one that shows the most of the tree.
static void note_cgroup(CgroupMount *mount, const char *root, const char *point)
{
    if (mount->root && strlen(mount->root) <= strlen(root))
        return;
    free(mount->root);
    free(mount->point);
    *mount = (CgroupMount){unescaped(root), unescaped(point)};
}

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
    strsep(&after_dash, " ");
    if (!after_dash)
        return;
    const struct mntent options = {.mnt_opts = text_trim(after_dash)};
    if (strcmp(type, "cgroup2") == 0)
        note_cgroup(&mounts.cgroup_v2, fields[FIELD_ROOT], fields[FIELD_POINT]);
    else if (strcmp(type, "cgroup") == 0 && hasmntopt(&options, "memory"))
        note_cgroup(&mounts.cgroup_v1, fields[FIELD_ROOT], fields[FIELD_POINT]);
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
