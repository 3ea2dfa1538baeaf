/* bigfft filter: an image's spectrum, cut at a radius, and transformed back. */
#ifndef BF_FILTER_H
#define BF_FILTER_H

#include "src/cli/settings.h"

#include <mpi.h>

/* Collective. `wrong` is set where the failure is one of verification. */
bf_status bf_filter(const bf_settings *settings, MPI_Comm comm, bool *wrong);

#endif
