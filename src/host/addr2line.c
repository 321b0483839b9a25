// Asks the helper, within a time limit, and reads addr2line's output.
#include "gpumemtop/host/addr2line.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const double LONGEST_ANSWER_SECONDS = 20;
static const double EXIT_SECONDS = 0.05;
static const size_t LARGEST_ANSWER_BYTES = 64 * MIB;
enum { MOST_ADDRESSES_AT_ONCE = 4096 };

void addr2line_start(Addr2line *tool)
{
    *tool = (Addr2line){0};
    helper_start(&tool->helper, ADDR2LINE_HELPER_ROLE, false);
}

void addr2line_stop(Addr2line *tool)
{
    // Its process group has the addr2line that may be running.
    if (tool->helper.pid)
        kill(-tool->helper.pid, SIGKILL);
    helper_kill(&tool->helper);
    helper_reap(&tool->helper, EXIT_SECONDS);
}

// make_buffer(unsigned long) becomes make_buffer.
static void cut_parameters(char *function)
{
    char *end = strrchr(function, ')');
    int depth = 0;
    for (char *next = end; next && next > function; next--) {
        depth += (*next == ')') - (*next == '(');
        if (depth == 0) {
            if (!end[1] || end[1] == ' ')
                *next = '\0';
            return;
        }
    }
}

// `location` is such as "/src/a.cu:14 (discriminator 2)", "??:0" or "a.cu:?".
static CodePlace parse_place(char *function, char *location, bool has_symbols, Arena *arena)
{
    CodePlace place = {0};
    char *colon = strrchr(location, ':');
    uint32_t line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (line > 0) {
        *colon = '\0';
        // With DWARF 5, addr2line can give nvcc's temporary file in place of the first source file.
        if (!text_ends_with(location, ".cudafe1.cpp"))
            place.path = arena_cleaned(arena, location);
        place.line = line;
    }
    cut_parameters(function);
    if (!text_equal(function, "??") && (has_symbols || line > 0))
        place.function = arena_cleaned(arena, function);
    return place;
}

void addr2line_parse(char *text, bool has_symbols, Lookup *lookups, size_t count, Arena *arena)
{
    size_t addresses_seen = 0;
    for (char *line = strsep(&text, "\n"); text; line = strsep(&text, "\n")) {
        if (text_starts_with(line, "0x")) {
            addresses_seen++;
            continue;
        }
        CodePlace place = parse_place(line, strsep(&text, "\n"), has_symbols, arena);
        if (addresses_seen > 0 && addresses_seen <= count && (place.function || place.path))
            SPAN_APPEND(arena, lookups[addresses_seen - 1].places, place);
    }
}

static bool has_symbol_table(int fd)
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header)
        return false;
    for (uint64_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        if (pread(fd, &section, sizeof section, (off_t)(header.e_shoff + i * sizeof section)) !=
            sizeof section)
            return false;
        if (section.sh_type == SHT_SYMTAB)
            return true;
    }
    return false;
}

// Returns whether the file is still the one that was loaded.
static bool inspect_file(const TraceModule *module, bool *has_symbols)
{
    struct stat file;
    if (*module->path != '/' || stat(module->path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    if (file.st_ino != module->inode || trace_nanoseconds(file.st_mtim) != module->modified_ns)
        return false;
    int fd = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    *has_symbols = has_symbol_table(fd);
    close(fd);
    return true;
}

static bool send_request(Addr2line *tool, const char *path, const Lookup *lookups, size_t count)
{
    Buffer request = {0};
    buffer_printf(&request, "-aifCe%c%s%c", '\0', path, '\0');
    for (size_t i = 0; i < count; i++)
        buffer_printf(&request, "%" PRIx64 "%c", lookups[i].offset, '\0');
    buffer_append(&request, "", 1);
    bool is_sent =
        send(tool->helper.fd, request.bytes, request.length, MSG_NOSIGNAL) == (ssize_t)request.length;
    buffer_free(&request);
    return is_sent;
}

static bool receive_answer(Addr2line *tool, Buffer *answer)
{
    double deadline = clock_now() + LONGEST_ANSWER_SECONDS;
    while (answer->length < 2 || answer->bytes[answer->length - 2] != '\0') {
        char piece[4096];
        if (answer->length > LARGEST_ANSWER_BYTES || !clock_wait_readable(tool->helper.fd, deadline))
            return false;
        ssize_t length = read(tool->helper.fd, piece, sizeof piece);
        if (length <= 0)
            return false;
        buffer_append(answer, piece, (size_t)length);
    }
    tool->is_missing = !answer->bytes[answer->length - 1];
    return true;
}

void addr2line_look_up(Addr2line *tool, const TraceModule *module, Lookup *lookups, size_t count,
                       Arena *arena)
{
    bool has_symbols = false;
    if (count == 0 || !inspect_file(module, &has_symbols))
        return;
    for (size_t done = 0; done < count && tool->helper.fd >= 0; done += MOST_ADDRESSES_AT_ONCE) {
        size_t batch = MIN(count - done, MOST_ADDRESSES_AT_ONCE);
        Buffer answer = {0};
        if (send_request(tool, module->path, lookups + done, batch) && receive_answer(tool, &answer))
            addr2line_parse(answer.bytes, has_symbols, lookups + done, batch, arena);
        else
            addr2line_stop(tool); // one wait like this is enough
        buffer_free(&answer);
    }
}
