/* The cost model: the time that a plan takes on a described machine. */
#ifndef BF_MODEL_H
#define BF_MODEL_H

#include "bigfft_machine.h"
#include "core/phases.h"
#include "cpu/task_grid.h"
#include "sixstep/plan/local_plan.h"

/* Predicts the phases and the messages of rank 0, whose local plan this takes. The machine's
 * GPUs share the passes that are offered to devices. */
void bf_model(const bf_local_plan *local, const bf_processor *processor,
              const bigfft_machine *machine, bf_phases *phases);

/* The seconds that a node needs for each byte of a step: those of a pass, or of the copy at the
 * array of a redistribution. */
double bf_seconds_a_byte(const bf_local_plan *local, int step, const bf_processor *processor,
                         const bigfft_machine *machine);

/* For each byte of an offered pass: how many a device reads and writes in its own memory, and how
 * often the host copies it. */
double bf_device_traffic(const bf_pass *pass);
double bf_host_copies(const bf_step *step);

/* An even share of the work of all passes, over the time that this rank's threads take for theirs.
 */
double bf_thread_use(const bf_local_plan *local, const bf_processor *processor);

#endif
