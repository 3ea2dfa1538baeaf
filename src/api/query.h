/* What the library's own jobs ask of a plan, beside the public queries. */
#ifndef BF_API_QUERY_H
#define BF_API_QUERY_H

#include "bigfft.h"

#include <stdbool.h>

/* The part of the exchanged bytes that travels. It is under 1 if messages have fewer bits. */
double bf_wire_part(const bigfft_plan *plan);

/* The work of the DFTs that the latest execution offered to devices, or that those have `taken`. */
double bf_device_work(const bigfft_plan *plan, bool taken);

#endif
