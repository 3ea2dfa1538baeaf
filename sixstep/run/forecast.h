/* The cost model's answer to one question: how to divide the blocks that are left so that the last
 * one finishes soonest. Times are in seconds from now.
 *
 * The host is one resource, which both computes blocks and gathers and commits those of the
 * devices. So a device helps only if that takes the host less time than computing would. */
#ifndef BF_FORECAST_H
#define BF_FORECAST_H

#include <stdint.h>

typedef struct {
    double
        start; /* k more blocks would be committed by start + k pace; infinite if it has failed */
    double pace;
    double host; /* the host's time for each of them */
} bf_device_outlook;

typedef struct {
    double backlog; /* what the host has yet to do for blocks already dealt */
    double block;   /* its time to compute one; infinite if it is to compute none */
    int devices;
    const bf_device_outlook *device;
} bf_outlook;

/* Returns the time of the finish. `portion` gets each device's blocks; the rest are the host's. */
double bf_forecast(const bf_outlook *outlook, int64_t blocks, int64_t *portion);

#endif
