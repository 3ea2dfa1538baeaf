/* Warnings about options that a plan cannot honour, or that have no effect on it. */
#ifndef BF_WARNINGS_H
#define BF_WARNINGS_H

#include "src/api/plan.h"

/* Gives a BIGFFT_WARNING to the options' callback, if they have one. */
__attribute__((format(printf, 2, 3))) void bf_warn(const bigfft_options *options,
                                                   const char *format, ...);

/* Gives those warnings for a finished plan. Each rank warns about its own options. */
void bf_warn_of_unmet_options(const bigfft_plan *plan);

#endif
