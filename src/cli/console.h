/* Warnings and progress, on rank 0's standard error. */
#ifndef BF_CONSOLE_H
#define BF_CONSOLE_H

#include <mpi.h>

void bf_console_init(MPI_Comm comm);

/* Names the work that begins. */
__attribute__((format(printf, 1, 2))) void bf_console_begin(const char *format, ...);

/* Shows how far that work is, but only every few seconds, so that short runs stay silent. */
void bf_console_progress(double fraction);

/* Shows that work at once, for a long call that cannot report. */
void bf_console_announce(void);

/* For bigfft_set_callback. A warning is held until the flush. */
void bf_console_callback(int event, const char *text, double fraction, void *context);

/* Collective. Prints the lowest rank's warning of each kind, if it is the first of that kind. */
void bf_console_flush_warnings(void);

#endif
