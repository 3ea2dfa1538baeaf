/* What the library's own jobs ask of a plan, beside the public queries. */
#ifndef BF_API_QUERY_H
#define BF_API_QUERY_H

#include "bigfft.h"
#include "core/problem.h"
#include "core/status.h"

#include <stdbool.h>

/* The part of the exchanged bytes that travels. It is under 1 if messages have fewer bits. */
double bf_wire_part(const bigfft_plan *plan);

/* The work of the DFTs that the latest execution offered to devices, or that those have `taken`. */
double bf_device_work(const bigfft_plan *plan, bool taken);

/* Whether the ranks of a node work in each other's arrays, instead of sending messages. */
bool bf_shares_arrays(const bigfft_plan *plan);

const bf_problem *bf_problem_of_plan(const bigfft_plan *plan);

/* Collective on the plan's ranks. Refuses if they cannot each allocate so many more bytes. */
bf_status bf_check_free_memory(const bigfft_plan *plan, int64_t bytes);

#endif
