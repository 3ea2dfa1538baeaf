/* Stops a job on a signal that the program survives, as Python does Ctrl-C. The job fails at its
 * next check, and unwinds as after any failure. */
#ifndef BF_INTERRUPT_H
#define BF_INTERRUPT_H

#include "core/status.h"

/* Between these two calls SIGINT is only noted. The second call passes it on to the program's
 * handler. */
void bf_interrupt_watch(void);
void bf_interrupt_unwatch(void);

/* Fails if this process has been interrupted. The caller lets the ranks vote on it. */
bf_status bf_interrupt_check(void);

/* Between these two calls SIGUSR1 and SIGTERM are requests to stop, as a batch system sends them
 * before a time limit. The second call does nothing without the first. */
void bf_stop_watch(void);
void bf_stop_unwatch(void);

/* Gives BF_STOPPED if this process has had such a request. */
bf_status bf_stop_check(void);

#endif
