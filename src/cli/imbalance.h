/* How the phases' times spread over the ranks, and which node holds the others up. */
#ifndef BF_IMBALANCE_H
#define BF_IMBALANCE_H

#include "src/cli/benchmark_case.h"

#include <jansson.h>

/* Collective. The report's keys for that. */
json_t *bf_describe_imbalance(const bf_job *job, const bf_benchmark_case *contender);

#endif
