/* A circular convolution: a forward transform, a product with the kernel's spectrum, and the
 * inverse transform. The product is taken in whatever order the spectrum has. Every convolution is
 * made of these, and so is the image filter, whose kernel is given by its frequency response. */
#ifndef BF_CIRCULAR_H
#define BF_CIRCULAR_H

#include "core/status.h"
#include "src/api/options.h"

typedef struct {
    bool natural_order; /* set before planning, if the spectrum must have the block layout */
    bool transposed;    /* whether it has the transposed layout */
    bigfft_plan *forward, *inverse;
    void *samples, *spectrum; /* one array, if the plans work in place */
    void *kernel;             /* the kernel's spectrum, or null */
} bf_circular;

/* Collective. Makes one of the two plans, which is serial if `comm` is MPI_COMM_NULL. The direction
 * and the layouts of the options are set here. */
bf_status bf_circular_plan(bf_circular *self, MPI_Comm comm, int axes, const int64_t *length,
                           bigfft_options options, int direction);

/* Collective. Allocates the arrays of the forward plan. */
bf_status bf_circular_allocate(bf_circular *self, bool with_kernel);

/* Collective, and accepts any stage of planning. */
void bf_circular_release(bf_circular *self);

/* Multiplies the spectrum by `scale` and the kernel's spectrum, or its conjugate. If this rank has
 * several transforms of a batch, the first of the kernel's array serves them all. */
void bf_circular_multiply(const bf_circular *self, int64_t transforms, bool conjugate,
                          double scale);

/* The gain at a bin, which has a signed wavenumber on each axis. Threads call it at once. */
typedef double bf_response(const int64_t *wavenumber, const void *context);

/* Multiplies the complex spectrum of two or more axes by a frequency response. */
void bf_circular_apply_response(const bf_circular *self, bf_response *response,
                                const void *context);

#endif
