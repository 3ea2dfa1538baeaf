/* The forecast divides the remaining blocks of a pass among the engines so that the last block
 * finishes soonest. Times are in seconds from now.
 *
 * The host's threads both compute blocks, and gather and commit the devices' blocks. So a device
 * helps only if gathering and committing a block takes the host less time than computing it. */
#ifndef BF_FORECAST_H
#define BF_FORECAST_H

#include <stdint.h>

typedef struct {
    double
        /* The device would have k more blocks committed at start + k pace. The start is infinite
         * for a failed device. */
        start;
    double pace;
    double host; /* the host's time to gather and commit one of the device's blocks */
} bf_device_outlook;

typedef struct {
    double backlog; /* the host's remaining time for blocks that are already assigned */
    double block;   /* the host's time to compute one block; infinite if it is to compute none */
    int devices;
    const bf_device_outlook *device;
} bf_outlook;

/* Divides so many blocks, and returns the time at which the last one finishes. `portion` gets each
 * device's number of blocks; the rest are the host's. */
double bf_forecast(const bf_outlook *outlook, int64_t blocks, int64_t *portion);

#endif
