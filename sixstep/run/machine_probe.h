/* A quick measurement of the machine that a plan will run on, for its model. */
#ifndef BF_MACHINE_PROBE_H
#define BF_MACHINE_PROBE_H

#include "sixstep/algorithm.h"

/* Collective, for two or more nodes. Every rank gets the same rates: the slowest node's. */
bf_status bf_probe_machine(const bf_problem *problem, const bf_resources *resources,
                           bigfft_machine *machine);

#endif
