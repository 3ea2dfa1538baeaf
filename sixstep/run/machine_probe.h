/* A quick measurement of the machine that a plan will run on, which gives the cost model its
 * rates. */
#ifndef BF_MACHINE_PROBE_H
#define BF_MACHINE_PROBE_H

#include "sixstep/algorithm.h"

/* Collective, and only for two or more nodes. Measures the rates of passes, copies and links. Every
 * rank gets the slowest node's rates. */
bf_status bf_probe_machine(const bf_problem *problem, const bf_resources *resources,
                           bigfft_machine *machine);

#endif
