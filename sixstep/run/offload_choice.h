/* Decides by the cost model which kind of plan a set should run. A dry run describes the machine,
 * and a real run measures it. */
#ifndef BF_OFFLOAD_CHOICE_H
#define BF_OFFLOAD_CHOICE_H

#include "sixstep/run/plan_set.h"

/* Describes the nodes as if every rank had this rank's engines, with the rates that planning has
 * measured, and links that take no time. There must be such a measurement. */
bigfft_machine bf_measured_machine(const bf_plan_set *set);

/* The predicted time of one kind of plan, and its phases. */
double bf_predict_plan_kind(const bf_plan_set *set, bf_plan_kind kind,
                            const bigfft_machine *machine, bf_phases *phases);

/* Returns the faster kind of plan with devices. If they are `optional`, it returns BF_ON_CPU unless
 * they gain a tenth, since less is within the model's error. */
bf_plan_kind bf_choose_plan_kind(const bf_plan_set *set, const bigfft_machine *machine,
                                 bool optional);

#endif
