/* Measures the energy that all nodes of a job use. Each counter is read by exactly one rank. A
 * meter that is all zeros measures nothing. */
#ifndef BF_METER_H
#define BF_METER_H

#include "src/job/counters.h"

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    MPI_Comm comm;
    /* The sources in use and the idle power are the same on every rank. */
    bool uses[BF_ENERGY_SOURCES];
    double idle_watts;

    bf_counters *counters; /* those of this rank; null if memory ran out */
    pthread_t watcher;     /* a thread that reads the counters before they wrap around twice */
    pthread_mutex_t lock;
    pthread_cond_t closing;
    bool watched;
} bf_meter;

/* Collective. Where there are counters, all ranks rest for half a second to measure idle power. */
void bf_meter_open(bf_meter *meter, MPI_Comm comm);
void bf_meter_close(bf_meter *meter);

/* Collective. The joules that all nodes have used since the meter was opened, or NaN if unknown. */
double bf_meter_read(bf_meter *meter);

#endif
