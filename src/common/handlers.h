/* Keeps the program's signal handlers across calls that load drivers.
 *
 * Some OpenCL drivers contain LLVM, which installs handlers when it is loaded, even through
 * MPI_Init. Those handlers swallow SIGUSR1, and end the process on SIGINT without cleaning up. So
 * the handlers of the fatal signals are saved before such a call, and put back after it. */
#ifndef BF_HANDLERS_H
#define BF_HANDLERS_H

#include <signal.h>

enum { BF_FATAL_SIGNALS = 13 };

/* The signals that end a process by default, without those that mean a crash. */
extern const int bf_fatal_signals[BF_FATAL_SIGNALS];

typedef struct {
    struct sigaction actions[BF_FATAL_SIGNALS];
} bf_signal_handlers;

void bf_save_handlers(bf_signal_handlers *handlers);
void bf_restore_handlers(const bf_signal_handlers *handlers);

#endif
