/* The local copies between the caller's arrays and the padded ones. Padding and cropping are the
 * same copy: an array is filled with a window onto another, which may reach beyond its ends. */
#ifndef BF_CONVOLUTION_WINDOW_H
#define BF_CONVOLUTION_WINDOW_H

#include "core/box.h"
#include "core/pass.h"
#include "core/roots.h"

/* An array in row-major order, without gaps. */
typedef struct {
    char *data;
    int64_t length[BF_MAX_AXES];
} bf_dense_array;

/* The target's element p is the source's element p + offset, or 0 if there is none. */
typedef struct {
    bf_dense_array target, source;
    int64_t offset[BF_MAX_AXES];
} bf_array_window;

/* Fills the targets of `count` windows, of which none is larger than the first. */
void bf_copy_windows(const bf_array_window *windows, int64_t count, int axes, int64_t element_bytes,
                     int threads);

/* The right-angle convolution. With w = exp(-2 pi i / 4 H), the 2 H real samples u[q] become H
 * complex points z[j] = u[j] w^j + u[j + H] w^(j + H). The DFT of z has the values of the
 * polynomial u at H of the roots of t^2H + 1, and the other roots are their conjugates. So products
 * of such spectra are convolutions in which what wraps around changes its sign, and
 * u[q] = Re(z[q mod H] w^-q) gives the result.
 *
 * These two calls are the copies of a 1-D window with those weights. */
typedef struct {
    const bf_roots *roots; /* of the order 4 H */
    int64_t first;         /* q at the first of the window's complex points */
    bf_precision precision;
    int threads;
} bf_weights;

/* The target is complex and the source real. The samples from H on are added to the target. */
void bf_weigh_window(const bf_array_window *window, const bf_weights *weights);

/* The target is real, and lies within the complex source. */
void bf_unweigh_window(const bf_array_window *window, const bf_weights *weights);

#endif
