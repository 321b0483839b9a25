// The signals that matter while we have the terminal. Their handlers only note them, for terminal.c to act
// on.
#pragma once

#include <stdbool.h>

// Installs the handlers. After a crash, `restore_terminal` is called before the program dies.
void terminal_signals_catch(void (*restore_terminal)(void));
// A wakeup that each noted signal sends.
int terminal_signals_wakeup(void);

// The signal that has told us to end, or 0.
int terminal_signals_end_signal(void);
// Each says whether its signal has come since the previous call.
bool terminal_signals_take_resize(void);
bool terminal_signals_take_suspend(void);
bool terminal_signals_take_resume(void);

// Stops the process, as Ctrl-Z does when it is not caught. Returns when the process is continued.
void terminal_signals_stop_process(void);
