/* The time that a plan takes on a described machine. */
#ifndef BF_MODEL_H
#define BF_MODEL_H

#include "bigfft_machine.h"
#include "core/phases.h"
#include "sixstep/plan/plan.h"

/* What rank 0, which has the largest share, would report. Its phases add up to the whole time. */
void bf_model(const bf_plan *plan, const bigfft_machine *machine, bf_phases *phases);

#endif
