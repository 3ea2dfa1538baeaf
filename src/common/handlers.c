#include "src/common/handlers.h"

#include <stddef.h>

const int bf_fatal_signals[BF_FATAL_SIGNALS] = {SIGHUP,  SIGINT,    SIGQUIT, SIGABRT, SIGUSR1,
                                                SIGUSR2, SIGPIPE,   SIGALRM, SIGTERM, SIGXCPU,
                                                SIGXFSZ, SIGVTALRM, SIGPROF};

void bf_save_handlers(bf_signal_handlers *handlers)
{
    for (int i = 0; i < BF_FATAL_SIGNALS; i++)
        sigaction(bf_fatal_signals[i], NULL, &handlers->actions[i]);
}

/* MPI's handler of SIGABRT stays, because it prints a useful backtrace. */
void bf_restore_handlers(const bf_signal_handlers *handlers)
{
    for (int i = 0; i < BF_FATAL_SIGNALS; i++)
        if (bf_fatal_signals[i] != SIGABRT)
            sigaction(bf_fatal_signals[i], &handlers->actions[i], NULL);
}
