/* bigfft devices lists each node's cores and devices, and which of them each rank gets. */
#ifndef BF_DEVICES_H
#define BF_DEVICES_H

#include "src/cli/settings.h"

#include <mpi.h>

/* Collective, with the same status on every rank. */
bf_status bf_list_devices(const bf_settings *settings, MPI_Comm comm);

#endif
