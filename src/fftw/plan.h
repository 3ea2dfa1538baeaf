/* The drop-in's plans: deciding whether bigfft takes a problem, and running it if so. */
#ifndef BF_DROP_IN_PLAN_H
#define BF_DROP_IN_PLAN_H

#include "src/fftw/problem.h"

#include <stdatomic.h>
#include <string.h>

/* FFTW's own estimate of a plan's work, which fftw_flops and fftw_estimate_cost report. */
typedef struct {
    double additions, multiplications, fused, cost;
} bf_operations;

typedef struct {
    const void *tag;    /* the address of bf_drop_in_tag */
    atomic_int handles; /* fftw_copy_plan adds one, and fftw_destroy_plan removes one */
    bigfft_plan *plan;
    void *array[2];
    bf_operations operations;
    bf_description description;
} bf_taken_plan;

extern const char bf_drop_in_tag;

/* Returns the plan behind a program's handle, or null if the handle is null or one of FFTW's. Those
 * start with a pointer into FFTW's own memory, which cannot equal the tag. */
static inline bf_taken_plan *bf_as_taken(void *handle)
{
    const void *first = NULL;
    if (handle)
        memcpy(&first, handle, sizeof first);
    return first == &bf_drop_in_tag ? handle : NULL;
}

/* The calls by which planning reaches the real FFTW of one precision. */
typedef struct {
    void *(*plan)(const bf_mpi_problem *problem, unsigned flags);
    void (*execute)(void *plan);
    /* Counts the operations of a plan, and destroys it. */
    bf_operations (*count_and_destroy)(void *plan);
    int (*threads)(void);
    /* Whether the program's calls to execute a plan come to the drop-in first. */
    bool (*is_intercepted)(void);
} bf_real_fftw;

extern const bf_real_fftw bf_real_fftw_double, bf_real_fftw_single;

/* Collective. Returns a bf_taken_plan, a plan of the real FFTW, or null as FFTW would. */
void *bf_plan_mpi_problem(const bf_mpi_problem *problem, const bf_real_fftw *fftw);

/* Collective. FFTW's calls cannot return an error, so a failure ends the job with a message. */
void bf_execute_taken(const bf_taken_plan *taken, void *input, void *output);

void bf_print_taken(const bf_taken_plan *taken, FILE *stream);

/* Waits for no other rank, and may be called after MPI_Finalize. */
void bf_destroy_taken(bf_taken_plan *taken);

/* Whether this thread is in a call that the drop-in has made to bigfft. */
bool bf_is_inside_bigfft(void);

#endif
