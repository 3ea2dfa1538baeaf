/* The cost model: the time that a plan takes on a described machine. */
#ifndef BF_MODEL_H
#define BF_MODEL_H

#include "bigfft_machine.h"
#include "core/phases.h"
#include "sixstep/plan/local_plan.h"

/* Predicts the phases and the messages of rank 0, whose local plan this takes, without devices. */
void bf_model(const bf_local_plan *local, const bigfft_machine *machine, bf_phases *phases);

#endif
