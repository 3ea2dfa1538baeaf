/* Stops a job on Ctrl-C, in a program that survives that signal, as Python does. The job fails at
 * its next check, and unwinds as after any failure. */
#ifndef BF_INTERRUPT_H
#define BF_INTERRUPT_H

#include "core/status.h"

/* Between these two calls SIGINT is only noted. The second call passes it on to the program's
 * handler. */
void bf_interrupt_watch(void);
void bf_interrupt_unwatch(void);

/* Fails if this process has been interrupted. The caller lets the ranks vote on it. */
bf_status bf_interrupt_check(void);

#endif
