/* Cleaning up when the process ends early: by a fatal signal, or by a library's call of exit. */
#ifndef BF_FATAL_H
#define BF_FATAL_H

#include <signal.h>

/* Libraries install handlers of their own. LLVM's, which come with some OpenCL drivers, even
 * through MPI_Init, swallow SIGUSR1 and end the process on SIGINT without cleaning up. So the
 * handlers of the fatal signals are saved before a call that may load a driver, and put back after
 * it. */
typedef struct {
    struct sigaction actions[NSIG];
} bf_fatal_handlers;

void bf_fatal_save(bf_fatal_handlers *handlers);
void bf_fatal_put_back(const bf_fatal_handlers *handlers);

/* From here on, `clean_up` runs before such an end. It must be safe in a signal handler, on any
 * thread. A signal that the host program handles or ignores is left alone. */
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
