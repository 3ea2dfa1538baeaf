/* Shows warnings and progress on rank 0's standard error. On a terminal, progress is one line that
 * is redrawn. Anywhere else, as in a Slurm log, it is plain lines that get rarer with time. */
#ifndef BF_CONSOLE_H
#define BF_CONSOLE_H

#include "src/cli/progress.h"

#include <mpi.h>
#include <stdbool.h>

typedef struct {
    int rank;
    bool is_terminal;
    bool has_open_line; /* the terminal shows progress, with no line break after it */
    double started;     /* by MPI_Wtime */
    double next_line;   /* the seconds after the start before which progress is not shown */
    bf_progress progress;
} bf_console;

bf_console bf_console_start(MPI_Comm comm);

/* A bigfft_callback whose context is a console. It shows no progress in the first seconds, so that
 * short runs stay silent. */
void bf_console_callback(int event, const char *text, double fraction, void *console);

/* Takes the progress off a terminal, before anything else is printed. */
void bf_console_clear(bf_console *console);

#endif
