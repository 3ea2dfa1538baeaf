/* How the phases' times spread over the ranks, and which node holds the others up. */
#ifndef BF_SPREAD_H
#define BF_SPREAD_H

#include "src/cli/contender.h"

#include <jansson.h>

/* Collective. The report's keys for that. */
json_t *bf_describe_spread(const bf_job *job, const bf_contender *contender);

#endif
