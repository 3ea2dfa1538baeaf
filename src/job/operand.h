/* One of a convolution's three arrays in a job. A plan that transforms nothing describes it, so it
 * is allocated, read and written as a transform's arrays are. */
#ifndef BF_OPERAND_H
#define BF_OPERAND_H

#include "src/io/output.h"
#include "src/job/run.h"

typedef struct {
    bf_run run; /* its problem has the array's shape and type, and its input is the array's file */
    bigfft_plan *plan;
    void *data;
} bf_operand;

/* All calls are collective. */

/* Gives the array the distribution of one side of a convolution. */
bf_status bf_operand_plan(bf_operand *self, const bigfft_convolution *convolution, int side);
bf_status bf_operand_allocate(bf_operand *self);
bf_status bf_operand_read(const bf_operand *self);
bf_status bf_operand_write(const bf_operand *self, const bf_output *output);

/* Accepts an operand at any stage, and may be repeated. */
void bf_operand_release(bf_operand *self);

#endif
