/* FFTW is a separate library for each precision, with its own planner and wisdom. This table gives
 * the baselines one interface to both; fftw_library_tmpl.c is compiled once for each. */
#ifndef BF_FFTW_LIBRARY_H
#define BF_FFTW_LIBRARY_H

#include "core/pass.h"
#include "core/shape.h"

#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

/* A transform in FFTW's terms. The last axis decides the family: BF_COMPLEX_DFT is FFTW's dft,
 * BF_REAL_DFT its r2c or c2r on padded rows, and a cosine or sine its r2r. */
typedef struct {
    int axes;
    ptrdiff_t length[BF_MAX_AXES];
    bf_axis_kind kind[BF_MAX_AXES]; /* of the forward transform */
    ptrdiff_t howmany;              /* transforms, interleaved element by element */
    bool inverse;
    bool transposed[BF_SIDES]; /* only in a distributed transform */
} bf_fftw_transform;

static inline bf_axis_kind bf_fftw_last_kind(const bf_fftw_transform *transform)
{
    return transform->kind[transform->axes - 1];
}

/* The length of an axis in the spectrum. */
static inline ptrdiff_t bf_fftw_bins(const bf_fftw_transform *transform, int axis)
{
    ptrdiff_t length = transform->length[axis];
    return transform->kind[axis] == BF_REAL_DFT ? length / 2 + 1 : length;
}

typedef struct {
    const char *wisdom_suffix; /* what the name of the wisdom file gets for this precision */

    /* These are FFTW's own functions. */
    int (*init_threads)(void);
    int (*planner_nthreads)(void);
    void (*plan_with_nthreads)(int threads);
    void (*set_timelimit)(double seconds);
    int (*import_wisdom_from_filename)(const char *path);
    int (*import_wisdom_from_string)(const char *text);
    char *(*export_wisdom_to_string)(void);

    /* Plans `count` transforms that lie one after another in this rank's arrays. */
    void *(*plan_local)(const bf_fftw_transform *transform, int64_t count, void *input,
                        void *output, unsigned flags);
    void (*print_plan)(void *plan, FILE *stream);
    void (*destroy_plan)(void *plan); /* accepts null */

    /* The rest is null in a build without FFTW-MPI. */
    void (*mpi_init)(void);
    void *(*plan_distributed)(const bf_fftw_transform *transform, void *input, void *output,
                              MPI_Comm comm, unsigned flags);
    void (*execute_distributed)(const bf_fftw_transform *transform, void *plan, void *input,
                                void *output);
} bf_fftw_library;

extern const bf_fftw_library bf_fftw_double, bf_fftw_single;

/* Returns null for single precision in a build without that FFTW-MPI. */
static inline const bf_fftw_library *bf_fftw_library_of(bf_precision precision)
{
#ifdef BF_HAVE_FFTWF_MPI
    return precision == BF_DOUBLE ? &bf_fftw_double : &bf_fftw_single;
#else
    return precision == BF_DOUBLE ? &bf_fftw_double : NULL;
#endif
}

#endif
