#include "sixstep/run/forecast.h"

#include <math.h>
#include <stdbool.h>

/* Whether all blocks can be done by the deadline, if each device that saves the host time gets as
 * many as it can finish, and the host gets the rest. */
static bool can_finish(const bf_outlook *outlook, int64_t blocks, double deadline, int64_t *portion)
{
    double host = outlook->backlog;
    for (int d = 0; d < outlook->devices; d++) {
        const bf_device_outlook *device = &outlook->device[d];
        double room = device->host < outlook->block ? (deadline - device->start) / device->pace : 0;
        portion[d] = (int64_t)fmin(fmax(room, 0), (double)blocks);
        blocks -= portion[d];
        host += (double)portion[d] * device->host;
    }
    return host + (blocks ? (double)blocks * outlook->block : 0) <= deadline;
}

double bf_forecast(const bf_outlook *outlook, int64_t blocks, int64_t *portion)
{
    double early = 1e-9, late = 1e9;
    /* Bisect the logarithm of the deadline, to a few parts in 10^6. */
    for (int step = 0; step < 24; step++) {
        double middle = sqrt(early * late);
        *(can_finish(outlook, blocks, middle, portion) ? &late : &early) = middle;
    }
    can_finish(outlook, blocks, late, portion);
    return late;
}
