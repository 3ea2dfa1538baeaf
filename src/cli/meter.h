/* The energy that all nodes of a job use. Each counter is read by one rank. */
#ifndef BF_METER_H
#define BF_METER_H

#include "src/cli/counters.h"

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    MPI_Comm comm;
    bool uses[BF_ENERGY_SOURCES]; /* this and the next are the same on every rank */
    double idle_watts;

    bf_counters *counters; /* those of this rank; null if memory ran out */
    pthread_t watcher;
    pthread_mutex_t lock;
    pthread_cond_t closing;
    bool watched;
} bf_meter;

/* Collective. Where there are counters, all ranks rest for a moment, for the idle power. */
void bf_meter_open(bf_meter *meter, MPI_Comm comm);
void bf_meter_close(bf_meter *meter);

/* Collective. The joules of all nodes so far, or NaN. */
double bf_meter_read(bf_meter *meter);

#endif
