/* The printed form of a plan. */
#ifndef BF_PRINT_H
#define BF_PRINT_H

#include "sixstep/plan/local_plan.h"

#include <stdio.h>

/* A line for each step, and an indented one for each pass of this rank's engines within a step. */
void bf_plan_print(const bf_local_plan *local, FILE *stream);

#endif
