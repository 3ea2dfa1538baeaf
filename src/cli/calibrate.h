/* bigfft calibrate: measures the nodes that it runs on, and their links, for --machine. */
#ifndef BF_CALIBRATE_H
#define BF_CALIBRATE_H

#include "src/cli/settings.h"

#include <mpi.h>

/* Collective. */
bf_status bf_calibrate_machine(const bf_settings *settings, MPI_Comm comm);

#endif
