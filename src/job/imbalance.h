/* Load imbalance: how each phase's time varies over the ranks, and which node is slowest. */
#ifndef BF_IMBALANCE_H
#define BF_IMBALANCE_H

#include "core/phases.h"
#include "src/job/benchmark_case.h"

#include <jansson.h>

/* Collective. Returns an object with the report's keys on the phases and the slowest node. */
json_t *bf_describe_imbalance(const bf_run *run, const bf_benchmark_case *benchmark);

/* Collective. The same keys from this rank's phases, which all ranks have in the same order. */
json_t *bf_describe_phases(const bf_run *run, const bf_phases *own);

#endif
