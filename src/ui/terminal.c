#include "gpumemtop/ui/terminal.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/base/thread.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25, NO_COLOR = -1 };

// The 256-colour shades are mid-tones, which read on light and dark backgrounds alike.
static const struct {
    short shade, basic;
    attr_t always, without_color;
} LOOKS[STYLE_COUNT] = {
    [STYLE_PLAIN] = {NO_COLOR, NO_COLOR, A_NORMAL, A_NORMAL},
    [STYLE_DIM] = {244, NO_COLOR, A_NORMAL, A_DIM},
    [STYLE_BOLD] = {NO_COLOR, NO_COLOR, A_BOLD, A_NORMAL},
    [STYLE_ACCENT] = {32, COLOR_CYAN, A_NORMAL, A_NORMAL},
    [STYLE_GOOD] = {35, COLOR_GREEN, A_NORMAL, A_NORMAL},
    [STYLE_WARN] = {172, COLOR_YELLOW, A_NORMAL, A_BOLD},
    [STYLE_BAD] = {167, COLOR_RED, A_BOLD, A_NORMAL},
    [STYLE_UNATTRIBUTED] = {133, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
    [STYLE_HEADING] = {NO_COLOR, NO_COLOR, A_UNDERLINE, A_NORMAL},
    [STYLE_SORTED_HEADING] = {32, COLOR_CYAN, A_UNDERLINE | A_BOLD, A_NORMAL},
};

static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static struct {
    bool open;
    FILE *keyboard;
    int wakeup;
    attr_t attributes[STYLE_COUNT];
    Page painted;
    atomic_int end_signal;
    atomic_bool resized, suspend, resumed;
    struct sigaction before_crash[COUNT_OF(CRASH_SIGNALS)];
} terminal;

static void note_signal(int number)
{
    int saved_errno = errno;
    if (number == SIGWINCH)
        terminal.resized = true;
    else if (number == SIGTSTP)
        terminal.suspend = true;
    else if (number == SIGCONT)
        terminal.resumed = true;
    else
        terminal.end_signal = number;
    wakeup_send(terminal.wakeup);
    errno = saved_errno;
}

// endwin is not safe in a handler, but there is nothing left to lose.
static void restore_and_crash(int number)
{
    for (size_t i = 0; i < COUNT_OF(CRASH_SIGNALS); i++)
        sigaction(CRASH_SIGNALS[i], &terminal.before_crash[i], NULL);
    terminal_close();
    raise(number);
}

static void catch_signal(int number)
{
    // The others must be able to cut short the wait for the foreground.
    int flags = number == SIGWINCH || number == SIGTSTP ? SA_RESTART : 0;
    sigaction(number, &(struct sigaction){.sa_handler = note_signal, .sa_flags = flags}, NULL);
}

// Touching the terminal from the background stops us. ncurses would try again whatever signal came.
static void await_foreground(void)
{
    while (!terminal.end_signal && tcdrain(STDOUT_FILENO) < 0 && errno == EINTR)
        continue;
}

// Before ncurses starts, which then leaves these signals to us.
static void catch_signals(void)
{
    static const int NOTED[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGINT,  SIGTERM, SIGHUP,
                                SIGQUIT,  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(NOTED); i++) {
        struct sigaction inherited;
        sigaction(NOTED[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN || NOTED[i] == SIGWINCH)
            catch_signal(NOTED[i]);
    }
    for (size_t i = 0; i < COUNT_OF(CRASH_SIGNALS); i++)
        sigaction(CRASH_SIGNALS[i], &(struct sigaction){.sa_handler = restore_and_crash},
                  &terminal.before_crash[i]);
}

static void choose_attributes(bool with_color)
{
    with_color = with_color && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        short color = (short)(COLORS == 256 ? LOOKS[style].shade : LOOKS[style].basic);
        bool colored = with_color && color != NO_COLOR && init_pair((short)style, color, NO_COLOR) == OK;
        terminal.attributes[style] =
            LOOKS[style].always | (colored ? (attr_t)COLOR_PAIR(style) : LOOKS[style].without_color);
    }
}

// Ctrl-S would freeze the screen, and Ctrl-Q is not the key that anyone tries next.
static void turn_off_flow_control(void)
{
    struct termios modes;
    if (tcgetattr(STDOUT_FILENO, &modes) == 0) {
        modes.c_iflag &= ~(tcflag_t)IXON;
        tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
        def_prog_mode();
    }
}

// Until it has been left and entered once, ncurses flushes at every cursor move: frames tear, and cost a
// write a line.
static void buffer_whole_frames(void)
{
    endwin();
    refresh();
}

static void follow_window_size(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
}

const char *terminal_open(bool with_color, bool with_mouse)
{
    // Standard input may be the log that is being replayed.
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard)
        return "there is no terminal to read keys from";
    if (!*text_or(getenv("TERM"), ""))
        return "TERM is not set";
    // Before any signal is caught: Ctrl-C must still end the text that is printed instead.
    int found = 0;
    if (setupterm(NULL, STDOUT_FILENO, &found) != OK)
        return "this terminal type is unknown here; try TERM=xterm-256color";
    if (!tigetstr("cup"))
        return "this terminal type cannot move its cursor";
    del_curterm(cur_term);
    await_foreground();
    // LINES and COLUMNS may be out of date, and ncurses would go back to them after each Ctrl-Z.
    use_env(FALSE);
    use_tioctl(TRUE);
    terminal.wakeup = wakeup_new();
    catch_signals();
    alloc_checked(newterm(NULL, stdout, terminal.keyboard));
    terminal.open = true;
    atexit(terminal_close);
    buffer_whole_frames();
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    turn_off_flow_control();
    choose_attributes(with_color);
    if (with_mouse) {
        mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
        mouseinterval(0);
    }
    follow_window_size();
    return NULL;
}

void terminal_close(void)
{
    // From the background, endwin would stop us rather than let us end.
    if (terminal.open && !isendwin()) {
        signal(SIGTTOU, SIG_IGN);
        endwin();
    }
    terminal.open = false;
}

int terminal_width(void)
{
    return COLS;
}

int terminal_height(void)
{
    return LINES;
}

void terminal_repaint_all(void)
{
    follow_window_size();
    page_clear(&terminal.painted);
    clear();
}

static void suspend(void)
{
    endwin();
    signal(SIGTSTP, SIG_DFL);
    kill(getpid(), SIGTSTP);
    catch_signal(SIGTSTP);
    terminal.resumed = true;
}

TerminalEvents terminal_wait(int wakeup, double seconds)
{
    struct pollfd waited[] = {{.fd = fileno(terminal.keyboard), .events = POLLIN},
                              {.fd = STDOUT_FILENO},
                              {.fd = terminal.wakeup, .events = POLLIN},
                              {.fd = wakeup, .events = POLLIN}};
    struct timespec timeout = clock_timespec(seconds);
    if (ppoll(waited, COUNT_OF(waited), &timeout, NULL) < 0 || waited[2].revents)
        wakeup_clear(terminal.wakeup);
    if (atomic_exchange(&terminal.suspend, false))
        suspend();
    if (terminal.resumed)
        await_foreground();
    if (terminal.end_signal)
        return (TerminalEvents){.end_signal = terminal.end_signal};
    bool resumed = atomic_exchange(&terminal.resumed, false);
    // The shell has had the terminal, and has left it in its own modes.
    if (resumed) {
        reset_prog_mode();
        keypad(stdscr, TRUE);
    }
    if (atomic_exchange(&terminal.resized, false) || resumed)
        terminal_repaint_all();
    // No SIGHUP comes under nohup or sudo, and every read of a dead terminal fails at once.
    return (TerminalEvents){.keys_waiting = waited[0].revents & POLLIN,
                            .gone = (waited[0].revents | waited[1].revents) & (POLLHUP | POLLERR | POLLNVAL)};
}

static Input read_mouse(void)
{
    MEVENT event = {0};
    if (getmouse(&event) != OK)
        return (Input){.key = INPUT_OTHER};
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        return (Input){.key = event.bstate & BUTTON4_PRESSED ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN};
    return (Input){event.bstate & BUTTON1_PRESSED ? INPUT_CLICK : INPUT_OTHER, event.x, event.y};
}

static int special_key(int code)
{
    static const int KEYS[][2] = {
        {KEY_UP, INPUT_UP},         {KEY_DOWN, INPUT_DOWN},
        {KEY_LEFT, INPUT_LEFT},     {KEY_RIGHT, INPUT_RIGHT},
        {KEY_PPAGE, INPUT_PAGE_UP}, {KEY_NPAGE, INPUT_PAGE_DOWN},
        {KEY_HOME, INPUT_HOME},     {KEY_END, INPUT_END},
        {KEY_ENTER, INPUT_ENTER},   {KEY_BACKSPACE, INPUT_BACKSPACE},
    };
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (KEYS[i][0] == code)
            return KEYS[i][1];
    return code > KEY_F0 && code <= KEY_F(12) ? INPUT_F0 + code - KEY_F0 : INPUT_OTHER;
}

bool terminal_read(Input *input)
{
    wint_t code = 0;
    int kind = get_wch(&code);
    if (kind == KEY_CODE_YES)
        *input = code == KEY_MOUSE ? read_mouse() : (Input){.key = special_key((int)code)};
    else
        *input = (Input){.key = code == '\n' ? INPUT_ENTER : (code == '\b' ? INPUT_BACKSPACE : (int)code)};
    return kind != ERR;
}

static void paint_line(int y, const Line *line)
{
    const char *styles = line->styles.bytes;
    move(y, 0);
    for (size_t start = 0, end = 0; start < line->text.length; start = end) {
        while (end < line->text.length && styles[end] == styles[start])
            end++;
        attrset((int)(line->selected ? A_REVERSE : terminal.attributes[(size_t)styles[start]]));
        addnstr(line->text.bytes + start, (int)(end - start));
    }
    attrset(A_NORMAL);
    bool has_room_left = move(y, line->width) == OK;
    if (!has_room_left)
        return;
    clrtoeol();
    if (line->selected)
        chgat(-1, A_REVERSE, 0, NULL);
}

void terminal_paint(Page *page)
{
    // ncurses would find the unchanged lines too, but only after we had paid for drawing them.
    const Page *before = &terminal.painted;
    size_t count = MIN(page->line_count, (size_t)LINES);
    for (size_t y = 0; y < count; y++) {
        const Line *line = &page->storage.items[y];
        bool unchanged = y < before->line_count && line_equal(line, &before->storage.items[y]);
        if (!unchanged)
            paint_line((int)y, line);
    }
    if (count < (size_t)LINES && move((int)count, 0) == OK)
        clrtobot();
    refresh();
    Page spare = terminal.painted;
    terminal.painted = *page;
    terminal.painted.line_count = count;
    page->storage = spare.storage;
    page_clear(page);
}
