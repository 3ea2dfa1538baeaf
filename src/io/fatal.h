/* Cleans up when the process ends early, by a fatal signal or by a library's call of exit. */
#ifndef BF_FATAL_H
#define BF_FATAL_H

#include <signal.h>
#include <stdbool.h>

/* Unless this has allowed them, the calls below install no handler and block no signal. */
void bf_fatal_allow_handlers(bool allowed);

/* Until bf_fatal_unwatch, `clean_up` runs before an early end. It must be safe in a signal handler,
 * on any thread. A signal that the host program handles or ignores is left alone. */
void bf_fatal_watch(void (*clean_up)(void));
void bf_fatal_unwatch(void);

/* Between these two calls a fatal signal is held back, so that what lies between them is done
 * either completely or not at all. */
void bf_fatal_hold(void);
void bf_fatal_release(void);

/* A thread that waits for the storage runs no signal handler, and a launcher follows its SIGTERM
 * with SIGKILL within a second. So such a thread first diverts the fatal signals to other threads,
 * and afterwards restores the mask that this returns. */
sigset_t bf_fatal_divert(void);
void bf_fatal_restore(const sigset_t *mask);

#endif
