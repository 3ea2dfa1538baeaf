/* Shows warnings and progress on rank 0's standard error. */
#ifndef BF_CONSOLE_H
#define BF_CONSOLE_H

#include <mpi.h>

typedef struct {
    int rank;
    double started;   /* by MPI_Wtime */
    double next_line; /* the seconds after the start before which progress is not shown */
} bf_console;

bf_console bf_console_start(MPI_Comm comm);

/* A bigfft_callback whose context is a console. It shows progress only every few seconds, so that
 * short runs stay silent. */
void bf_console_callback(int event, const char *text, double fraction, void *console);

#endif
