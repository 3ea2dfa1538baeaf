/* What a reader needs to know of the software and the processor in order to repeat a measurement.
 */
#ifndef BF_PROVENANCE_H
#define BF_PROVENANCE_H

#include <jansson.h>

/* Returns the keys "compiler", "mpi", "fftw", "processor", "binding" and "date", as this rank sees
 * them. */
json_t *bf_describe_provenance(void);

#endif
